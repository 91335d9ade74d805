package render

import (
	"strings"
	"unicode"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/discover"
	"github.com/synclint/synclint/render/internal/manifest"
)

// A mention is the first line of a tool's file that holds some word.
type mention struct {
	tool model.Tool
	file string
	line int
}

func (b *besideReader) Mentions(name string) []model.Mention {
	var mentions []model.Mention
	for _, m := range b.mentions()[name] {
		at := b.env.Files.Line(b.env.Tree.Entry(m.file), m.line)
		mentions = append(mentions, model.Mention{Tool: m.tool, File: b.prefix() + m.file, At: at})
	}
	return mentions
}

func (b *besideReader) indexMentions() map[string][]mention {
	mentions := map[string][]mention{}
	for _, file := range b.env.Tree.Paths() {
		tool := b.toolOf(file)
		if tool == "" {
			continue
		}
		number := 0
		for line := range strings.Lines(string(b.text(file))) {
			number++
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
				continue
			}
			for word := range strings.FieldsFuncSeq(line, separatesNames) {
				word = strings.Trim(word, ".-") // as in ${NAME:-default}
				earlier := mentions[word]
				if len(earlier) == 0 || earlier[len(earlier)-1].file != file {
					mentions[word] = append(earlier, mention{tool, file, number})
				}
			}
		}
	}
	return mentions
}

// separatesNames reports whether a character cannot be part of an object's name.
func separatesNames(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-._", r)
}

// toolOf returns the tool that reads a file, or "".
func (b *besideReader) toolOf(file string) model.Tool {
	if tool := discover.ToolOf(file); tool != "" {
		return tool
	}
	if manifest.IsYAML(file) && len(b.readers()[file]) == 0 && discover.CallsAnsibleModule(b.text(file)) {
		return model.Script
	}
	return ""
}
