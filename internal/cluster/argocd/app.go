// Package argocd models what Argo CD does with the Applications that it has
// rendered: which instance watches them, what their projects allow, whom they
// impersonate, and what they track and prune. It follows Argo CD 3.5, and older
// releases where they differ.
package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// Apps lists the Applications that deploy into a cluster.
func Apps(c *cluster.Cluster) []*model.Delivery { return appsOf(c) }

var appsOf = cluster.Derive(func(c *cluster.Cluster) []*model.Delivery {
	return slices.DeleteFunc(slices.Clone(c.Deliveries), func(d *model.Delivery) bool { return d.App == nil })
})

func projectName(name string) string { return cmp.Or(name, "default") }

// CommaList splits an annotation or a parameter.
func CommaList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Manifest returns the Namespace object by which an Application declares its
// own destination, or nil.
func Manifest(app *model.Delivery) *model.Object {
	return objectOf(app, model.NamespaceKind.ID("", app.Target))
}

// objectOf returns an object of a delivery, or nil.
func objectOf(d *model.Delivery, id model.ID) *model.Object {
	if i := slices.IndexFunc(d.Objects, func(o *model.Object) bool { return o.ID == id }); i >= 0 {
		return d.Objects[i]
	}
	return nil
}
