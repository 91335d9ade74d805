package cluster

import (
	"math"

	"github.com/synclint/synclint/internal/model"
)

// A Demand is metadata that the configuration, a policy or a reader needs one
// subject to have, and whether it will.
type Demand struct {
	Subject Subject
	// Want has the zero Key if no one key would satisfy the source.
	Want
	Source
	Verdict model.Verdict
	// Gap explains an unknown Verdict.
	Gap model.Gap
	// Choice is true if some other key would do as well.
	Choice bool
}

// A Source is what makes a demand.
type Source struct {
	// By names it: "the configuration", "ClusterPolicy owners".
	By string
	// At is the line that makes the demand, or shows that a reader has one.
	At model.Place
	// Breaks is true if something is refused, or stops working, without the key.
	Breaks bool
	// Severity is the one that the configuration gives its own requirement. It
	// is zero for any other source.
	Severity model.Severity
	// Identity enters the fingerprint of a finding that is about no one key. It
	// reads like Outcome, but must never be reworded.
	Identity string
	// Outcome follows the missing key in a message: "so Kyverno will refuse it".
	Outcome string
	// Why gives the source's own reason, if it has one.
	Why string
}

// Rank orders sources by how much an unmet demand of theirs matters, the least first.
func (s Source) Rank() int {
	const degrades, breaks = 2, 3 // on the scale of the configured severities
	switch {
	case s.Severity != model.Off:
		return int(s.Severity)
	case s.Breaks:
		return breaks
	}
	return degrades
}

// Demand checks one condition on a subject.
func (c *Cluster) Demand(s Subject, w Want, source Source) Demand {
	d := Demand{Subject: s, Want: w, Source: source, Verdict: w.Check(s.Metadata)}
	if d.Verdict == model.Unknown {
		d.Gap = c.WhyUnknown(s.Metadata, w)
	}
	return d
}

// DemandAny checks that one of several lists of conditions holds, and returns
// the demands of the list that comes nearest.
func (c *Cluster) DemandAny(s Subject, alternatives [][]Want, source Source) []Demand {
	var nearest []Want
	least := math.MaxInt
	for _, wants := range alternatives {
		distance := 0
		for _, w := range Unmet(wants, s.Metadata) {
			distance += 2
			if w.Key == NameLabel { // No edit of the subject can meet it.
				distance += 1000
			}
		}
		if distance == 0 && CheckAll(wants, s.Metadata) == model.Unknown {
			distance = 1
		}
		if distance < least {
			nearest = wants
			least = distance
		}
	}
	demands := make([]Demand, len(nearest))
	for i, w := range nearest {
		demands[i] = c.Demand(s, w, source)
		demands[i].Choice = len(alternatives) > 1
	}
	return demands
}

// NameLabel is the label that the API server gives every namespace.
var NameLabel = Label("kubernetes.io/metadata.name")

// Settable reports whether the demand is about one key that the subject can set.
func (d Demand) Settable() bool { return d.Key != Key{} && d.Key != NameLabel }

// Provided weakens a demand that is made only if a condition holds, which the
// gap leaves open.
func (d Demand) Provided(applies model.Verdict, gap model.Gap) Demand {
	if applies != model.Holds && d.Verdict == model.Fails {
		d.Verdict = model.Unknown
		d.Gap = gap
	}
	return d
}

// WhyUnknown explains why Want.Check had no answer.
func (c *Cluster) WhyUnknown(m *Metadata, w Want) model.Gap {
	entry, present := m.Lookup(w.Key)
	if gap, open := m.Open[w.Key]; open {
		return gap
	}
	switch {
	case present && !entry.Known():
		gap := c.Why(entry.Text)
		gap.At = entry.At
		return gap
	case !present && m.Unknown != nil:
		return *m.Unknown
	}
	return c.Why(w.Key.Name + w.Values)
}
