package cluster

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/synclint/synclint/internal/model"
)

// predictMetadata gives the namespace the keys of all its providers. Providers
// that erase each other's keys are a conflict, which is reported as such.
func (n *Namespace) predictMetadata() {
	known := false
	for _, p := range n.Providers {
		switch p.Way {
		case HelmCreates:
			n.Set(Label("name"), Entry{Value: model.Value{Text: n.Name}, At: p.At, Writer: p.Delivery.String()})
		case ArgoManages:
			n.eraseUnmanaged(p.Delivery)
			n.Write(p.Meta, p.MetaAt, p.Delivery.String())
		case Existing, Manifest:
			if !CreatedOnly(p.Object) || n.Providers[0].Way != Existing {
				n.Write(p.Meta, p.MetaAt, WriterOf(p.Object))
			}
		case ArgoCreates:
		}
		// Creating says nothing about a namespace that was there before.
		onlyCreates := p.Way == ArgoCreates || p.Way == HelmCreates
		known = known || !n.Builtin || !onlyCreates
		if p.MetaAt.Object != nil && (p.Way != ArgoCreates || n.AddAt.Object == nil) {
			n.AddAt = p.MetaAt
		}
	}
	n.Set(Label("kubernetes.io/metadata.name"), Entry{Value: model.Value{Text: n.Name}, Writer: "the API server"})

	switch {
	case model.IsUnknown(n.Name) && !known:
		n.Unknown = &model.Gap{Reason: "the name of namespace " + n.Name + " is not known", Remedy: "give the variable under substitute in the configuration"}
	case !known:
		n.Unknown = &model.Gap{
			Reason: fmt.Sprintf("the repository does not create namespace %s", n.Name),
			Remedy: "list the namespace's manifest under existing in the configuration",
		}
	}
}

// eraseUnmanaged removes the existing keys that do not outlive an Application's
// first managed sync. Its server-side apply takes over what kubectl applied
// client-side, and Replace=true spares nothing.
func (n *Namespace) eraseUnmanaged(app *model.Delivery) {
	for _, existing := range n.Provided(Existing) {
		erased := lastApplied(existing.Object)
		if slices.Contains(app.App.SyncPolicy.SyncOptions, "Replace=true") {
			erased = existing.Meta
		}
		for _, key := range KeysOf(erased) {
			if n.Entry(key).Writer == WriterOf(existing.Object) {
				delete(n.Section(key.Section), key.Name)
			}
		}
	}
}

// lastApplied returns the metadata that a client-side kubectl apply gave a live object.
func lastApplied(live *model.Object) model.Meta {
	var applied struct {
		Metadata model.Meta `json:"metadata"`
	}
	_ = json.Unmarshal([]byte(live.Annotation(corev1.LastAppliedConfigAnnotation)), &applied) // Without a record, kubectl owns nothing.
	return applied.Metadata
}
