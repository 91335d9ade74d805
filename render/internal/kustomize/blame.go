package kustomize

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/origin"
)

// A cause is one of Kustomize's errors in plain words. at is nil if its line
// was not found.
type cause struct {
	at            model.Place
	message, help string
}

// An inquiry looks for the cause of one error.
type inquiry struct {
	*trace
	// suspects begins with the stage of the kustomization that the error names.
	suspects []*stage
}

// newInquiry suspects the controller's edits, then each kustomization.
func newInquiry(p *plan) inquiry {
	t := newTrace(p)
	suspects := t.edits()
	for _, n := range p.nodes {
		suspects = append(suspects, t.stageOf(n))
	}
	return inquiry{t, suspects}
}

// objectID matches the kind and the name in Kustomize's "Kind.v1.group/name.namespace".
const objectID = `(\w+|\[noKind\])\.[^/]*/(\S+)\.[^.\s]+`

var knownErrors = []struct {
	pattern *regexp.Regexp
	explain func(q inquiry, match []string) cause
}{
	{regexp.MustCompile(`(?:no matches for Id|no resource matches strategic merge patch "|unique target for patch) ?` + objectID), inquiry.patchWithoutObject},
	{regexp.MustCompile(`already registered id: ` + objectID), inquiry.duplicate},
	{regexp.MustCompile(`(\w+) operation does not apply: doc is missing (?:\w+ )?(?:path|key): "?([^":\s]+)`), inquiry.operationWithoutField},
	{regexp.MustCompile(`error in (remove) for path: '([^']+)'`), inquiry.operationWithoutField},
	{regexp.MustCompile(`namespace transformation produces ID conflict`), inquiry.mergedByNamespace},
	{regexp.MustCompile(`while decoding JSON: json: unknown field "([^"]+)"`), inquiry.unknownSetting},
	{regexp.MustCompile(`must specify a target for JSON patch`), inquiry.patchWithoutTarget},
	{regexp.MustCompile(`merging from generator .*Kind:"(\w+)".*Name:"([^"]*)".* (does not exist|exists);`), inquiry.generatorBehavior},
	{regexp.MustCompile(`nothing selected by ` + objectID), inquiry.replacementWithoutSource},
	{regexp.MustCompile("(?:unable to find field \"|fieldPath `)([^\"`]+)[\"`] (?:in|is missing for) replacement (target|source)"), inquiry.replacementWithoutField},
	{regexp.MustCompile(`trouble configuring builtin Patch`), inquiry.brokenPatch},
	{regexp.MustCompile(`resource with name (\S+) does not match a config`), inquiry.replicasWithoutWorkload},
}

// explain returns the cause of an error, or else the error itself at the
// innermost kustomization that it names.
func (p *plan) explain(message string) cause {
	innermost, last := p.top, -1
	for _, n := range p.nodes {
		if i := strings.LastIndex(message, n.path()+"'"); i > last {
			innermost, last = n, i
		}
	}
	q := newInquiry(p)
	q.suspects = slices.Insert(q.suspects, 0, q.stageOf(innermost))
	var c cause
	for _, known := range knownErrors {
		if m := known.pattern.FindStringSubmatch(message); m != nil {
			c = known.explain(q, m)
			break
		}
	}
	if c.at == nil {
		c.at = innermost.doc
	}
	c.message, c.help = cmp.Or(c.message, tidy(message)), cmp.Or(c.help, "run kustomize build there to see the whole error")
	return c
}

func (q inquiry) patches(yield func(patch) bool) {
	for _, s := range q.suspects {
		for _, p := range s.patches {
			if !yield(p) {
				return
			}
		}
	}
}

func (q inquiry) patchWithoutObject(m []string) cause {
	c := cause{
		message: fmt.Sprintf("the patch for %s %s matches no object", m[1], m[2]),
		help:    "give it the API version, kind, name and namespace of an object in the build, or remove it",
	}
	for p := range q.patches {
		if p.target == nil && p.doc.Text("kind") == m[1] && p.doc.Text("metadata", "name") == m[2] {
			c.at = p.doc.At("metadata", "name")
			break
		}
	}
	return c
}

// duplicate blames an entry that is listed twice, or else the copy nearest to
// the overlay, since a base serves others too.
func (q inquiry) duplicate(m []string) cause {
	c := cause{message: fmt.Sprintf("%s %s is in the build twice, which Kustomize refuses as an already registered id", m[1], m[2]), help: "keep one, and make the other a patch"}
	for _, s := range q.suspects {
		seen := map[string]bool{}
		for _, entry := range s.doc.At("resources").Items() {
			if seen[entry.Text()] {
				c.at, c.help = entry, "list it once"
				return c
			}
			seen[entry.Text()] = true
		}
	}
	var nearest *document
	for _, d := range q.sources() {
		if d.kind == m[1] && slices.Contains(d.names, m[2]) && (nearest == nil || len(d.stages) <= len(nearest.stages)) {
			nearest = d
		}
	}
	if nearest != nil {
		c.at = nearest.base(nil).Locate(model.Path{"metadata", "name"})
	}
	return c
}

func (q inquiry) mergedByNamespace([]string) cause {
	c := cause{message: "its namespace gives two objects one identity", help: "rename one of them, or build them apart"}
	for _, s := range q.suspects {
		if s.spec.Namespace == "" {
			continue
		}
		c.at = s.doc.At(s.namespaceKey)
		c.message = "putting everything in namespace " + s.spec.Namespace + " gives two objects one identity, and every Namespace that name"
		break
	}
	return c
}

// unknownSetting finds a field that a file under configurations cannot have.
func (q inquiry) unknownSetting(m []string) cause {
	for _, s := range q.suspects {
		for _, name := range s.spec.Configurations {
			for _, doc := range s.read(name, origin.Doc{}) {
				if found, ok := doc.SearchKey(m[1]); ok {
					return cause{found, name + " has the unknown field " + m[1], "correct or remove the field"}
				}
			}
		}
	}
	return cause{}
}

func (q inquiry) operationWithoutField(m []string) cause {
	c := cause{message: fmt.Sprintf("a JSON patch cannot %s %s, as the object is missing that path", m[1], m[2]), help: "correct the path, or add what lies above it first"}
	for p := range q.patches {
		for _, op := range p.doc.Items() {
			if op.Text("op") == m[1] && op.Text("path") == m[2] {
				c.at = op.At("path")
				return c
			}
		}
	}
	return c
}

func (q inquiry) patchWithoutTarget([]string) cause {
	c := cause{message: "a JSON patch has no target", help: "add a target that selects the objects to patch"}
	for p := range q.patches {
		if p.target == nil && len(p.doc.Items()) > 0 {
			c.at = p.entry
			break
		}
	}
	return c
}

func (q inquiry) generatorBehavior(m []string) cause {
	merges := m[3] == "does not exist"
	c := cause{message: fmt.Sprintf("%s %s is generated although it exists already", m[1], m[2]), help: "set behavior to merge or replace"}
	if merges {
		c = cause{message: fmt.Sprintf("a generator would merge into or replace %s %s, which does not exist", m[1], m[2]), help: "correct its name or namespace, or remove behavior"}
	}
	field := map[string]string{"ConfigMap": "configMapGenerator", "Secret": "secretGenerator"}[m[1]]
	for _, s := range q.suspects {
		for _, entry := range s.doc.At(field).Items() {
			if entry.Text("name") == m[2] && mergesInto(entry.Text("behavior")) == merges {
				c.at = entry.At("name")
				return c
			}
		}
	}
	return c
}

func (q inquiry) replacementWithoutSource(m []string) cause {
	return cause{q.inReplacements(m[2], "source"), fmt.Sprintf("a replacement's source, %s %s, is not in the build", m[1], m[2]), "correct the source"}
}

func (q inquiry) replacementWithoutField(m []string) cause {
	c := cause{q.inReplacements(m[1], "source"), fmt.Sprintf("a replacement's %s has no field %s", m[2], m[1]), "correct the field's path"}
	if m[2] == "target" {
		c.at, c.help = q.inReplacements(m[1], "targets"), c.help+", or set options.create"
	}
	return c
}

func (q inquiry) inReplacements(text, under string) model.Place {
	for _, s := range q.suspects {
		for _, r := range s.replacements {
			if found, ok := r.At(under).Search(func(value string) bool { return value == text }); ok {
				return found
			}
		}
	}
	return nil
}

func (q inquiry) replicasWithoutWorkload(m []string) cause {
	c := cause{message: "replicas are set for " + m[1] + ", but no workload has that name", help: "correct the name, or remove the entry"}
	for _, s := range q.suspects {
		if found, ok := s.doc.At("replicas").Search(func(value string) bool { return value == m[1] }); ok {
			c.at = found
			break
		}
	}
	return c
}

// brokenPatch is asked after the files have been found to be valid YAML.
func (q inquiry) brokenPatch([]string) cause {
	for p := range q.patches {
		if _, err := yamldoc.Parse([]byte(p.doc.Text())); err != nil {
			return cause{origin.FaultIn(p.doc, err), "an inline patch is not valid: " + err.Error(), "correct the YAML"}
		}
		if len(p.doc.Items()) == 0 && (p.doc.Text("kind") == "" || p.doc.Text("metadata", "name") == "") {
			return cause{p.doc, "a patch is neither a JSON patch nor an object with a kind and a name", "give it kind and metadata.name, or make it a list of operations"}
		}
	}
	return cause{}
}
