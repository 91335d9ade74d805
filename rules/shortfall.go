package rules

import (
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/requirements"
	"github.com/synclint/synclint/internal/model"
)

// reportShortfall reports a demand that is unmet, or lists it as unverified.
// The rules for namespaces, pods and other objects differ only in their subjects.
func reportShortfall(p *analyzer.Pass, s requirements.Shortfall) {
	if s.Verdict == model.Unknown {
		reportUndecided(p, s.Demand, s.Gap)
		return
	}
	if s.Doubt != nil {
		reportUndecided(p, s.Demand, *s.Doubt)
	}
	p.Report(shortfallFinding(p.Cluster, s))
}

func reportUndecided(p *analyzer.Pass, d cluster.Demand, gap model.Gap) {
	what := "the metadata"
	if d.Key != (cluster.Key{}) && !model.IsUnknown(d.Key.Name) {
		what = fmt.Sprint("the ", d.Want)
	}
	if gap.At == nil {
		gap.At = d.At
	}
	p.CannotCheck(d.Subject.ID(), fmt.Sprintf("%s of %s for %s", what, d.Subject, d.By), gap)
}

func shortfallFinding(c *cluster.Cluster, s requirements.Shortfall) analyzer.Finding {
	f := keyFinding(s.Subject, s.Key, impactOf(s.Source))
	f.Doubts = unseenWriter(s.Doubt)
	f.Why = s.Why
	f.Related = relatedAt(s.At, "needed by "+s.By)
	who := subjectPhrase(s.Subject)
	entry, present := s.Subject.Lookup(s.Key)
	switch {
	case s.Key == cluster.NameLabel:
		f.Key = s.Identity
		f.At = s.At
		f.Related = nil
		f.Message = fmt.Sprintf("%s is not among the admitted names, %s", who, s.Outcome)
		f.Help = "admit the namespace there, or move the object to one that is admitted"
	case !s.Settable():
		f.Key = s.Identity
		f.At = s.Subject.AddAt
		f.Message = fmt.Sprintf("%s will fail a check of labels or annotations, %s", who, s.Outcome)
		f.Help = "change the metadata to satisfy the expression"
		if s.Subject.AddAt.Object == nil {
			f.At = s.At
		}
	case s.Forbidden:
		f.Message = fmt.Sprintf("%s will have the forbidden %s, %s", who, s.Key, s.Outcome)
		f.Help = "remove it"
	case present:
		wanted := "one " + s.Values
		f.Help = "change the value"
		if s.Only != nil {
			wanted = *s.Only
			f.Help = "set it to " + *s.Only
		}
		f.Message = fmt.Sprintf("%s will have the %s instead of %s, %s", who, keyAndValue(c, s.Key, entry.Text), wanted, s.Outcome)
		f.Label = "set by " + entry.Writer
		value, fixable := onlyValue(s)
		f.NoFix = whyNoFix(s, value, fixable)
		if fixable {
			f.Fix = setKeyEdit(s.Subject, s.Key, value)
		}
	default:
		describeAbsence(c, s, &f)
	}
	adviseOnAWX(c, s, &f)
	return f
}

// onlyValue returns the one value that mends a shortfall.
func onlyValue(s requirements.Shortfall) (string, bool) {
	if s.Only == nil || s.Choice {
		return "", false
	}
	return *s.Only, satisfiesAll(s, *s.Only)
}

// whyNoFix says why a shortfall is not mended by setting a value, or returns "".
func whyNoFix(s requirements.Shortfall, value string, isOnlyValue bool) string {
	switch {
	case isOnlyValue:
		return whyNotSet(s.Subject, s.Key, value)
	case s.Choice:
		return "another key would do as well, so the choice is yours"
	case s.Only != nil:
		return "something else demands another value for the same key"
	}
	return "more than one value would do, so the choice is yours"
}

func satisfiesAll(s requirements.Shortfall, value string) bool {
	var m cluster.Metadata
	m.Set(s.Key, cluster.Entry{Value: model.Value{Text: value}})
	refuses := func(d cluster.Demand) bool { return d.Check(&m) != model.Holds }
	return !refuses(s.Demand) && !slices.ContainsFunc(s.Others, refuses)
}

func describeAbsence(c *cluster.Cluster, s requirements.Shortfall, f *analyzer.Finding) {
	f.Message = fmt.Sprintf("%s will lack the %s, %s", subjectPhrase(s.Subject), s.Want, s.Outcome)
	f.Help = addKeyHelp(s.Subject, s.Key)
	value, fixable := onlyValue(s)
	if s.Only != nil {
		f.Snippet = keySnippet(s.Subject, s.Key, *s.Only)
	}

	seen, nearby := requirements.Elsewhere(c, s.Subject, s.Key)
	switch n := s.Subject.AsNamespace; {
	case nearby:
		f.Message += ": the key stands " + seen.Where
		f.Related = append(f.Related, relatedAt(seen.At, "it has no effect here")...)
		if !fixable && !s.Choice {
			value = seen.Text
			fixable = satisfiesAll(s, seen.Text)
		}
	case n != nil && (n.Owner().Way == cluster.ArgoCreates || n.Owner().Way == cluster.HelmCreates):
		f.Message += fmt.Sprintf(": %s creates it bare", n.Owner().Delivery)
	}
	f.NoFix = whyNoFix(s, value, fixable)
	switch {
	case fixable && seen.Swapped && seen.At != nil && !isNeeded(c, s.Subject, cluster.Key{Section: s.Key.Section.Other(), Name: s.Key.Name}):
		f.Fix = moveKeyEdits(seen.At, s.Subject, s.Key, value)
	case fixable:
		f.Fix = setKeyEdit(s.Subject, s.Key, value)
	}
}

// isNeeded reports whether anything demands a key of a subject.
func isNeeded(c *cluster.Cluster, s cluster.Subject, key cluster.Key) bool {
	return slices.ContainsFunc(requirements.Of(c, s), func(d cluster.Demand) bool { return d.Key == key })
}
