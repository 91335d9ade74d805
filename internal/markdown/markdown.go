// Package markdown writes untrusted text as GitHub Flavored Markdown that
// mentions nobody, links nowhere and cannot end the construct around it.
//
// Backslash escapes would not do: GitHub finds mentions and references after
// it has removed them. Only code is left alone.
package markdown

import (
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/display"
)

// Code returns s as a code span.
func Code(s string) string {
	s = fenceable(display.Line(s))
	ticks := strings.Repeat("`", longestTickRun(s)+1)
	if s == "" || len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// Block returns text as a fenced code block.
func Block(info, text string) string {
	text = fenceable(text)
	fence := strings.Repeat("`", max(3, longestTickRun(text)+1))
	if text != "" {
		text += "\n"
	}
	return fence + info + "\n" + text + fence
}

// IsVerbatim reports whether a Block shows text just as it is, as a suggestion
// must.
func IsVerbatim(text string) bool { return !display.HasControl(text) && fenceable(text) == text }

// fenceable spells out backticks that no fence could outgrow: cmark-gfm, which
// is GitHub's parser, gives up on a span opened by more than 80.
func fenceable(s string) string {
	const longestRun = 16
	if longestTickRun(s) > longestRun {
		return strings.ReplaceAll(s, "`", `\x60`)
	}
	return s
}

func longestTickRun(s string) int {
	longest := 0
	run := 0
	for _, r := range s {
		if r != '`' {
			run = 0
			continue
		}
		run++
		longest = max(longest, run)
	}
	return longest
}

var (
	// A word ends at a space, unless its author put it in backticks, or it is
	// YAML such as "example.com/key: value" that ends a clause.
	wordPattern = regexp.MustCompile("`[^`]+`[^ ]*|" + `[a-z0-9-]+\.[a-z0-9.-]+/[\w.-]+: [^ ]+(?:[,;] |$)|[^ ]+`)
	backticked  = regexp.MustCompile("^`([^`]+)`$")
	plainWord   = regexp.MustCompile(`^[\pL\pN]+(?:[-'’][\pL\pN]+)*'?$`)
	// GitHub links these although they look like words.
	reference = regexp.MustCompile(`(?i)\b(?:gh-\d+|[0-9a-f]{7,})\b`)
	// A field's name, such as createNamespace.
	lowerCamel = regexp.MustCompile(`^[a-z]+[A-Z]`)
	// What a name follows: a kind.
	introducesName = regexp.MustCompile(`^(?:[A-Z]\w+|namespace)$`)
)

// Prose returns a sentence on one line, with all but its plain words in code
// spans. So is a quoted word, and any of names where it follows a kind, as
// in "Namespace shop".
func Prose(s string, names ...string) string {
	words := wordPattern.FindAllString(display.Line(s), -1)
	previous := ""
	for i, word := range words {
		before, core, after := splitPunctuation(strings.TrimSuffix(word, " "))
		isName := slices.Contains(names, core) && introducesName.MatchString(previous)
		if strings.HasSuffix(before, `"`) && strings.HasPrefix(after, `"`) {
			isName = true
			before = before[:len(before)-1]
			after = after[1:]
		}
		if isName || !plainWord.MatchString(core) || reference.MatchString(core) || lowerCamel.MatchString(core) {
			words[i] = before + Code(backticked.ReplaceAllString(core, "$1")) + after
		}
		previous = word
	}
	return strings.Join(words, " ")
}

// splitPunctuation parts a word from the sentence's punctuation around it.
func splitPunctuation(word string) (before, core, after string) {
	rest := strings.TrimLeft(word, `("`)
	core = strings.TrimRight(rest, `.,;:?)"`)
	if core == "" {
		return "", word, ""
	}
	before = word[:len(word)-len(rest)]
	// In key="value" and f(x), the closing mark belongs to the word.
	for _, pair := range []string{`""`, `()`} {
		if strings.Contains(core, pair[:1]) && strings.HasPrefix(rest[len(core):], pair[1:]) {
			core += pair[1:]
		}
	}
	return before, core, rest[len(core):]
}

// Link returns text, which is Markdown already, as a link. Without a URL it
// returns the text alone.
func Link(text, url string) string {
	if url == "" {
		return text
	}
	return "[" + text + "](" + strings.NewReplacer("(", "%28", ")", "%29", " ", "%20").Replace(url) + ")"
}

// Table returns a table of cells that are Markdown already. A column that is
// empty in every row is left out.
func Table(header []string, rows [][]string) string {
	// A table is split into cells before code spans are looked for. Parsers
	// disagree on `\\|`, so a backslash is kept away from the escape.
	escape := strings.NewReplacer(`\|`, `\ \|`, "|", `\|`)
	all := slices.Concat([][]string{header, slices.Repeat([]string{"---"}, len(header))}, rows)
	lines := make([]string, len(all))
	for column := range header {
		if !slices.ContainsFunc(rows, func(row []string) bool { return row[column] != "" }) {
			continue
		}
		for i, row := range all {
			lines[i] += "| " + escape.Replace(row[column]) + " "
		}
	}
	return strings.Join(lines, "|\n") + "|"
}

// Quote returns text, which is Markdown already, as a block quote.
func Quote(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if line == "\n" {
			b.WriteString(">\n")
		} else {
			b.WriteString("> " + line)
		}
	}
	return b.String()
}

// Details returns body folded away beneath a title, which is plain HTML text.
func Details(title, body string) string {
	return "<details><summary>" + title + "</summary>\n\n" + body + "\n\n</details>"
}
