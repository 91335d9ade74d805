package kustomize

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/origin"
)

// concealCopies keeps out of all output what replacements and vars have copied
// from a Secret into other objects.
func (p *plan) concealCopies(objects []*model.Object) {
	p.concealStrayLines()
	delimiters, readsSecret := p.readsSecrets()
	if !readsSecret {
		return
	}
	values := p.secretValues()
	var others []*model.Object
	for _, o := range objects {
		if o.GroupKind != model.SecretKind {
			others = append(others, o)
		}
	}
	for _, o := range slices.Concat(objects, p.chartObjects()) {
		if o.GroupKind == model.SecretKind {
			for _, value := range o.Data() {
				values = append(values, value)
			}
		}
	}
	for _, value := range values {
		for _, form := range copiedForms(value, delimiters) {
			quoted, _ := json.Marshal(form) // Strings always encode.
			inJSON := quoted[1 : len(quoted)-1]
			if slices.ContainsFunc(others, func(o *model.Object) bool { return bytes.Contains(o.JSON, inJSON) }) {
				p.job.Conceal(form)
			}
		}
	}
}

// concealStrayLines conceals the later lines of a value that runs over several in
// a Secret's env file. Kustomize takes each for a key without a value.
func (p *plan) concealStrayLines() {
	for _, n := range p.nodes {
		for _, g := range n.file.SecretGenerator {
			for _, name := range g.EnvSources {
				data, _ := n.tree.ReadFile(n.join(name).name) // The build has read it.
				for _, line := range yamldoc.Lines(data) {
					line = strings.TrimRight(strings.TrimSpace(line), "=")
					looksLikeVariable := line == strings.ToUpper(line) || line == strings.ToLower(line)
					if !looksLikeVariable && !strings.Contains(line, "=") && !strings.HasPrefix(line, "#") {
						p.job.Conceal(line)
					}
				}
			}
		}
	}
}

func (p *plan) chartObjects() []*model.Object {
	var objects []*model.Object
	for _, n := range p.nodes {
		objects = append(objects, n.charts...)
	}
	return objects
}

// readsSecrets reports whether a replacement or a var may read the data of a
// Secret. It also returns the delimiters at which replacements cut that data.
func (p *plan) readsSecrets() (delimiters []string, reads bool) {
	mayReplace := false
	for _, n := range p.nodes {
		mayReplace = mayReplace || len(n.spec.Replacements)+len(n.spec.Transformers) > 0
		for _, v := range n.spec.Vars {
			reads = reads || isSecretData(v.ObjRef.Kind, v.FieldRef.FieldPath)
		}
	}
	if !mayReplace {
		return nil, reads
	}
	for _, s := range newInquiry(p).suspects {
		for _, r := range s.allReplacements() {
			if isSecretData(r.Text("source", "kind"), r.Text("source", "fieldPath")) {
				reads = true
				delimiters = append(delimiters, r.Text("source", "options", "delimiter"))
			}
		}
	}
	return delimiters, reads
}

// allReplacements returns the stage's own replacements, and those of its transformers.
func (s *stage) allReplacements() []origin.Doc {
	all := slices.Clone(s.replacements)
	for i, entry := range s.spec.Transformers {
		for _, config := range s.read(entry, s.doc.At("transformers", model.Index(i))) {
			for _, item := range config.At("replacements").Items() {
				for _, replacement := range s.read(item.Text("path"), item) {
					all = append(all, replacement)
					all = append(all, replacement.Items()...) // A file may hold a list.
				}
			}
		}
	}
	return all
}

// isSecretData reports whether a source may select a Secret's data. An empty kind selects any.
func isSecretData(kind, fieldPath string) bool {
	fieldPath = strings.TrimPrefix(fieldPath, ".")
	isData := strings.HasPrefix(fieldPath, "data") || strings.HasPrefix(fieldPath, "stringData")
	return isData && (kind == "" || kind == model.SecretKind.Kind)
}

// copiedForms lists what a copy of a Secret's value may look like.
func copiedForms(value string, delimiters []string) []string {
	// A generator breaks base64 into lines of this length.
	const lineLength = 70
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	whole := []string{value, strings.Trim(value, `"'`), encoded}
	forms := slices.Clone(whole)
	for line := range slices.Chunk([]byte(encoded), lineLength) {
		forms = append(forms, string(line))
	}
	for _, delimiter := range delimiters {
		for _, text := range whole {
			if delimiter != "" {
				forms = append(forms, strings.Split(text, delimiter)...)
			}
		}
	}
	return forms
}
