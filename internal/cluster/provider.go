package cluster

import (
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// A Way is how a provider brings a namespace about. Where providers disagree
// about a key, the later way is the one that is predicted to win.
type Way uint8

// The ways.
const (
	Existing    Way = iota // listed under existing
	ArgoCreates            // CreateNamespace=true alone
	HelmCreates            // install.createNamespace
	ArgoManages            // CreateNamespace=true with managedNamespaceMetadata
	Manifest               // a rendered Namespace object
)

// A Provider is something that creates or writes a namespace.
type Provider struct {
	Way      Way
	Delivery *model.Delivery // nil for Existing
	Object   *model.Object   // the Namespace, for Manifest and Existing
	// At is the line that makes it a provider.
	At model.Ref
	// Meta is what it writes, and MetaAt the block that holds or would hold it.
	Meta   model.Meta
	MetaAt model.Ref
}

// rank orders providers by Way, and a manifest that is only applied once before
// those that are applied again and again.
func (p Provider) rank() int {
	if p.Way == Manifest && !CreatedOnly(p.Object) {
		return int(Manifest) + 1
	}
	return int(p.Way)
}

// CreateOption refers to an Application's CreateNamespace=true.
func CreateOption(app *model.Delivery) model.Ref {
	i := slices.Index(app.App.SyncPolicy.SyncOptions, model.CreateNamespaceOption)
	return app.Spec.At("spec", "syncPolicy", "syncOptions", model.Index(i))
}

func manifestProvider(way Way, o *model.Object) Provider {
	return Provider{Way: way, Delivery: o.Delivery, Object: o, At: o.At("metadata", "name"), Meta: o.Meta, MetaAt: o.At("metadata")}
}
