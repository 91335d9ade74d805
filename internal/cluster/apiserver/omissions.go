package apiserver

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster/apiserver/custom"
	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/cluster/apply"
	"github.com/synclint/synclint/internal/model"
)

// doubtOmissions weighs the refusals that something besides the manifest could
// avert: the object that is already there, a mutator, or a script.
func (j *judge) doubtOmissions() {
	if len(j.Problems) == 0 {
		return
	}
	if j.amendsAnotherCopy() || apply.FillsData(j.o) {
		j.Problems = slices.DeleteFunc(j.Problems, func(p Problem) bool { return isOmission(p) && !p.Required })
	}
	mayBePatch := j.isBuiltin() && slices.ContainsFunc(j.Problems, lacksCore)
	for i := range j.Problems {
		p := &j.Problems[i]
		if p.Outcome != fault.Refused {
			continue
		}
		// An unknown field that is dropped leaves only an omission to refuse.
		dropped := j.Way.DropsUnknownFields || j.Way.ServerSide != model.Holds
		if p.Required && dropped {
			omission := Problem{Fault: fault.Fault{Kind: fault.Missing, Path: p.MeantPath(), Required: true}}
			p.Doubts = append(p.Doubts, j.completionDoubts(omission)...)
		}
		if isOmission(*p) || p.Kind == fault.Null {
			p.MayBePatch = mayBePatch
			p.Doubts = append(p.Doubts, j.completionDoubts(*p)...)
		}
		p.Doubts = append(p.Doubts, j.fillingDoubts(p.Fault)...)
		if j.mayBeMerged(p.Fault) {
			p.Doubts = append(p.Doubts, model.Unless("the object already exists, as a client-side update merges the two items"))
		}
		if j.isTolerated(p.Fault) {
			p.Doubts = append(p.Doubts, model.Unless("the value is already stored, which the server lets stand when a definition is tightened"))
		}
	}
}

// lacksCore reports whether a problem shows that a built-in object is only a part:
// it has no selector, no provisioner or no containers.
func lacksCore(p Problem) bool {
	return p.Kind == fault.Missing && (len(p.Path) <= 2 || p.Path[len(p.Path)-1] == "containers")
}

// isOmission reports whether more fields could mend a problem.
func isOmission(p Problem) bool { return p.Kind == fault.Missing || p.Kind == fault.BrokenRule }

// amendsAnotherCopy reports whether the object is merged into one with other
// content, which exists or which another delivery applies.
func (j *judge) amendsAnotherCopy() bool {
	return !j.Way.Replaces && slices.ContainsFunc(copiesOf(j.c)[j.o.ID], func(other *model.Object) bool {
		return other.Delivery != j.o.Delivery && !bytes.Equal(other.JSON, j.o.JSON)
	})
}

func (j *judge) completionDoubts(p Problem) []model.Doubt {
	o := j.o
	// With no controller in sight, or among OpenShift's own objects, a part of an
	// object is more likely a patch than a mistake.
	likelyPatch := p.MayBePatch && (j.c.Bare || strings.HasPrefix(o.Namespace, "openshift-") || j.isServerSideFragment())
	isPatch := likelyPatch || j.amendsAnotherCopy() || apply.MarkedAsPatch(o)
	if p.Kind == fault.Missing && (isPatch || o.Namespace == "kube-system" || hasOnlyMetadata(o)) {
		isBuiltIn := o.Namespace == "kube-system" || (j.c.ForOpenShift() && hasOnlyMetadata(o))
		onlyAnnotates := hasOnlyMetadata(o) && len(o.Annotations) > 0
		isLikely := isPatch || onlyAnnotates || (p.MayBePatch && isBuiltIn)
		return []model.Doubt{{Unless: "the manifest only amends an object that is already in the cluster", Likely: isLikely}}
	}
	if mutator := findMutator(j.c, o, p.Path); mutator != nil {
		return []model.Doubt{model.Unless("%s supplies what is missing", mutator)}
	}
	switch {
	case p.Kind != fault.Missing:
	case o.Delivery.Kind == model.Root && !p.Required && len(custom.KnownVersions(o.GroupKind)) > 0:
		// Such a file is taken for a root because nothing was seen to deliver it.
		return []model.Doubt{model.Unless("the file is a base that a patch completes")}
	case mayLackPatches(o.Delivery):
		return []model.Doubt{model.Unless("what was not rendered of %s supplies what is missing", o.Delivery)}
	}
	return nil
}

// mayLackPatches reports whether what was not rendered of a delivery could change its other objects.
func mayLackPatches(d *model.Delivery) bool {
	mayPatch := func(gap model.Gap) bool { return gap.Kind != model.UnreadObject }
	return len(d.Charts) == 0 && (len(d.Failures) > 0 || slices.ContainsFunc(d.Gaps, mayPatch))
}

// isServerSideFragment reports whether an Application opts for server-side apply,
// as patching an object needs, and the object lacks more than a slip would lose.
func (j *judge) isServerSideFragment() bool {
	missing := 0
	for _, p := range j.Problems {
		if p.Kind == fault.Missing {
			missing++
		}
	}
	return j.o.Delivery.App != nil && j.Way.ServerSide == model.Holds && missing > 1
}

func hasOnlyMetadata(o *model.Object) bool {
	var fields map[string]json.RawMessage
	_ = o.Decode(&fields) // Every object is a mapping.
	const identity = 3    // apiVersion, kind and metadata
	return len(fields) <= identity
}

// mayBeMerged reports whether a repeated item does no harm, because it equals
// the earlier one and the object may only be updated, client-side.
func (j *judge) mayBeMerged(f fault.Fault) bool {
	if !f.Merges || j.Way.ServerSide == model.Holds || j.Way.Replaces {
		return false
	}
	return f.Identical && (j.base == nil || j.base.Object(j.o.ID) != nil)
}

// isTolerated reports whether the change tightens a definition over a value
// that it leaves alone. The server ratchets such values (since Kubernetes 1.30).
func (j *judge) isTolerated(f fault.Fault) bool {
	ofValue := f.Kind == fault.Invalid || f.Kind == fault.NotAllowed || f.Kind == fault.Missing || f.Kind == fault.BrokenRule
	if !ofValue || j.base == nil || j.Definition == nil {
		return false
	}
	before := j.base.Object(j.o.ID)
	was := custom.Definitions(j.base, j.o.GroupKind)
	if before == nil || len(was) == 0 {
		return false
	}
	oldSchema := was[0].Schema(before.Version)
	newSchema := custom.Definitions(j.c, j.o.GroupKind)[0].Schema(before.Version)
	return oldSchema != nil && newSchema != nil && includes(newSchema.Check(before), f) && !includes(oldSchema.Check(before), f)
}
