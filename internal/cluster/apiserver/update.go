package apiserver

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/apiserver/builtin"
	"github.com/synclint/synclint/internal/cluster/apiserver/custom"
	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/cluster/apply"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/cluster/selectors"
	"github.com/synclint/synclint/internal/cluster/validation"
	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
)

// A RefusedChange is a change of an immutable field, with what comes of it in
// one cluster.
type RefusedChange struct {
	fault.Change
	Escape apply.Escape
	// Doubts are the cases in which an update without an escape succeeds.
	Doubts []model.Doubt
	// Class names the StorageClass on which the change depends, if it has a
	// name, and ClassObject is that class if the cluster is known to have it.
	Class       string
	ClassObject *model.Object
}

// Undecided reports whether the repository leaves open if the change is refused.
func (r RefusedChange) Undecided() bool {
	classUnknown := r.Depends == fault.OnExpansion && r.ClassObject == nil && r.Class != noClass
	return r.Unknown != "" || classUnknown || r.Depends == fault.OnDefaultClass
}

// JudgeUpdate lists the changes in an update that the API server refuses, or may.
func JudgeUpdate(base, head *cluster.Cluster, u change.Update) []RefusedChange {
	if !IsSent(head, u.After) {
		return nil
	}
	changes := changesIn(head, u)
	// An object that the base could not apply is not what the cluster holds,
	// and one that the head cannot apply at all is reported for that.
	if len(changes) == 0 || isRefused(base, u.Before) || isRefused(head, u.After) {
		return nil
	}
	way := apply.WayOf(base, u.After)
	var refused []RefusedChange
	for _, c := range changes {
		overwritten := c.Leftover && way.Replaces
		mergedAway := c.ServerSideOnly && way.ServerSide == model.Fails
		if overwritten || mergedAway {
			continue
		}
		r := RefusedChange{Change: c}
		if c.Depends != fault.OnNothing && classAllows(base, head, u.Before, &r) {
			continue
		}
		r.Escape, r.Doubts = apply.EscapeFrom(base, u.Before, u.After, c.Path)
		if c.ServerSideOnly && way.ServerSide == model.Unknown {
			if u.After.Delivery.Kind == model.Root {
				continue
			}
			r.Doubts = append(r.Doubts, clientSideDoubt(u.After.Delivery, fault.Fault{}))
		}
		if mutator := findMutator(base, u.Before, c.Path); mutator != nil && c.Added {
			r.Doubts = append(r.Doubts, model.Unless("%s has already set the same value", mutator))
		}
		refused = append(refused, r)
	}
	return refused
}

// Recreates returns the immutable field for whose sake a controller that is told
// to force updates deletes an object and creates it again, if it surely does.
func Recreates(base, head *cluster.Cluster, u change.Update) (field model.Ref, ok bool) {
	for _, r := range JudgeUpdate(base, head, u) {
		// The server refuses growth as forbidden, and only what is invalid is forced.
		if r.Escape == apply.Forced && !r.Undecided() && r.Depends == fault.OnNothing {
			return u.After.At(r.Path...), true
		}
	}
	return model.Ref{}, false
}

func changesIn(head *cluster.Cluster, u change.Update) []fault.Change {
	o := u.After
	if len(kinds.Lifetimes(o.GroupKind)) > 0 {
		return builtin.Changes(u.Before, o)
	}
	// A webhook may convert between versions, so those cannot be compared.
	if u.Before.Version != o.Version {
		return nil
	}
	var schemas []*custom.Schema
	for _, d := range custom.Definitions(head, o.GroupKind) {
		schemas = append(schemas, d.Schema(o.Version))
	}
	if len(schemas) == 0 {
		for _, k := range custom.KnownVersions(o.GroupKind) {
			if k.Version == o.Version {
				schemas = append(schemas, k.Schema())
			}
		}
	}
	// Every copy of the definition must refuse the update.
	var changes []fault.Change
	for _, schema := range schemas {
		if schema == nil {
			return nil
		}
		changes = schema.Changes(u.Before, o)
		if len(changes) == 0 {
			return nil
		}
	}
	return changes
}

// isRefused reports whether the API server surely refuses to create an object.
func isRefused(c *cluster.Cluster, o *model.Object) bool {
	certain := func(p Problem) bool { return p.Outcome == fault.Refused && len(p.Doubts) == 0 }
	return slices.ContainsFunc(Judge(c, nil, o).Problems, certain) || refusedForMetadata(c)[o]
}

var refusedForMetadata = cluster.Derive(func(c *cluster.Cluster) map[*model.Object]bool {
	refused := map[*model.Object]bool{}
	for _, f := range validation.Faults(c) {
		if f.Defect != validation.NullValue && f.Defect != validation.Rejected && !f.DropsLabels {
			refused[f.Subject.Object] = true
		}
	}
	for _, m := range selectors.Mismatches(c) {
		if m.Effect == selectors.Refused {
			refused[m.At.Object] = true
		}
	}
	return refused
})
