package cluster

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/synclint/synclint/internal/model"
)

// predictMetadata gives the namespace the keys of all its providers. Providers
// that erase each other's keys are a conflict, which is reported as such.
// anywhere is an unrendered delivery that could write any namespace.
func (n *Namespace) predictMetadata(anywhere *model.Delivery) {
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
	case n.Owner().Way != Manifest && n.Providers[0].Way != Existing:
		n.Doubt = cmp.Or(doubt(n.Targeted...), doubt(anywhere))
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

// doubt returns the gap of the first delivery that was not wholly rendered.
func doubt(deliveries ...*model.Delivery) *model.Gap {
	for _, d := range deliveries {
		switch {
		case d == nil || d.Complete():
		case len(d.Gaps) > 0:
			gap := d.Gaps[0]
			gap.Reason = fmt.Sprintf("%s was not wholly rendered: %s", d, gap.Reason)
			return &gap
		default:
			return &model.Gap{At: d.Failures[0].At, Reason: d.String() + " fails to render", Remedy: "mend the render-error"}
		}
	}
	return nil
}
