package report

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
)

// More findings of one kind than foldAbove are shown as one and a list.
const foldAbove = 3

// A kind is what findings share when one explanation serves for them all.
type kind struct {
	rule      string
	severity  model.Severity
	why, help string
}

func kindOf(f lint.Finding) kind {
	names := []string{f.Object.Name, f.Object.Namespace}
	return kind{f.Rule, f.Severity, withoutNames(f.Why, names), withoutNames(f.Help, names)}
}

// sentenceOf is the same for two findings whose messages differ only in the names
// of their objects, deliveries and clusters.
func sentenceOf(f lint.Finding) string {
	names := slices.Concat([]string{f.Object.Kind, f.Object.Name, f.Object.Namespace}, f.Clusters, words(f.Via))
	return withoutNames(f.Message, names)
}

// withoutNames serves to compare texts. Its result is never shown.
func withoutNames(text string, names []string) string {
	drop := words(strings.Join(names, " "))
	kept := slices.DeleteFunc(words(text), func(word string) bool { return slices.Contains(drop, word) })
	return strings.Join(kept, " ")
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(` /"',:;()`, r) })
}

// likewise names what sets a finding apart from another whose sentence it shares.
func likewise(f, first lint.Finding) string {
	text := objectName(f.Object)
	if !slices.Equal(f.Clusters, first.Clusters) {
		shown, rest := firstOf(f.Clusters, namesPerBlock)
		text += " in " + strings.Join(shown, ", ")
		if rest > 0 {
			text += " and others"
		}
	}
	return text
}
