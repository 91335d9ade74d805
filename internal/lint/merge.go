package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/partition"
)

// merge makes one finding of the instances that share a cause: a rule, a key
// and the line to edit, at which a chart may take each in a value of its own.
func (s *session) merge(instances []instance) []Finding {
	type cause struct {
		rule, key, file, value string
		line                   int
		base                   bool
		severity               model.Severity
	}
	groups := partition.By(withoutMilderRepeats(instances), func(f instance) cause {
		return cause{f.Rule, f.Key, f.site.File, f.site.Value.String(), f.site.Line, f.site.Base, f.Severity}
	})
	findings := make([]Finding, len(groups))
	for i, group := range groups {
		slices.SortStableFunc(group, func(a, b instance) int { return cmp.Compare(a.Subject.String(), b.Subject.String()) })
		findings[i] = s.finding(group)
		findings[i].plan.instances = group
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
	})
	separate(findings)
	return foldSeries(findings)
}

// withoutMilderRepeats drops each instance whose fault is reported more gravely
// at the same line, as when both an applied root and a guessed one reach a file.
func withoutMilderRepeats(instances []instance) []instance {
	type fault struct {
		rule, key string
		subject   model.ID
		at        model.Position
		value     string
	}
	faultOf := func(f instance) fault {
		return fault{f.Rule, f.Key, f.Subject, f.site.Position, f.site.Value.String()}
	}
	gravest := map[fault]model.Severity{}
	for _, f := range instances {
		k := faultOf(f)
		gravest[k] = max(gravest[k], f.Severity)
	}
	return slices.DeleteFunc(slices.Clone(instances), func(f instance) bool { return f.Severity < gravest[faultOf(f)] })
}

func (s *session) object(id model.ID) Object {
	return Object{id.Kind, s.head.rendered.Show(id.Namespace), s.head.rendered.Show(id.Name)}
}

func (s *session) finding(group []instance) Finding {
	first := group[0]
	show := s.head.rendered.Show
	f := Finding{
		Rule: first.Rule, Severity: first.Severity, Message: show(first.Message), Location: s.location(first.site.Position),
		Object: s.object(first.Subject), Fingerprint: first.fingerprint, Clusters: []string{}, Related: []Related{},
		Label: show(first.Label), Why: show(first.Why), Help: show(first.Help), Snippet: show(first.Snippet),
	}
	f.Terms = s.terms(group)
	var others []string
	for i, member := range group {
		if member.Cluster != "" {
			f.Clusters = append(f.Clusters, member.Cluster)
		}
		if i == 0 || member.Subject != group[i-1].Subject {
			f.Fingerprints = append(f.Fingerprints, member.fingerprint)
		}
		if i > 0 && member.Subject != group[i-1].Subject {
			others = append(others, show(member.Subject.String()))
		}
	}
	slices.Sort(f.Clusters)
	f.Clusters = slices.Compact(f.Clusters)
	if others != nil {
		f.Message += "; likewise " + display.Some(others)
	}
	f.Message += s.inClusters(f.Clusters)

	for _, related := range first.Related {
		if pos := siteOf(related.At).Position; pos.File != "" && (pos.File != f.File || pos.Line != f.Line || pos.Base != first.site.Base) {
			f.Related = append(f.Related, Related{s.location(pos), show(related.Message)})
		}
	}
	if first.Via != nil {
		f.Via = show(first.Via.Via())
		f.Inputs = inputsOf(first.Via, first.formerly)
	}
	return f
}

// terms returns what a Finding's Terms holds.
func (s *session) terms(group []instance) []string {
	var terms []string
	for _, member := range group {
		terms = append(terms, member.Subject.Name, member.Subject.Namespace, member.Key, member.site.Value.String())
		for d := member.Via; d != nil; d = d.Parent {
			terms = append(terms, d.Name)
		}
	}
	slices.Sort(terms)
	terms = slices.DeleteFunc(slices.Compact(terms), func(term string) bool { return term == "" })
	for i, term := range terms {
		terms[i] = s.head.rendered.Show(term)
	}
	return terms
}

// inputsOf lists the files that a delivery reads, those that only its former
// version read, then those that declare it and the deliveries that lead to it.
func inputsOf(d, formerly *model.Delivery) []string {
	inputs := slices.Clone(d.Inputs)
	if formerly != nil {
		read := map[string]bool{}
		for _, name := range inputs {
			read[name] = true
		}
		inputs = append(inputs, slices.DeleteFunc(slices.Clone(formerly.Inputs), func(name string) bool { return read[name] })...)
	}
	return append(inputs, declaringFiles(d)...)
}

// declaringFiles lists the files that declare a delivery and those that lead to it.
func declaringFiles(d *model.Delivery) []string {
	var files []string
	for ; d != nil && d.Spec != nil; d = d.Parent {
		if file := d.Spec.At().Locate().File; file != "" {
			files = append(files, file)
		}
	}
	return files
}

// inClusters names clusters, if the repository has several.
func (s *session) inClusters(names []string) string {
	total := len(s.head.clusters)
	hasOnlyOne := total <= 1 && !s.head.rendered.Narrowed
	switch {
	case hasOnlyOne || len(names) == 0:
		return ""
	case len(names) == total && total > 3 && !s.head.rendered.Narrowed:
		return fmt.Sprintf(" (all %d clusters)", total)
	case !slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(name, "clusters/") }):
		return " (in " + display.Some(names) + ")"
	case len(names) == 1:
		return " (cluster " + names[0] + ")"
	}
	return " (clusters " + display.Some(names) + ")"
}

// separate gives distinct fingerprints to findings about one object on
// different lines, as when each cluster has its own copy of a file.
func separate(findings []Finding) {
	taken := map[string]bool{}
	for i := range findings {
		f := &findings[i]
		for k, mark := range f.Fingerprints {
			for taken[mark] {
				mark = fingerprint(append([]string{mark}, f.Clusters...)...)
			}
			f.Fingerprints[k] = mark
			taken[mark] = true
		}
		f.Fingerprint = f.Fingerprints[0]
	}
}
