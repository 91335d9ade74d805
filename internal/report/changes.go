package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/diff"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/partition"
)

// participles say what each action does to an object.
var participles = map[string]string{
	lint.Delete: "deleted",
	lint.Orphan: "left behind",
	lint.Update: "updated",
	lint.Create: "created",
}

// changeCounts returns "1 deleted, 2 updated, 0 created". An object counts once,
// however many clusters have it.
func changeCounts(r *lint.Report) string {
	var parts []string
	for _, action := range lint.Actions {
		n := len(objectsOf(withAction(r.Changes, action)))
		if n > 0 || action != lint.Orphan {
			parts = append(parts, fmt.Sprintf("%d %s", n, participles[action]))
		}
	}
	if n := len(r.UnknownChanges); n > 0 {
		parts = append(parts, fmt.Sprintf("%d unknown", n))
	}
	return strings.Join(parts, ", ")
}

// changeTally returns the counts, followed by the names of what is deleted.
func changeTally(r *lint.Report) string {
	deleted := withAction(r.Changes, lint.Delete)
	// A generated ConfigMap or Secret that its next version replaces is named last.
	slices.SortStableFunc(deleted, func(a, b lint.Change) int { return cmp.Compare(a.Counterpart, b.Counterpart) })
	text := changeCounts(r)
	sure := slices.DeleteFunc(slices.Clone(deleted), func(c lint.Change) bool { return c.Unless != "" })
	if len(sure) > 0 {
		text += "; deletes " + namesOf(objectsOf(sure))
	}
	doubtful := slices.DeleteFunc(deleted, func(c lint.Change) bool { return c.Unless == "" })
	if len(doubtful) > 0 {
		text += "; may delete " + namesOf(objectsOf(doubtful))
	}
	return text
}

func namesOf(objects []lint.Object) string {
	var names []string
	for _, o := range objects {
		names = append(names, objectName(o))
	}
	return display.Line(display.And(names))
}

func withAction(changes []lint.Change, action string) []lint.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c lint.Change) bool { return c.Action != action })
}

// objectsOf lists the distinct objects of some changes.
func objectsOf(changes []lint.Change) []lint.Object {
	var objects []lint.Object
	for _, group := range partition.By(changes, func(c lint.Change) lint.Object { return c.Object }) {
		objects = append(objects, group[0].Object)
	}
	return objects
}

// A block is the objects to which the same thing happens in the same clusters,
// so that it is said once.
type block struct {
	// Change is the first of changes.
	lint.Change
	changes []lint.Change
	// lines is the diff that they share.
	lines []diff.Line
}

// isNoise reports whether a block is of updates that show no field.
func (b block) isNoise() bool { return b.Action == lint.Update && len(b.lines) == 0 && b.From == "" }

// blocksOf groups a report's changes. Updates that show no field come last.
func blocksOf(r *lint.Report) []block {
	type key struct {
		action, clusters, reason, unless, via, from, lines, counterpart string
		recreated                                                       bool
	}
	type item struct {
		lint.Change
		key   key
		lines []diff.Line
	}
	var items []item
	for _, c := range r.Changes {
		if c.Counterpart != "" && c.Action != lint.Create {
			continue // It is shown with the object that takes its place.
		}
		it := item{Change: c}
		if c.Counterpart != "" {
			it.Action = lint.Update
		}
		if c.Diff != nil {
			it.lines = c.Diff.Lines()
		}
		it.key = key{
			action: it.Action, clusters: strings.Join(c.Clusters, "\n"), reason: c.Reason, unless: c.Unless,
			from: c.From, lines: fmt.Sprint(it.lines), counterpart: c.Counterpart, recreated: c.Recreated,
		}
		if it.Action == lint.Create || c.From != "" {
			it.key.via = c.Via
		}
		items = append(items, it)
	}
	var blocks []block
	for _, group := range partition.By(items, func(it item) key { return it.key }) {
		b := block{Change: group[0].Change, lines: group[0].lines}
		for _, it := range group {
			b.changes = append(b.changes, it.Change)
		}
		blocks = append(blocks, b)
	}
	slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Compare(a.rank(), b.rank()) })
	return blocks
}

func (b block) rank() int {
	rank := 2 * slices.Index(lint.Actions, b.Action)
	if b.isNoise() {
		rank++
	}
	return rank
}

// noise returns what a block's diffs leave out, or "".
func (b block) noise() string {
	var kinds []string
	restarts := false
	for _, c := range b.changes {
		if c.Diff != nil {
			kinds = append(kinds, c.Diff.Noise...)
			restarts = restarts || c.Diff.Restarts
		}
	}
	slices.Sort(kinds)
	text := display.And(slices.Compact(kinds))
	if restarts && len(b.lines) == 0 {
		text += " (pods restart where these are in their template)"
	}
	return text
}

// vias lists the deliveries of a block's objects.
func (b block) vias() []string {
	var vias []string
	for _, group := range partition.By(b.changes, func(c lint.Change) string { return c.Via }) {
		vias = append(vias, group[0].Via)
	}
	return vias
}

// explanation says why a block's objects are deleted or left behind, or that they
// may be deleted on their way to another delivery. It returns "" otherwise.
func (b block) explanation() string {
	text := b.Reason
	if b.Unless != "" {
		text += ", unless " + b.Unless
	}
	return text
}

// clustersOf names some of a report's clusters. It returns "" if there is only one.
func clustersOf(r *lint.Report, names []string) string {
	const fewClusters = 3
	total := r.Summary.Clusters
	switch {
	case !hasSeveralClusters(r):
		return ""
	case len(names) == total && total > fewClusters:
		return fmt.Sprintf("all %d clusters", total)
	}
	return strings.Join(names, ", ")
}

// hasSeveralClusters counts the clusters that only the base has too.
func hasSeveralClusters(r *lint.Report) bool {
	if r.Summary.Clusters != 1 || len(r.Changes) == 0 {
		return r.Summary.Clusters > 1
	}
	return slices.ContainsFunc(r.Changes, func(c lint.Change) bool { return !slices.Equal(c.Clusters, r.Changes[0].Clusters[:1]) })
}
