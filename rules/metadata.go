package rules

import (
	"fmt"
	"strings"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/podsecurity"
	"github.com/synclint/synclint/internal/cluster/readers"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// This file holds what the rules about metadata share.

// keyFinding starts a finding about one key of a subject.
func keyFinding(s cluster.Subject, key cluster.Key, severity model.Severity) analyzer.Finding {
	return analyzer.Finding{
		Severity: severity,
		Subject:  s.ID(),
		Key:      key.String(),
		Causes:   []analyzer.Cause{{Object: s.ID(), Key: key}},
		At:       placeOfKey(s, key),
		Via:      s.Delivery(),
	}
}

// placeOfKey returns where a key's value was written or would be added.
func placeOfKey(s cluster.Subject, key cluster.Key) model.Place {
	if entry := s.Entry(key); entry.At != nil {
		return entry.At
	}
	if s.AddAt.Object != nil {
		return s.AddAt.At(string(key.Section), key.Name)
	}
	if s.AsNamespace != nil && s.AsNamespace.Owner() != nil {
		return s.AsNamespace.Owner().At
	}
	if s.AsPod != nil {
		return s.AsPod.Template
	}
	return nil
}

// setKeyEdit returns the edit that gives a subject a key, or nothing if
// whyNotSet has a reason.
func setKeyEdit(s cluster.Subject, key cluster.Key, value string) []model.Edit {
	if whyNotSet(s, key, value) != "" {
		return nil
	}
	return []model.Edit{{Op: model.Set, At: s.AddAt.At(string(key.Section), key.Name), Value: model.Value{Text: value}}}
}

// whyNotSet says why no edit should give a subject a key, or returns "".
func whyNotSet(s cluster.Subject, key cluster.Key, value string) string {
	switch {
	case loosensPodSecurity(key, value):
		return "the label could loosen Pod Security, which is for a person to decide"
	case s.AddAt.Object == nil && s.AsNamespace != nil:
		return "the namespace has no manifest, and --fix creates no files"
	case s.AddAt.Object == nil:
		return "an operator makes the pods from a template that is not in a manifest"
	case s.AddAt.Object.Delivery == nil:
		return "the object is made outside the repository"
	case model.IsUnknown(value):
		return "the value is not known"
	}
	if entry, present := s.Lookup(key); present {
		written, isField := entry.At.(model.Ref)
		if !isField || written.Object != s.AddAt.Object {
			return entry.Writer + " would write its own value again"
		}
	}
	return ""
}

func loosensPodSecurity(key cluster.Key, value string) bool {
	switch key {
	case podsecurity.Enforce:
		return value != "restricted"
	case podsecurity.EnforceVersion:
		return value != "latest"
	}
	return key == readers.LabelSync
}

// moveKeyEdits returns the edits that take a key from one place to a subject.
func moveKeyEdits(from model.Place, to cluster.Subject, key cluster.Key, value string) []model.Edit {
	edits := setKeyEdit(to, key, value)
	if edits == nil {
		return nil
	}
	return append(edits, model.Edit{Op: model.Remove, At: from})
}

// addKeyHelp says where a key has to be written in order to arrive.
func addKeyHelp(s cluster.Subject, key cluster.Key) string {
	under := s.AddAt.Path.Join(string(key.Section)).String()
	site := siteOfKey(s, key)
	switch {
	case s.AddAt.Object == nil && s.AsNamespace != nil:
		return "deliver a Namespace manifest that has it; createNamespace cannot set metadata"
	case s.AddAt.Object == nil:
		return "add it to the template that the pods are made from"
	case s.AddAt.Object.Delivery == nil:
		return "set it where the object is made, and refresh the file listed under existing"
	case len(site.Value) > 1:
		return "add it to the chart's values, under " + site.Value[:len(site.Value)-1].String()
	case site.InValues:
		return "no value of the chart is seen to set " + under + ": look for one in its documentation, or patch what it prints"
	}
	return "add it under " + under
}

func siteOfKey(s cluster.Subject, key cluster.Key) model.Site {
	return s.AddAt.At(string(key.Section), key.Name).Locate()
}

// keySnippet returns a key as YAML to paste: inside its section or the chart's
// value that takes it. It is empty if that value is not known.
func keySnippet(s cluster.Subject, key cluster.Key, value string) string {
	path := model.Path{string(key.Section), key.Name}
	if site := siteOfKey(s, key); site.InValues {
		path = site.Value
	} else if block := s.AddAt.Path; len(block) > 0 && block[len(block)-1] == "managedNamespaceMetadata" {
		// The finding often points at syncPolicy, where a bare section does nothing.
		path = block[len(block)-1:].Join(path...)
	}
	if len(path) == 0 {
		return ""
	}
	return display.Nested(path, value)
}

// keyAndValue returns the form that messages use: "label team=shop".
func keyAndValue(c *cluster.Cluster, key cluster.Key, value string) string {
	return fmt.Sprintf("%s=%s", key, shortValue(c, value))
}

// shortValue fits a value into a message. It masks first, because part of a
// secret would not be recognised later.
func shortValue(c *cluster.Cluster, value string) string {
	return display.Clip(display.Line(c.Rendering.Show(value)), 80)
}

// subjectPhrase returns a subject's name as it opens a sentence.
func subjectPhrase(s cluster.Subject) string {
	name := s.String()
	if rest, ok := strings.CutPrefix(name, "pods "); ok {
		return "Pods " + rest
	}
	return name
}

// relatedAt returns a related line, or none if there is no place.
func relatedAt(at model.Place, message string) []analyzer.Related {
	if at == nil {
		return nil
	}
	return []analyzer.Related{{At: at, Message: message}}
}

// unseenWriter returns the doubt that a gap casts on a key's absence. The gap may be nil.
func unseenWriter(gap *model.Gap) []model.Doubt {
	if gap == nil {
		return nil
	}
	return []model.Doubt{model.Unless("something else sets the key (%s)", gap.Reason)}
}
