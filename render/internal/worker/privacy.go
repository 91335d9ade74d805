package worker

import (
	"bytes"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
)

// A privacy says how a result may be kept. A greater one is stricter.
type privacy uint8

const (
	// public is for a render that neither read nor made a Secret with plain values.
	public privacy = iota
	// private results are kept under the repository's key.
	private
	// memoryOnly results never reach the disk.
	memoryOnly
)

// privacyOf judges a result by its task and its output. What the task read is
// judged as it is read.
func privacyOf(task Task, r *Result) privacy {
	if task.Sensitive || r.interrupted {
		return memoryOnly
	}
	// An error may quote anything.
	if r.Problem != nil || task.Private || holdsSecret(task.Body) {
		return private
	}
	for _, doc := range r.Docs {
		if holdsSecret(doc.Data) {
			return private
		}
	}
	return public
}

// holdsSecret reports whether YAML or JSON may hold the plain value of a Secret.
// An empty Secret, an encrypted one and a reference to one hold none.
func holdsSecret(text []byte) bool {
	if yamldoc.IsUTF16(text) {
		text, _ = yamldoc.Text(text) // What cannot be decoded is not rendered either.
	}
	if !mentionsSecret(text) {
		return false
	}
	docs, err := yamldoc.Parse(text)
	if err != nil {
		return true
	}
	for _, doc := range docs {
		for n := range yamldoc.Walk(doc) {
			isEmbedded := n.Kind == yaml.ScalarNode && mentionsSecret([]byte(n.Value))
			if isEmbedded || hasPlainData(n) {
				return true
			}
		}
	}
	return false
}

var (
	secretKind = regexp.MustCompile(`^kind\\*["']?\s*:\s*\\*["']?Secret(?:List)?\b`)
	dataKey    = regexp.MustCompile(`(?:\bdata|stringData)\\*["']?\s*:`)
)

// mentionsSecret is a quick test for a Secret with data, also within a string,
// or for Kustomize's generator of Secrets.
func mentionsSecret(text []byte) bool {
	const longestMatch = 200
	if bytes.Contains(text, []byte("secretGenerator")) || bytes.Contains(text, []byte("SecretGenerator")) {
		return true
	}
	for rest := text; ; rest = rest[1:] {
		i := bytes.Index(rest, []byte("kind"))
		if i < 0 {
			return false
		}
		rest = rest[i:]
		if secretKind.Match(rest[:min(len(rest), longestMatch)]) {
			return dataKey.Match(text)
		}
	}
}

// hasPlainData reports whether a node is a Secret with a value that is neither
// empty, encrypted nor unknown.
func hasPlainData(n *yaml.Node) bool {
	if n.Kind != yaml.MappingNode || yamldoc.Scalar(n, "kind") != model.SecretKind.Kind {
		return false
	}
	for _, field := range []string{"data", "stringData"} {
		entries := yamldoc.Get(n, field)
		if entries == nil {
			continue
		}
		if entries.Kind != yaml.MappingNode && isPlain(entries) {
			return true
		}
		for i := 1; i < len(entries.Content); i += 2 {
			if isPlain(yamldoc.Deref(entries.Content[i])) {
				return true
			}
		}
	}
	return false
}

func isPlain(value *yaml.Node) bool {
	if value.Kind != yaml.ScalarNode {
		return true
	}
	return value.Value != "" && value.Tag != "!!null" && !model.IsWhollyUnknown(value.Value)
}
