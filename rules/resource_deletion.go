package rules

import (
	"cmp"
	"fmt"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/cluster/references"
	"github.com/synclint/synclint/internal/model"
)

// An accident is the sign that a deletion is not meant. A deletion with such a
// sign is an error, and any other a warning.
type accident struct {
	// clause follows the word "although".
	clause  string
	related []analyzer.Related
	// help names the edit, where that is not to keep the manifest.
	help string
	// user is the delivery of the head that still needs the object, or nil.
	user *model.Delivery
}

// accidentOf returns the signs that do not depend on the kind of object.
func accidentOf(diff *change.Diff, deletion *change.Deletion) *accident {
	if deletion.Reinstalled {
		return &accident{
			clause: "the new install can only make it again, empty",
			help:   "keep the release's name, namespaces and chart as they are",
		}
	}
	if keeper := diff.Keeper(deletion); keeper != nil {
		return &accident{
			clause: fmt.Sprintf("cluster %s keeps %s through a line that the change adds to %s", keeper.Cluster, keeper.Object.ID, keeper.File),
			help:   "add the same line for this cluster",
		}
	}
	if generator, emptied := diff.EmptiedGenerator(deletion); emptied {
		return &accident{
			clause:  "its files remain, and their generator now matches nothing",
			related: []analyzer.Related{{At: generator, Message: "this matches nothing"}},
			help:    "correct the generator's path or selector",
		}
	}
	return nil
}

// A loss is a deletion as resource-deleted and namespace-deleted report it.
type loss struct {
	*change.Deletion
	rule string
	// what is the message's subject, and along what is deleted with it.
	what, along string
	accident    *accident
	// retainer is the StorageClass or volume that keeps the data, or nil.
	retainer *model.Object
}

func (l loss) impact() model.Severity {
	switch {
	case l.accident != nil:
		return model.Error
	case l.retainer != nil && len(l.Doubts) == 0:
		return model.Note
	}
	return model.Warning
}

// finding words a loss. It goes by way of the delivery that drops something, as
// the deliveries beneath that one lose their objects in whichever clusters they have.
func (l loss) finding(diff *change.Diff) analyzer.Finding {
	o := l.Object
	version, bumped := diff.NewChartVersion(o.Delivery)
	droppedByChart := bumped && l.Dropped == o
	keep := keepNamespaceHelp(o.Delivery)
	switch {
	case droppedByChart:
		keep = "set the chart's values so that the object keeps its name, or first merge a change that annotates it with " + guardOf(o.Delivery)
	case l.Dropped != o:
		keep = fmt.Sprintf("keep %s, or first merge a change that annotates %s with %s", l.Dropped.ID, o.ID, guardOf(o.Delivery))
	}
	verb := "will"
	if len(l.Doubts) > 0 {
		verb = "may"
	}
	f := analyzer.Finding{
		Severity:        l.impact(),
		Doubts:          l.Doubts,
		Subject:         o.ID,
		Message:         fmt.Sprintf("%s %s be deleted %s", l.what, verb, l.along),
		At:              o.At("metadata", "name"),
		Help:            "if that is meant, add this comment to any YAML file; if not, " + keep,
		Snippet:         fmt.Sprintf("# synclint:ignore %s %s is no longer needed", l.rule, o.Name),
		Via:             l.Dropped.Delivery,
		Acknowledgeable: true,
	}
	if l.Dropped != o {
		f.Related = []analyzer.Related{{At: l.Dropped.At("metadata", "name"), Message: "it is deleted with this"}}
	}
	if droppedByChart {
		f.At = version
		f.Label = "this version of the chart drops it"
	}
	if a := l.accident; a != nil {
		f.Message += ", although " + a.clause
		f.Related = append(f.Related, a.related...)
		f.Help = cmp.Or(a.help, keep) + "; if the deletion is meant, add this comment to any YAML file"
		// Via belongs to the base, and so must a delivery that is compared with it.
		if a.user != nil && diff.Predecessor(a.user) != nil {
			f.With = []*model.Delivery{diff.Predecessor(a.user)}
		} else {
			f.Doubts = append(a.user.InheritedDoubts(), f.Doubts...)
		}
	}
	f.Message += ": " + l.Cause
	return f
}

// keepNamespaceHelp says how to keep an object whose manifest the change removes.
func keepNamespaceHelp(owner *model.Delivery) string {
	return "keep the manifest, or first merge a change that annotates it with " + guardOf(owner)
}

// guardOf returns the annotation that stops a delivery from deleting an object.
func guardOf(owner *model.Delivery) string {
	switch {
	case owner.App != nil:
		return argocd.SyncOptionsKey + ": Prune=false,Delete=false"
	case owner.Release != nil:
		return "helm.sh/resource-policy: keep"
	case owner.Kind == model.ResourceSet:
		return "fluxcd.controlplane.io/prune: disabled"
	}
	return cluster.FluxPrefix + "prune: disabled"
}

// deletedCauses covers the references that break when an object is deleted.
func deletedCauses(o *model.Object) []analyzer.Cause {
	causes := []analyzer.Cause{{Object: o.ID}}
	for _, made := range references.Made(o) {
		causes = append(causes, analyzer.Cause{Object: made})
	}
	return causes
}
