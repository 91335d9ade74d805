package job

import (
	"bytes"
	"encoding/base64"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
)

// Conceal keeps a value from a Secret out of all output, unless it is a word
// that ordinary manifests spell too. Values files are often kept in Secrets
// whole, and masking words such as "namespace" would hide only the messages.
//
// It also conceals the forms that a value takes on its way: in base64, line by
// line when it is indented, and without line ends when Flux substitutes it.
func (e *Env) Conceal(value string) {
	// minLine leaves out the lines of a file that say nothing alone, such as "[default]".
	const minLine = 12
	if model.IsUnknown(value) || e.isPublicWord(value) {
		return
	}
	e.Secrets.Add(value)
	if len(value) > len("false") {
		e.Secrets.Add(base64.StdEncoding.EncodeToString([]byte(value)))
	}
	if !strings.Contains(value, "\n") {
		return
	}
	e.Secrets.Add(strings.ReplaceAll(value, "\n", ""))
	for line := range strings.Lines(value) {
		text := strings.TrimSpace(line)
		if len(text) >= minLine && !e.isPublicWord(text) {
			e.Secrets.Add(line)
		}
	}
}

// isPublicWord also holds for such a word behind a namespace, which is how
// messages name objects: the image jenkins/jenkins reads like one.
func (e *Env) isPublicWord(value string) bool {
	namespace, name, isQualified := strings.Cut(value, "/")
	if !isQualified {
		name = value
	}
	if !plainWord.MatchString(name) {
		return false
	}
	public := Memo(e, wordsKey{e.Tree}, func() vocabulary { return publicWords(e.Tree) })
	return public.words[name] && (!isQualified || public.namespaces[namespace])
}

// A vocabulary holds words, and those of them that name a namespace.
type vocabulary struct{ words, namespaces map[string]bool }

type wordsKey struct{ tree *tree.Tree }

// plainWord matches a word or a small number, and nothing that looks at all like a password.
var plainWord = regexp.MustCompile(`^(?:[a-z]+(?:-[a-z]+)*|[0-9]{1,5})$`)

func outsideWord(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// publicWords returns the words of the manifests in files that hold no Secret.
func publicWords(t *tree.Tree) vocabulary {
	words := map[string]bool{}
	namespaces := map[string]bool{}
	for _, name := range t.Paths() {
		if ext := path.Ext(name); ext != ".yaml" && ext != ".yml" {
			continue
		}
		data, _ := t.ReadFile(name) // A file that cannot be read makes nothing public.
		if !isManifest(data) || holdsSecret(data) {
			continue
		}
		followsKey := false
		for word := range bytes.FieldsFuncSeq(data, outsideWord) {
			if !words[string(word)] {
				words[string(word)] = true
			}
			if followsKey {
				namespaces[string(word)] = true
			}
			followsKey = string(word) == "namespace" || string(word) == "targetNamespace"
		}
	}
	return vocabulary{words, namespaces}
}

// isManifest rules out what a generator may put into a Secret, such as values or a kubeconfig.
func isManifest(data []byte) bool {
	return !slices.ContainsFunc([]string{"apiVersion:", "kind:", "metadata:"}, func(key string) bool {
		return !bytes.HasPrefix(data, []byte(key)) && !bytes.Contains(data, []byte("\n"+key))
	})
}

// holdsSecret tells a Secret, or its generator, from a reference to one.
func holdsSecret(data []byte) bool {
	has := func(text string) bool { return bytes.Contains(data, []byte(text)) }
	hasData := has("Secret") && secretData.Match(data)
	return hasData || has("secretGenerator") || has("SecretGenerator") || has("stringData")
}

var secretData = regexp.MustCompile(`\bdata["']?\s*:`)
