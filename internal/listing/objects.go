// Package listing prints what was rendered, without judging it: the objects,
// and the tree of deliveries.
package listing

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"

	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// A document is an object of any kind.
type document = map[string]any

// Objects writes each cluster's objects as YAML documents, the Namespaces that
// no manifest declares first.
func Objects(w io.Writer, clusters []*cluster.Cluster) error {
	out := bufio.NewWriter(w)
	for _, c := range clusters {
		write := func(doc document, from string) error {
			text, err := yaml.Marshal(show(doc, c.Rendering))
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
			doc, err := applied(o)
			if err == nil {
				err = write(doc, o.Delivery.Via())
			}
			if err != nil {
				return fmt.Errorf("print %s: %w", o.ID, err)
			}
		}
	}
	return out.Flush()
}

func impliedNamespace(n *cluster.Namespace) document {
	metadata := document{"name": n.Name}
	for _, section := range model.Sections {
		values := document{}
		for key, entry := range n.Section(section) {
			values[key] = plain(entry.Value)
		}
		if len(values) > 0 {
			metadata[string(section)] = values
		}
	}
	return document{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
}

func plain(v model.Value) any {
	if v.Type == model.String {
		return v.Text
	}
	return v
}

// applied returns an object with what its controller adds, and without secrets.
func applied(o *model.Object) (document, error) {
	var doc document
	if err := o.Decode(&doc); err != nil {
		return nil, err
	}
	if metadata, ok := doc["metadata"].(document); ok {
		if metadata["namespace"] = o.Namespace; o.Namespace == "" {
			delete(metadata, "namespace")
		}
		for _, section := range model.Sections {
			values := document{}
			for key, value := range o.Section(section) {
				values[key] = plain(value)
			}
			if _, malformed := values[model.NotAMap]; len(values) > 0 && !malformed {
				metadata[string(section)] = values
			}
		}
	}
	return doc, nil
}

// show prepares a value for output. A Secret is masked wherever it stands, as
// among a release's values.
func show(value any, r *model.Rendering) any {
	switch value := value.(type) {
	case document:
		if value["kind"] == model.SecretKind.Kind {
			mask(value)
		}
		for key, child := range value {
			value[key] = show(child, r)
		}
	case []any:
		for i, child := range value {
			value[i] = show(child, r)
		}
	case string:
		return r.Show(value)
	}
	return value
}

func mask(secret document) {
	for field, masked := range map[string]string{"data": base64.StdEncoding.EncodeToString([]byte(model.Masked)), "stringData": model.Masked} {
		entries, isMap := secret[field].(document)
		for key := range entries {
			entries[key] = masked
		}
		if !isMap {
			delete(secret, field)
		}
	}
	delete(secret, "sops")
	metadata, _ := secret["metadata"].(document)
	annotations, _ := metadata["annotations"].(document)
	delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
}
