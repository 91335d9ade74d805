// Package display prepares text from a repository, which is not to be
// trusted, for people to read.
package display

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Line returns s as one line that can neither drive a terminal nor reorder
// the text around it. Line breaks and tabs become spaces, and other control
// characters are spelled as Go escapes.
func Line(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '\n' || r == '\t':
			b.WriteByte(' ')
		case isControl(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Lines splits s at its line breaks and applies Line to each part.
func Lines(s string) []string {
	lines := strings.Split(strings.TrimRight(s, "\r\n"), "\n")
	for i, line := range lines {
		lines[i] = Line(strings.TrimSuffix(line, "\r"))
	}
	return lines
}

// HasControl reports whether s holds a control character other than a line
// feed or a tab.
func HasControl(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return r != '\n' && r != '\t' && isControl(r) })
}

func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Width returns the number of terminal cells that s takes.
func Width(s string) int {
	cells := 0
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}

// Ellipsis stands for text that was left out.
const Ellipsis = "…"

// Clip shortens s to at most limit bytes, between two characters.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := max(limit-len(Ellipsis), 0)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + Ellipsis
}

// Wrap breaks s at spaces into lines of at most limit cells. A longer word
// stays whole, so that paths and URLs can be copied.
func Wrap(s string, limit int) []string {
	var lines []string
	line := ""
	cells := 0
	for _, word := range strings.Fields(s) {
		switch w := Width(word); {
		case line == "":
			line = word
			cells = w
		case cells+1+w <= limit:
			line = line + " " + word
			cells = cells + 1 + w
		default:
			lines = append(lines, line)
			line = word
			cells = w
		}
	}
	return append(lines, line)
}

// Count returns "1 error" or "2 errors".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
