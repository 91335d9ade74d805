// Package explain tells the story of an object's predicted labels and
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
			e := narrator{c, s, findings}.explain()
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

type narrator struct {
	c        *cluster.Cluster
	s        cluster.Subject
	findings []analyzer.Finding
}

func (n narrator) show(text string) string { return n.c.Rendering.Show(text) }

func (n narrator) fact(relation, text string, at model.Place) Fact {
	f := Fact{Relation: relation, Text: n.show(text)}
	if at != nil {
		site := at.Locate()
		f.File = site.File
		f.Line = site.Line
	}
	return f
}

func (n narrator) explain() Explanation {
	e := Explanation{Subject: n.show(n.s.String()), Facts: n.origins(), Keys: []Key{}}
	for _, gap := range []*model.Gap{n.s.Unknown, n.s.Doubt} {
		if gap != nil {
			e.Facts = append(e.Facts, n.fact("unknown", "there may be other keys: "+gap.Reason, gap.At))
		}
	}
	e.Facts = append(e.Facts, n.needs(cluster.Key{})...)
	for _, key := range n.keys() {
		e.Keys = append(e.Keys, n.key(key))
	}
	return e
}

func (n narrator) origins() []Fact {
	facts := []Fact{}
	switch {
	case n.s.AsNamespace != nil:
		for _, p := range n.s.AsNamespace.Providers {
			facts = append(facts, n.fact("made by", describe(p), p.At))
		}
	case n.s.AsPod != nil:
		facts = append(facts, n.fact("made from", "the template in "+n.s.Object.String(), n.s.AsPod.Template.Key()))
	default:
		facts = append(facts, n.fact("made by", cluster.WriterOf(n.s.Object), n.s.Object.At("metadata", "name")))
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
func (n narrator) keys() []cluster.Key {
	var others cluster.Metadata
	add := func(key cluster.Key) {
		if key.Section != "" && !n.s.Has(key) && !model.IsUnknown(key.Name) {
			others.Set(key, cluster.Entry{})
		}
	}
	for key := range n.s.Open {
		add(key)
	}
	for _, d := range requirements.Of(n.c, n.s) {
		add(d.Key)
	}
	for _, f := range n.findings {
		for _, cause := range f.Causes {
			if n.concerns(f, cause.Key) {
				add(cause.Key)
			}
		}
	}
	return append(n.s.Keys(), others.Keys()...)
}

// concerns reports whether a finding is about a key of the subject. A workload
// and its pods share an ID, so the findings of one may not show under the other.
func (n narrator) concerns(f analyzer.Finding, key cluster.Key) bool {
	if !slices.Contains(f.Causes, analyzer.Cause{Object: n.s.ID(), Key: key}) {
		return false
	}
	if n.s.AsNamespace != nil || len(pods.OwnedBy(n.c, n.s.Object)) == 0 {
		return true
	}
	at, _ := f.At.(model.Ref)
	onWorkload := at.Object == n.s.Object && at.Path.HasPrefix("metadata") && n.s.Object.GroupKind != cluster.PodKind
	return onWorkload == (n.s.AsPod == nil)
}

func (n narrator) key(key cluster.Key) Key {
	k := Key{Section: key.Section, Name: n.show(key.Name), State: Absent, Facts: []Fact{}}
	entry, verdict := n.s.Get(key)
	switch {
	case n.s.Has(key):
		k.State = Present
		k.Value = n.value(key, entry)
		k.Facts = append(k.Facts, n.fact("set by", entry.Writer, entry.At))
		for old := entry.Overrode; old != nil; old = old.Overrode {
			k.Facts = append(k.Facts, n.fact("overrides", fmt.Sprintf("%q from %s", n.value(key, *old), old.Writer), old.At))
		}
	case verdict == model.Unknown:
		k.State = Unknown
	}
	if gap, open := n.s.Open[key]; open {
		k.Facts = append(k.Facts, n.fact("unknown", gap.Reason, gap.At))
	}
	k.Facts = slices.Concat(k.Facts, n.readers(key), n.needs(key))
	for _, f := range n.findings {
		if n.concerns(f, key) {
			k.Facts = append(k.Facts, n.fact(f.Severity.String(), fmt.Sprintf("%s [%s]", f.Message, f.Rule), f.At))
			if f.Help != "" {
				k.Facts = append(k.Facts, n.fact("help", f.Help, nil))
			}
		}
	}
	return k
}

func (n narrator) value(key cluster.Key, entry cluster.Entry) string {
	// Annotations such as kubectl's last-applied-configuration repeat the data.
	if n.s.Kind == model.SecretKind && key.Section == model.Annotations {
		return model.Masked
	}
	return n.show(entry.Text)
}

func (n narrator) readers(key cluster.Key) []Fact {
	var facts []Fact
	if row := readers.Of(n.s.Kind, key); row != nil {
		facts = append(facts, n.fact("read by", row.Reader+", for "+row.Gives, nil))
	}
	if p := n.s.AsPod; p != nil && p.Selector != nil && slices.ContainsFunc(p.Selector.Wants(), func(w cluster.Want) bool { return w.Key == key }) {
		facts = append(facts, n.fact("read by", "the selector of "+p.Owner.String(), p.Owner.At("spec", "selector").Key()))
	}
	for _, use := range selectors.Reading(n.c, n.s, key) {
		if cluster.CheckAll(use.Wants, n.s.Metadata) == model.Holds {
			facts = append(facts, n.fact("read by", "a selector of "+use.At.Object.String(), use.At.Key()))
		}
	}
	return slices.Compact(facts)
}

func (n narrator) needs(key cluster.Key) []Fact {
	outcomes := map[model.Verdict]string{model.Holds: "met", model.Fails: "not met", model.Unknown: "unverified"}
	var facts []Fact
	for _, d := range requirements.Of(n.c, n.s) {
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
		facts = append(facts, n.fact("needed by", text, d.At))
	}
	return slices.Compact(facts)
}
