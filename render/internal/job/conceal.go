package job

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"unicode"

	"github.com/synclint/synclint/internal/tree"
)

// Conceal keeps a value from a Secret out of all output, unless it is a word
// that ordinary manifests spell too. Values files are often kept in Secrets
// whole, and masking words such as "namespace" would hide only the messages.
func (e *Env) Conceal(value string) {
	if !plainWord.MatchString(value) || !Memo(e, wordsKey{e.Tree}, func() map[string]bool { return publicWords(e.Tree) })[value] {
		e.Secrets.Add(value)
	}
}

type wordsKey struct{ tree *tree.Tree }

// plainWord leaves out what looks at all like a password.
var plainWord = regexp.MustCompile(`^[a-z]+(?:-[a-z]+)*$`)

func outsideWord(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// publicWords returns the words of the manifests in files that hold no Secret.
func publicWords(t *tree.Tree) map[string]bool {
	words := map[string]bool{}
	for _, name := range t.Paths() {
		if ext := path.Ext(name); ext != ".yaml" && ext != ".yml" {
			continue
		}
		data, _ := t.ReadFile(name) // A file that cannot be read makes nothing public.
		if !isManifest(data) || holdsSecret(data) {
			continue
		}
		for word := range bytes.FieldsFuncSeq(data, outsideWord) {
			if !words[string(word)] {
				words[string(word)] = true
			}
		}
	}
	return words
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
	return has("secretGenerator") || has("SecretGenerator") || has("stringData") || has("Secret") && secretData.Match(data)
}

var secretData = regexp.MustCompile(`\bdata["']?\s*:`)
