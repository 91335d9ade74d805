// Package analyzer predicts clusters from rendered deliveries and runs rules
// over them.
package analyzer

import (
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A Rule asks one question of a predicted cluster. It reads no files and
// prints nothing.
type Rule struct {
	Name string
	// Doc is the rule's page in Markdown: a heading, a one-sentence summary,
	// then what breaks, a faulty and a mended example, and when it is silent.
	Doc string
	// Supersedes names the less specific rules. A finding of theirs is dropped
	// if findings of this rule, at least as grave, cover all its Causes.
	Supersedes []string
	Run        func(*Pass)
}

// A Pass is one run of one rule on one cluster.
type Pass struct {
	Cluster *cluster.Cluster
	// Base is the same cluster before the change. It is nil without a base
	// revision, or if the cluster is new.
	Base *cluster.Cluster

	rule   *Rule
	result *Result
}

// Report grades a finding and records it.
func (p *Pass) Report(f Finding) {
	f.Rule = p.rule.Name
	f.Cluster = p.Cluster.Name
	p.result.Findings = append(p.result.Findings, grade(f, p.Cluster, p.Base))
}

// Unverified records that a check on subject could not be decided. The gap's
// reason must stand alone: it says what was to be checked, and what is unknown.
func (p *Pass) Unverified(subject model.ID, gap model.Gap) {
	p.result.Unverified = append(p.result.Unverified, Unverified{Subject: subject, Gap: gap, Rule: p.rule.Name, Cluster: p.Cluster.Name})
}

// CannotCheck is Unverified for a gap that may leave many checks undecided,
// which reports then fold into one entry. what follows the words "cannot
// check", and the gap's reason gives only the cause.
func (p *Pass) CannotCheck(subject model.ID, what string, gap model.Gap) {
	entry := Unverified{Subject: subject, Gap: gap, Cause: gap.Reason, Rule: p.rule.Name, Cluster: p.Cluster.Name}
	entry.Reason = "cannot check " + what + ": " + gap.Reason
	p.result.Unverified = append(p.result.Unverified, entry)
}

// A Finding is something that will go wrong.
type Finding struct {
	// Severity is the impact that the fault has if all that the finding relies
	// on is true. A rule never lowers it for want of proof: it fills in Doubts,
	// Absent and With, and Pass.Report works out the severity from them.
	Severity model.Severity
	// Doubts are what the finding relies on and the repository does not prove.
	Doubts []model.Doubt
	// Absent lists the objects that the finding says nothing supplies. Each
	// that an unrendered source could supply is a doubt.
	Absent []model.ID
	// With lists the deliveries other than Via that the finding relies on, such
	// as the second party to a conflict. It inherits their doubts, and Via's.
	With []*model.Delivery

	// Subject and Key identify the finding when lines move. Key tells apart
	// the findings of one rule about one subject, such as by the label's name.
	// Findings of one rule with equal Key that point at one line are merged.
	Subject model.ID
	Key     string
	// Causes name the underlying faults, for Rule.Supersedes.
	Causes []Cause

	// Message stands alone: it names the object, the key or permission, and
	// the consequence. It does not name the cluster, which is added later.
	Message string
	// At is the line to edit, and Label a few words about what stands there.
	At      model.Place
	Label   string
	Related []Related
	// Why gives the mechanism, and Help the edit. Snippet is YAML to paste.
	Why, Help, Snippet string
	// Via is the delivery through which the subject arrives.
	Via *model.Delivery
	// Fix lists the edits that mend the fault, where one answer is right.
	Fix []model.Edit
	// NoFix says why there is no Fix, where the rule often has one.
	NoFix string

	// ExplainsGap marks a finding that is the cause of whatever is unverified
	// at its line, such as a misspelt source. Reports leave those entries out.
	ExplainsGap bool
	// Series names a sort of fault that one cause often brings about many times.
	// Reports show four or more warnings of one series as one, and errors too if they are at one line.
	// Two warnings are enough if they are in one file and have the same Help.
	Series string
	// Acknowledgeable marks a finding about a deletion, which has no line of
	// its own. A synclint:ignore comment that the change adds anywhere silences
	// it, if the comment's reason holds the subject's name.
	Acknowledgeable bool

	// Rule and Cluster are filled in by Pass.Report.
	Rule, Cluster string
}

// A Cause is a fault that several rules may see: an object's key or, with the
// zero Key, the object as a whole.
type Cause struct {
	Object model.ID
	Key    cluster.Key
}

// Related is another line that bears on a finding.
type Related struct {
	At      model.Place
	Message string
}

// Unverified is a check that could not be decided.
type Unverified struct {
	Subject model.ID
	model.Gap
	// Cause is the part of the reason that other checks may share, or "".
	Cause string
	// Rule and Cluster are filled in by the Pass.
	Rule, Cluster string
}

// A Result is what rules found.
type Result struct {
	Findings   []Finding
	Unverified []Unverified
}
