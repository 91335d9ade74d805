package render

import (
	"maps"
	"slices"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/roots"
)

// A coverage is what some walks account for in the repository.
type coverage struct {
	// read holds the files and directories that they read or ask for.
	read map[string]bool
	// plugged lists the directories that they hand to plugins which are not run.
	plugged []string
}

func (r *run) coverageOf(walks []*walk) coverage {
	c := coverage{read: map[string]bool{}}
	for _, w := range walks {
		for _, n := range w.order {
			for _, name := range n.output.Inputs {
				c.read[r.inTree(name)] = true
			}
			for _, claim := range n.output.Claims {
				c.read[claim.Path] = true
			}
			for _, plugged := range n.pluginPaths() {
				c.plugged = append(c.plugged, plugged.Path)
			}
		}
	}
	return c
}

// isPlugged reports whether a path lies in a directory, other than the top, that a plugin gets.
func (c coverage) isPlugged(name string) bool {
	return slices.ContainsFunc(c.plugged, func(dir string) bool { return dir != "." && tree.Within(name, dir) })
}

// undelivered returns the candidates that something outside the repository may deliver.
// Beside a bootstrapped Flux or configured roots there are none, as those say all that is applied.
func (r *run) undelivered(dir string, walks []*walk) []*roots.Candidate {
	isRecorded := func(w *walk) bool { return w.root().Has(roots.Recorded) }
	if len(r.repo.Roots) > 0 || slices.ContainsFunc(walks, isRecorded) {
		return nil
	}
	read := slices.Collect(maps.Keys(r.coverageOf(walks).read))
	candidates := r.index.Undelivered(dir, read)
	if candidates == nil {
		candidates = r.index.Commanded(dir, read)
	}
	return r.installing(dir, candidates)
}

// installing drops the candidates that only build an operator, if the directory has an OLM bundle.
func (r *run) installing(dir string, candidates []*roots.Candidate) []*roots.Candidate {
	if len(candidates) == 0 || len(r.index.Bundles(dir)) == 0 {
		return candidates
	}
	return slices.DeleteFunc(candidates, r.installsNothing)
}

// unrenderable returns the candidates that cannot be rendered, except for what
// the walks already account for.
func (r *run) unrenderable(dir string, walks []*walk) []*roots.Candidate {
	candidates := r.index.Unrenderable(dir)
	if len(candidates) == 0 {
		return nil
	}
	covered := r.coverageOf(walks)
	isControlled := slices.ContainsFunc(walks, func(w *walk) bool { return w.root().Controller != roots.None })
	var kept []*roots.Candidate
	for _, c := range candidates {
		files := slices.DeleteFunc(slices.Clone(c.Files), func(name string) bool { return covered.read[name] })
		needsProgram := c.Form == roots.Helmfile || c.Form == roots.Jsonnet
		isHandedOver := covered.read[c.Path] || covered.isPlugged(c.Path)
		if len(files) == 0 || (needsProgram && isHandedOver) {
			continue
		}
		c = c.Only(files)
		c.Name = files[0]
		c.Optional = c.Optional && isControlled
		kept = append(kept, c)
	}
	return kept
}
