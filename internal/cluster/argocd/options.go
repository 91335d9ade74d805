package argocd

import (
	"cmp"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// SyncOptionsKey is the annotation by which an object overrides the sync options
// of its Application.
const SyncOptionsKey = "argocd.argoproj.io/sync-options"

// option returns the value of a sync option, or "".
func option(options []string, name string) string {
	for _, o := range options {
		if value, ok := strings.CutPrefix(o, name+"="); ok {
			return value
		}
	}
	return ""
}

func ownOptions(meta model.Meta) []string { return CommaList(meta.Annotations[SyncOptionsKey].Text) }

// uses reports whether an option is on for an object, by its own annotation or
// for its whole Application.
func uses(o *model.Object, name string) bool {
	return cmp.Or(option(ownOptions(o.Meta), name), option(o.Delivery.App.SyncPolicy.SyncOptions, name)) == "true"
}
