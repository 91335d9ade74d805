package kustomize

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/origin"
)

// Each function in this file finds the line behind one of knownErrors. m holds
// what the error's pattern matched.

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

func (q inquiry) encryptedPatch([]string) cause {
	for p := range q.patches {
		if p.target == nil && strings.HasPrefix(p.kind, "ENC[") {
			return cause{
				at: p.doc.At("kind"), message: "a patch is encrypted with SOPS and is not decrypted, so it matches no object",
				help: "list it under patches in a Flux Kustomization that has spec.decryption", key: tidy(q.message),
			}
		}
	}
	return cause{}
}

// duplicate blames an entry that is listed twice, or else the copy nearest to
// the overlay, since a base serves others too.
func (q inquiry) duplicate(m []string) cause {
	c := cause{message: fmt.Sprintf("%s %s is in the build twice, which Kustomize refuses as an already registered id", m[1], m[2]), help: "keep one, and make the other a patch"}
	for _, s := range q.suspects {
		seen := map[string]bool{}
		for _, entry := range s.doc.At("resources").Items() {
			if seen[entry.Text()] {
				c.at = entry
				c.help = "list it once"
				return c
			}
			seen[entry.Text()] = true
		}
	}
	var copies []*document
	for _, d := range q.sources() {
		if d.kind == m[1] && slices.Contains(d.names, m[2]) {
			copies = append(copies, d)
		}
	}
	if copies == nil {
		return c
	}
	slices.SortStableFunc(copies, func(a, b *document) int { return len(b.stages) - len(a.stages) })
	nameOf := func(d *document) model.Site { return d.base(nil).Locate(model.Path{"metadata", "name"}) }
	nearest := nameOf(copies[len(copies)-1])
	c.at = nearest
	if other := nameOf(copies[0]); len(copies) == 2 && other.File != "" && other.Position != nearest.Position {
		c.help = fmt.Sprintf("keep this or the copy at %s:%d, and make the other a patch", other.File, other.Line)
	}
	return c
}

// misplacedComponent finds a Component under resources, or a Kustomization under components.
func (q inquiry) misplacedComponent(m []string) cause {
	kind, listed, meant := "Kustomization", "components", "resources"
	if m[1] != "" {
		kind, listed, meant = "Component", "resources", "components"
	}
	for _, s := range q.suspects {
		if s.node == nil {
			continue
		}
		for _, entry := range s.doc.At(listed).Items() {
			if path.Join(s.node.path(), entry.Text()) == m[2] {
				return cause{
					at:      entry,
					message: fmt.Sprintf("%s is a %s, and is listed under %s", entry.Text(), kind, listed),
					help:    "list it under " + meant,
					key:     tidy(q.message),
				}
			}
		}
	}
	return cause{}
}

// wrongType finds a kustomization whose own apiVersion or kind is not Kustomize's.
func (q inquiry) wrongType(m []string) cause {
	field, _, _ := strings.Cut(m[1], " ")
	n := q.suspects[0]
	return cause{
		at:      n.doc.At(field),
		message: fmt.Sprintf("the %s of a kustomization file has to be %s", field, m[2]),
		help:    "correct the " + field,
		key:     tidy(q.message),
	}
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
					return cause{at: found, message: name + " has the unknown field " + m[1], help: "correct or remove the field", isFrom5: true}
				}
			}
		}
	}
	return cause{}
}

// emptyFile keeps Kustomize's own words, which name the kustomization.
func (inquiry) emptyFile([]string) cause {
	return cause{help: "list something in it, or write resources: []", isFrom5: true}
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
	return cause{at: q.inReplacements(m[2], "source"), message: fmt.Sprintf("a replacement's source, %s %s, is not in the build", m[1], m[2]), help: "correct the source"}
}

func (q inquiry) replacementWithoutField(m []string) cause {
	c := cause{at: q.inReplacements(m[1], "source"), message: fmt.Sprintf("a replacement's %s has no field %s", m[2], m[1]), help: "correct the field's path"}
	if m[2] == "target" {
		c.at = q.inReplacements(m[1], "targets")
		c.help += ", or set options.create"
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

// brokenPatch finds a patch that Kustomize cannot read. It is asked after the
// files have been found to be valid YAML.
func (q inquiry) brokenPatch([]string) cause {
	key := tidy(q.message)
	for p := range q.patches {
		_, err := yamldoc.Parse([]byte(p.doc.Text()))
		if fault, ok := errors.AsType[*yamldoc.Error](err); ok {
			const opening = "an inline patch is not valid: "
			return cause{at: origin.FaultIn(p.doc, err), message: opening + fault.Error(), help: "correct the YAML", key: opening + fault.Unmasked().Error()}
		}
		switch {
		case p.entry.Text("path") != "" && p.entry.Text("patch") != "":
			return cause{at: p.entry.At("path"), message: "a patch has both a path and a text", help: "keep one of path and patch", key: key}
		case len(p.doc.Items()) == 0 && (p.kind == "" || p.name == ""):
			return cause{at: p.doc, message: "a patch is neither a JSON patch nor an object with a kind and a name", help: "give it kind and metadata.name, or make it a list of operations"}
		case bytes.HasPrefix(p.text, []byte("[")) && !json.Valid(p.text):
			message := "a patch that begins with [ has to be JSON, and this one is not"
			return cause{at: p.doc, message: message, help: "put its keys and strings in double quotes, or begin each operation with - on its own line", key: key}
		}
	}
	return cause{}
}

// brokenGeneratorInput finds a literal or an env file that a generator cannot
// read. Kustomize's error quotes it, and it may be a Secret's.
func (q inquiry) brokenGeneratorInput([]string) cause {
	key := tidy(q.message)
	for _, s := range q.suspects {
		if s.node == nil {
			continue // A controller's edits have no generators.
		}
		for _, entry := range slices.Concat(s.doc.At("configMapGenerator").Items(), s.doc.At("secretGenerator").Items()) {
			for _, literal := range entry.At("literals").Items() {
				if strings.Index(literal.Text(), "=") <= 0 {
					message := "a literal of the generator " + entry.Text("name") + " does not have the form KEY=VALUE"
					return cause{at: literal, message: message, help: "put a key and = before the value", key: key}
				}
			}
			for _, env := range append(entry.At("envs").Items(), entry.At("env")) {
				if data, err := s.node.tree.ReadFile(s.node.join(env.Text()).name); err == nil && !utf8.Valid(data) {
					return cause{at: env, message: "the env file " + env.Text() + " is not valid UTF-8", help: "save the file as UTF-8", key: key}
				}
			}
		}
	}
	return cause{}
}
