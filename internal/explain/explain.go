// Package explain describes an object's predicted labels and
// annotations: who writes each, who reads it, and which are needed but absent.
package explain

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/pods"
	"github.com/synclint/synclint/internal/cluster/readers"
	"github.com/synclint/synclint/internal/cluster/requirements"
	"github.com/synclint/synclint/internal/cluster/selectors"
	"github.com/synclint/synclint/internal/model"
)

// An Explanation covers one subject, in all the clusters where it is the same.
type Explanation struct {
	Subject  string   `json:"subject"`
	Clusters []string `json:"clusters"`
	// Facts are about the subject as a whole.
	Facts []Fact `json:"facts"`
	Keys  []Key  `json:"keys"`
}

// A Key is a label or annotation that the subject has, may have, or lacks
// although something asks for it.
type Key struct {
	Section model.Section `json:"section"`
	Name    string        `json:"name"`
	State   State         `json:"state"`
	Value   string        `json:"value"`
	Facts   []Fact        `json:"facts"`
}

// A State says whether a key will be there.
type State string

// The states.
const (
	Present State = "present"
	Absent  State = "absent"
	Unknown State = "unknown"
)

// A Fact is one statement, and the line that it rests on if there is one.
type Fact struct {
	// Relation is how Text bears on the key: "set by", "read by", "error".
	Relation string `json:"relation"`
	Text     string `json:"text"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// Object explains whatever the target names. The rules supply the faults.
func Object(clusters []*cluster.Cluster, rules []*analyzer.Rule, target Target) ([]Explanation, error) {
	var all []Explanation
	for _, c := range clusters {
		subjects := target.subjects(c, target.is)
		if len(subjects) == 0 {
			continue
		}
		findings := analyzer.Run(rules, c, nil).Findings
		for _, s := range subjects {
			e := explainer{cluster: c, subject: s, findings: findings}.explain()
			i := slices.IndexFunc(all, func(other Explanation) bool {
				other.Clusters = nil
				return reflect.DeepEqual(other, e)
			})
			if i < 0 {
				i = len(all)
				all = append(all, e)
			}
			all[i].Clusters = slices.Compact(append(all[i].Clusters, c.Name))
		}
	}
	if len(all) == 0 {
		return nil, target.notFound(clusters)
	}
	return all, nil
}

// An explainer gathers the facts about one subject.
type explainer struct {
	cluster  *cluster.Cluster
	subject  cluster.Subject
	findings []analyzer.Finding
}

func (x explainer) show(text string) string { return x.cluster.Rendering.Show(text) }

func (x explainer) fact(relation, text string, at model.Place) Fact {
	f := Fact{Relation: relation, Text: x.show(text)}
	if at != nil {
		site := at.Locate()
		f.File = site.File
		f.Line = site.Line
	}
	return f
}

func (x explainer) explain() Explanation {
	e := Explanation{Subject: x.show(x.subject.String()), Facts: x.origins(), Keys: []Key{}}
	for _, gap := range []*model.Gap{x.subject.Unknown, x.subject.Doubt} {
		if gap != nil {
			e.Facts = append(e.Facts, x.fact("unknown", "there may be other keys: "+gap.Reason, gap.At))
		}
	}
	e.Facts = append(e.Facts, x.needs(cluster.Key{})...)
	for _, key := range x.keys() {
		e.Keys = append(e.Keys, x.key(key))
	}
	return e
}

func (x explainer) origins() []Fact {
	facts := []Fact{}
	switch {
	case x.subject.AsNamespace != nil:
		for _, p := range x.subject.AsNamespace.Providers {
			facts = append(facts, x.fact("made by", describe(p), p.At))
		}
	case x.subject.AsPod != nil:
		facts = append(facts, x.fact("made from", "the template in "+x.subject.Object.String(), x.subject.AsPod.Template.Key()))
	default:
		facts = append(facts, x.fact("made by", cluster.WriterOf(x.subject.Object), x.subject.Object.At("metadata", "name")))
	}
	return facts
}

func describe(p cluster.Provider) string {
	if p.Way == cluster.Existing {
		return "something outside Git, listed under existing"
	}
	how := map[cluster.Way]string{
		cluster.ArgoCreates: "bare, through CreateNamespace=true",
		cluster.HelmCreates: "bare, through createNamespace",
		cluster.ArgoManages: "with managedNamespaceMetadata",
		cluster.Manifest:    "from a manifest",
	}
	return fmt.Sprintf("%s, %s", p.Delivery, how[p.Way])
}

// keys lists those that are set, then those that something asks for or may set.
func (x explainer) keys() []cluster.Key {
	var others cluster.Metadata
	add := func(key cluster.Key) {
		if key.Section != "" && !x.subject.Has(key) && !model.IsUnknown(key.Name) {
			others.Set(key, cluster.Entry{})
		}
	}
	for key := range x.subject.Open {
		add(key)
	}
	for _, d := range requirements.Of(x.cluster, x.subject) {
		add(d.Key)
	}
	for _, f := range x.findings {
		for _, cause := range f.Causes {
			if x.concerns(f, cause.Key) {
				add(cause.Key)
			}
		}
	}
	return append(x.subject.Keys(), others.Keys()...)
}

// concerns reports whether a finding is about a key of the subject. A workload
// and its pods share an ID, so the findings of one may not show under the other.
func (x explainer) concerns(f analyzer.Finding, key cluster.Key) bool {
	if !slices.Contains(f.Causes, analyzer.Cause{Object: x.subject.ID(), Key: key}) {
		return false
	}
	if x.subject.AsNamespace != nil || len(pods.OwnedBy(x.cluster, x.subject.Object)) == 0 {
		return true
	}
	at, _ := f.At.(model.Ref)
	onWorkload := at.Object == x.subject.Object && at.Path.HasPrefix("metadata") && x.subject.Object.GroupKind != cluster.PodKind
	return onWorkload == (x.subject.AsPod == nil)
}

func (x explainer) key(key cluster.Key) Key {
	k := Key{Section: key.Section, Name: x.show(key.Name), State: Absent, Facts: []Fact{}}
	entry, verdict := x.subject.Get(key)
	switch {
	case x.subject.Has(key):
		k.State = Present
		k.Value = x.value(key, entry)
		k.Facts = append(k.Facts, x.fact("set by", entry.Writer, entry.At))
		for old := entry.Overrode; old != nil; old = old.Overrode {
			k.Facts = append(k.Facts, x.fact("overrides", fmt.Sprintf("%q from %s", x.value(key, *old), old.Writer), old.At))
		}
	case verdict == model.Unknown:
		k.State = Unknown
	}
	if gap, open := x.subject.Open[key]; open {
		k.Facts = append(k.Facts, x.fact("unknown", gap.Reason, gap.At))
	}
	k.Facts = slices.Concat(k.Facts, x.readers(key), x.needs(key))
	for _, f := range x.findings {
		if x.concerns(f, key) {
			k.Facts = append(k.Facts, x.fact(f.Severity.String(), fmt.Sprintf("%s [%s]", f.Message, f.Rule), f.At))
			if f.Help != "" {
				k.Facts = append(k.Facts, x.fact("help", f.Help, nil))
			}
		}
	}
	return k
}

func (x explainer) value(key cluster.Key, entry cluster.Entry) string {
	// Annotations such as kubectl's last-applied-configuration repeat the data.
	if x.subject.Kind == model.SecretKind && key.Section == model.Annotations {
		return model.Masked
	}
	return x.show(entry.Text)
}

func (x explainer) readers(key cluster.Key) []Fact {
	var facts []Fact
	if row := readers.Of(x.subject.Kind, key); row != nil {
		facts = append(facts, x.fact("read by", row.Reader+", for "+row.Gives, nil))
	}
	if p := x.subject.AsPod; p != nil && p.Selector != nil && slices.ContainsFunc(p.Selector.Wants(), func(w cluster.Want) bool { return w.Key == key }) {
		facts = append(facts, x.fact("read by", "the selector of "+p.Owner.String(), p.Owner.At("spec", "selector").Key()))
	}
	for _, use := range selectors.Reading(x.cluster, x.subject, key) {
		if cluster.CheckAll(use.Wants, x.subject.Metadata) == model.Holds {
			facts = append(facts, x.fact("read by", "a selector of "+use.At.Object.String(), use.At.Key()))
		}
	}
	return slices.Compact(facts)
}

func (x explainer) needs(key cluster.Key) []Fact {
	outcomes := map[model.Verdict]string{model.Holds: "met", model.Fails: "not met", model.Unknown: "unverified"}
	var facts []Fact
	for _, d := range requirements.Of(x.cluster, x.subject) {
		if d.Key != key {
			continue
		}
		text := d.By
		switch {
		case d.Forbidden:
			text += ", to be absent"
		case d.Values != "":
			text += ", " + d.Values
		}
		text += ": " + outcomes[d.Verdict]
		if d.Verdict == model.Unknown {
			text += ", as " + d.Gap.Reason
		}
		facts = append(facts, x.fact("needed by", text, d.At))
	}
	return slices.Compact(facts)
}
