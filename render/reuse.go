package render

import (
	"bytes"
	"slices"
	"sync"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// An outcome is what one render of a delivery came to, with the answers that it rests on.
type outcome struct {
	at     model.Place
	output job.Output
	checks []check
	// askedAPIs lists the APIs of which it asked whether the cluster serves them.
	askedAPIs []string
}

// A record is a render of the head that the base may take over.
type record struct {
	outcome
	spec    *model.Object
	release *model.Release
}

// A recordKey identifies a delivery across revisions, with all that its render
// depends on beside its spec, its files and its checks.
type recordKey struct {
	walk, syncPath, top string
	nodeKey
	destination string
}

// A journal keeps every render of the head, so that the base need not repeat
// those that the change cannot affect.
type journal struct {
	repo    Repository
	mu      sync.Mutex
	records map[recordKey][]record
}

func (w *walk) recordKey(n *node) recordKey {
	return recordKey{w.name, w.root().SyncPath, w.root().Top, nodeKey{n.home, n.declared.ID}, n.destination}
}

// record adds a node's latest render to the journal, if one is kept.
func (w *walk) record(n *node) {
	if w.journal == nil || n.root != nil {
		return
	}
	r := record{outcome: n.outcome, spec: n.declared}
	r.output = cloneOutput(n.output) // Settling the walk changes the original.
	if release := n.delivery.Release; release != nil {
		r.release = new(*release)
	}
	key := w.recordKey(n)
	w.journal.mu.Lock()
	defer w.journal.mu.Unlock()
	w.journal.records[key] = append(w.journal.records[key], r)
}

// takeOver gives a node of the base the outcome that it had in the head, and
// reports whether it could. The spec, the files and all answers must be the
// same. So must the files of the deliveries above, as findings may point there.
func (w *walk) takeOver(n *node) bool {
	if w.change == nil || n.root != nil {
		return false
	}
	for up := n.parent; up != nil; up = up.parent {
		if up.readsChange {
			return false
		}
	}
	for _, r := range w.repo.Head.journal.records[w.recordKey(n)] {
		sameSpec := r.spec.Implied == n.declared.Implied && r.spec.Presumed == n.declared.Presumed && bytes.Equal(r.spec.JSON, n.declared.JSON)
		if !sameSpec || w.change.mayAffect(r.spec, r.output) || !allHold(r.checks, w, n) {
			continue
		}
		n.outcome = r.outcome
		n.at = inBase(r.at)
		n.output = outputInBase(r.output)
		if r.release != nil {
			*n.delivery.Release = *r.release
		}
		return true
	}
	return false
}

// cloneOutput copies as much of an output as is changed after a render.
func cloneOutput(out job.Output) job.Output {
	out.Objects = slices.Clone(out.Objects)
	for i, o := range out.Objects {
		out.Objects[i] = new(*o)
	}
	out.Charts = slices.Clone(out.Charts)
	out.Gaps = slices.Clone(out.Gaps)
	out.Caveats = slices.Clone(out.Caveats)
	out.Failures = slices.Clone(out.Failures)
	return out
}

// outputInBase returns a copy of an output of the head whose positions are the base's.
func outputInBase(out job.Output) job.Output {
	out = cloneOutput(out)
	for _, o := range out.Objects {
		o.Origin = originInBase(o.Origin)
	}
	for i, chart := range out.Charts {
		out.Charts[i].VersionAt = inBase(chart.VersionAt)
		out.Charts[i].Values = new(*chart.Values)
		out.Charts[i].Values.Origin = originInBase(chart.Values.Origin)
	}
	for _, gaps := range [][]model.Gap{out.Gaps, out.Caveats} {
		for i := range gaps {
			gaps[i].At = inBase(gaps[i].At)
		}
	}
	for i := range out.Failures {
		out.Failures[i].At = inBase(out.Failures[i].At)
	}
	return out
}

func originInBase(inHead model.Origin) model.Origin {
	if inHead == nil {
		return nil
	}
	return origin.Func(func(field model.Path) model.Site { return siteInBase(inHead.Locate(field)) })
}

// basePlace is a place of the head in a file that the base has too.
type basePlace struct{ inHead model.Place }

func (p basePlace) Locate() model.Site { return siteInBase(p.inHead.Locate()) }

func inBase(inHead model.Place) model.Place {
	if inHead == nil {
		return nil
	}
	return basePlace{inHead}
}

func siteInBase(site model.Site) model.Site {
	site.Base = site.File != ""
	site.Key.Base = site.Key.File != ""
	return site
}
