// Package listing prints what was rendered, without judging it: the objects,
// and the tree of deliveries.
package listing

import (
	"bufio"
	"fmt"
	"io"

	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// Objects writes each cluster's objects as YAML documents, the Namespaces that
// no manifest declares first.
func Objects(w io.Writer, clusters []*cluster.Cluster) error {
	out := bufio.NewWriter(w)
	for _, c := range clusters {
		write := func(doc cluster.Document, from string) error {
			text, err := yaml.Marshal(c.Rendering.ShowValue(doc))
			fmt.Fprintf(out, "---\n# cluster: %s\n# from: %s\n%s", display.Line(c.Name), display.Line(c.Rendering.Show(from)), text)
			return err
		}
		for _, n := range c.Namespaces() {
			if owner := n.Owner(); owner != nil && owner.Object == nil {
				if err := write(impliedNamespace(n), owner.Delivery.Via()); err != nil {
					return err
				}
			}
		}
		for _, o := range c.Objects {
			if o.Implied {
				continue
			}
			if err := write(cluster.Applied(o), o.Delivery.Via()); err != nil {
				return fmt.Errorf("print %s: %w", o.ID, err)
			}
		}
	}
	return out.Flush()
}

func impliedNamespace(n *cluster.Namespace) cluster.Document {
	metadata := cluster.Document{"name": n.Name}
	for _, section := range model.Sections {
		values := cluster.Document{}
		for key, entry := range n.Section(section) {
			values[key] = plain(entry.Value)
		}
		if len(values) > 0 {
			metadata[string(section)] = values
		}
	}
	return cluster.Document{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
}

func plain(v model.Value) any {
	if v.Type == model.String {
		return v.Text
	}
	return v
}
