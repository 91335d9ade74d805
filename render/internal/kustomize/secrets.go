package kustomize

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/kustomize/fast"
)

// withheld stands for an error of Kustomize's that may quote a Secret.
const withheld = "Kustomize cannot build the kustomization, and its error is not shown as it may quote a Secret"

// byteList matches bytes as Go prints them, which no comparison of texts would recognise.
var byteList = regexp.MustCompile(`\[\d+ \d+`)

// safeToShow returns an error of Kustomize's, or withheld if it shares text with
// a Secret of the build.
func (p *plan) safeToShow(message string) string {
	values := p.secretValues()
	if len(values) > 0 && byteList.MatchString(message) {
		return withheld
	}
	if slices.ContainsFunc(values, func(value string) bool { return sharesText(message, value) }) {
		return withheld
	}
	return message
}

// sharesText reports whether a message holds a short value, or some part of a
// longer one: libraries cut and escape what they quote.
func sharesText(message, value string) bool {
	const part = 5
	if len(value) <= part {
		return len(value) > 2 && strings.Contains(message, value)
	}
	for i := 0; i+part <= len(message); i++ {
		if strings.Contains(value, message[i:i+part]) {
			return true
		}
	}
	return false
}

// secretValues lists what the build puts into Secrets: the inputs of generators,
// the data of objects, and what patches write there.
func (p *plan) secretValues() []string {
	var values []string
	for _, n := range p.nodes {
		for _, g := range n.file.SecretGenerator {
			for _, literal := range g.LiteralSources {
				values = append(values, afterKey(literal))
			}
			for _, name := range g.EnvSources {
				data, _ := n.tree.ReadFile(n.join(name).name) // What cannot be read is not quoted.
				for _, line := range yamldoc.Lines(data) {
					values = append(values, afterKey(line))
				}
			}
			for _, source := range g.FileSources {
				_, name := splitFileSource(source)
				data, _ := n.tree.ReadFile(n.join(name).name)
				values = append(values, strings.TrimSpace(string(data)))
			}
		}
		for _, f := range n.files {
			for _, doc := range p.job.Files.Parse(f.file).Docs {
				values = append(values, valuesOfSecretsIn(doc)...)
			}
		}
	}
	for patch := range newInquiry(p).patches {
		content := patch.doc.Content()
		if content == nil {
			continue
		}
		values = append(values, valuesOfSecretsIn(content)...)
		if patch.target == nil || !fast.Matches(patch.target.Kind, "Secret") {
			continue
		}
		for _, op := range yamldoc.Items(content) {
			field, _, _ := strings.Cut(strings.TrimPrefix(yamldoc.Scalar(op, "path"), "/"), "/")
			if field == "data" || field == "stringData" {
				values = append(values, scalarsIn(yamldoc.Get(op, "value"))...)
			}
		}
	}
	return values
}

// afterKey returns the value of KEY=VALUE, or all of a text of another form.
func afterKey(text string) string {
	if key, value, ok := strings.Cut(text, "="); ok && key != "" && strings.Trim(value, "=") != "" {
		return value
	}
	return text
}

// valuesOfSecretsIn returns the values of the Secrets at any depth in a document.
func valuesOfSecretsIn(doc *yaml.Node) []string {
	var values []string
	for n := range yamldoc.Walk(doc) {
		if n.Kind == yaml.MappingNode && strings.HasPrefix(yamldoc.Scalar(n, "kind"), "Secret") {
			for _, field := range []string{"data", "stringData", "literals"} {
				values = append(values, scalarsIn(yamldoc.Get(n, field))...)
			}
		}
	}
	return values
}

// scalarsIn returns the values beneath a node, both as they are and decoded.
func scalarsIn(n *yaml.Node) []string {
	n = yamldoc.Deref(n)
	if n == nil {
		return nil
	}
	values := []string{n.Value}
	if plain, err := base64.StdEncoding.DecodeString(n.Value); err == nil {
		values = append(values, string(plain))
	}
	for i, child := range n.Content {
		if isKey := n.Kind == yaml.MappingNode && i%2 == 0; !isKey {
			values = append(values, scalarsIn(child)...)
		}
	}
	return values
}
