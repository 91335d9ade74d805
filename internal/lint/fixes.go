package lint

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/fix"
	"github.com/synclint/synclint/internal/model"
)

// A fixPlan is what a Finding carries so that it can be fixed.
type fixPlan struct {
	// instances are those that were merged into the finding.
	instances []instance
	// remedies are the ways to mend it, the best first. The first is its Fix,
	// unless that could show a Secret's value.
	remedies []remedy
}

// A remedy is a fix of one file.
type remedy struct {
	fix.Fix
	file   string
	source *fix.Source
}

// withFixes merges instances into findings, and gives each its fix or the reason
// why it has none. If ctx ends, the result is meaningless.
func (s *session) withFixes(ctx context.Context, instances []instance) []Finding {
	instances = slices.Clone(instances)
	e := &editor{session: s, sources: map[string]*fix.Source{}}
	e.routeThroughCharts(ctx, instances)
	if ctx.Err() != nil {
		return nil
	}
	findings := s.merge(instances)
	for i := range findings {
		if ctx.Err() == nil {
			e.plan(&findings[i])
		}
	}
	return findings
}

// An editor works out the fixes of one run. It parses each file once.
type editor struct {
	*session
	sources map[string]*fix.Source
}

// plan gives a finding its remedies: the rule's own edits, and then a patch.
func (e *editor) plan(f *Finding) {
	group := f.plan.instances
	patch, patchErr := patchFor(group)
	// Without a value to name, the help offers the patch.
	if patchErr == nil && group[0].site.Value == nil {
		show := e.head.rendered.Show
		f.Help = show(patch.help)
		f.Snippet = show(patch.snippet)
	}
	if e.opts.SkipFixes {
		return
	}

	edits, err := editsOf(group)
	if err == nil {
		err = e.addRemedy(f, edits)
	}
	if patchErr == nil {
		patchErr = e.addRemedy(f, patch.edits)
	}
	if len(f.plan.remedies) > 0 {
		// --fix prints no lines, so it can make an edit that reports may not show.
		if best := f.plan.remedies[0]; !e.mayShowSecret(best) {
			f.Fix = best.shown()
		}
		return
	}
	if !errors.Is(patchErr, errNotForPatching) {
		err = patchErr
	}
	f.NotFixed = err.Error()
}

func (r remedy) shown() *Fix {
	return &Fix{File: r.file, StartLine: r.StartLine, EndLine: r.EndLine, Text: r.Text, Old: r.Old}
}

// editsOf returns the edits that mend all the instances of a finding, each once.
func editsOf(group []instance) ([]model.Edit, error) {
	type field struct {
		model.Position
		path string
		op   model.EditOp
	}
	var edits []model.Edit
	values := map[field][]model.Value{}
	for _, in := range group {
		if len(in.Fix) == 0 {
			return nil, errors.New(cmp.Or(in.NoFix, "it needs a decision, as no one edit is known to be right"))
		}
		for _, edit := range in.Fix {
			site := siteOf(edit.At)
			at := field{site.Position, site.Field.String(), edit.Op}
			if slices.Contains(values[at], edit.Value) {
				continue
			}
			if len(values[at]) > 0 && edit.Op != model.Append && site.Field != nil {
				return nil, errors.New("the objects that share this line need different values")
			}
			values[at] = append(values[at], edit.Value)
			edits = append(edits, model.Edit{Op: edit.Op, At: site, Value: edit.Value})
		}
	}
	return edits, nil
}

// addRemedy turns edits into a replacement of lines, if all can be made in one
// file of the working tree.
func (e *editor) addRemedy(f *Finding, edits []model.Edit) error {
	var r remedy
	for _, edit := range edits {
		site := siteOf(edit.At)
		switch {
		case site.Field == nil && site.InValues:
			return errors.New("the repository has no place for the chart's value where writing it is sure to take effect")
		case site.Field == nil || site.Base:
			return errors.New("the field comes from a template, a generator or another repository")
		case e.head.rendered.Secrets.In([]byte(edit.Value.Text)):
			return errors.New("the edit may copy a Secret's value into the file")
		case r.file != "" && site.File != r.file:
			return errors.New("it takes edits of several files")
		}
		r.file = site.File
		r.Edits = append(r.Edits, fix.Edit{Op: edit.Op, Site: site, Value: edit.Value})
	}
	r.source = e.source(r.file)
	var err error
	r.Replacement, err = r.source.Compute(r.Edits)
	if err != nil {
		return err
	}
	f.plan.remedies = append(f.plan.remedies, r)
	return nil
}

// canSet reports whether a value can be written at a site.
func (e *editor) canSet(site model.Site) bool {
	if site.Field == nil || site.Base {
		return false
	}
	_, err := e.source(site.File).Compute([]fix.Edit{{Op: model.Set, Site: site, Value: model.Value{Text: "any"}}})
	return err == nil
}

func (e *editor) source(file string) *fix.Source {
	if e.sources[file] == nil {
		e.sources[file] = fix.Open(e.text(model.Position{File: file}))
	}
	return e.sources[file]
}

// mayShowSecret reports whether a replacement, which repeats the lines that it
// replaces, could print a Secret's value.
func (e *editor) mayShowSecret(r remedy) bool {
	for i, text := range strings.Split(r.Old, "\n") {
		isHidden := e.location(model.Position{File: r.file, Line: r.StartLine + i}).Excerpt == ""
		if isHidden && strings.TrimSpace(text) != "" {
			return true
		}
	}
	return e.head.rendered.Secrets.In([]byte(r.Text))
}
