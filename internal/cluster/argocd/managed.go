package argocd

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// ManagedSyncOptions is what Argo CD writes over the sync options in managed
// annotations (controller/sync_namespace.go).
const ManagedSyncOptions = "ServerSideApply=true"

// SkipsMetadataEdit reports whether automated sync will pass over a change to
// an Application's managed metadata. Such a change alone marks the namespace as
// needing a prune, and a revision that was synced is synced again only to heal.
func SkipsMetadataEdit(before, after *model.Delivery) bool {
	policy := after.App.SyncPolicy
	if !policy.AutoSyncs() || !sameOutput(before, after) {
		return false
	}
	sources, _ := after.App.ActiveSources()
	follows := func(s model.AppSource) bool { return s.Chart == "" && !pinned.MatchString(s.TargetRevision.Text) }
	syncsAgain := policy.Automated.SelfHeal || slices.ContainsFunc(sources, follows)
	return !policy.Automated.Prune || !syncsAgain
}

// pinned matches a commit or a release tag, which the change does not move.
var pinned = regexp.MustCompile(`^([0-9a-f]{40}|v?\d+\.\d+\.\d+\S*)$`)

func sameOutput(before, after *model.Delivery) bool {
	old, _ := before.App.ActiveSources()
	now, _ := after.App.ActiveSources()
	sameSource := func(a, b model.AppSource) bool {
		return a.RepoURL == b.RepoURL && a.TargetRevision == b.TargetRevision && a.Path == b.Path && a.Chart == b.Chart &&
			bytes.Equal(a.Helm, b.Helm) && bytes.Equal(a.Kustomize, b.Kustomize)
	}
	sameObject := func(a, b *model.Object) bool { return bytes.Equal(a.JSON, b.JSON) }
	return before.Target == after.Target && slices.EqualFunc(old, now, sameSource) && slices.EqualFunc(before.Objects, after.Objects, sameObject)
}

// ManagedAt refers to an Application's managed metadata.
func ManagedAt(app *model.Delivery) model.Ref {
	return app.Spec.At("spec", "syncPolicy", "managedNamespaceMetadata")
}

// StrayMetadata finds namespace metadata in a field that Argo CD does not have:
// createNamespaceMetadata, which was only ever proposed, or the real field at
// the wrong depth.
func StrayMetadata(app *model.Delivery) (model.Ref, model.Meta) {
	if !bytes.Contains(app.Spec.JSON, []byte("NamespaceMetadata")) {
		return model.Ref{}, model.Meta{}
	}
	spec, _ := model.SpecOf[struct {
		Managed    *model.Meta `json:"managedNamespaceMetadata"`
		SyncPolicy struct {
			Proposed  *model.Meta `json:"createNamespaceMetadata"`
			Automated struct {
				Managed *model.Meta `json:"managedNamespaceMetadata"`
			} `json:"automated"`
		} `json:"syncPolicy"`
	}](app.Spec)
	switch policy := spec.SyncPolicy; {
	case policy.Proposed != nil:
		return app.Spec.At("spec", "syncPolicy", "createNamespaceMetadata"), *policy.Proposed
	case policy.Automated.Managed != nil:
		return app.Spec.At("spec", "syncPolicy", "automated", "managedNamespaceMetadata"), *policy.Automated.Managed
	case spec.Managed != nil:
		return app.Spec.At("spec", "managedNamespaceMetadata"), *spec.Managed
	}
	return model.Ref{}, model.Meta{}
}
