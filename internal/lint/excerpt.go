package lint

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

var (
	secretKind = regexp.MustCompile(`["']?kind["']?\s*:\s*["']?Secret["']?\s*(?:$|[,}#])`)
	secretData = regexp.MustCompile(`(?:^|[\s{,"'])(?:data|stringData)["']?\s*:`)
	// dataPointer matches the path of a JSON patch that may write a Secret's data.
	dataPointer = regexp.MustCompile(`path["']?\s*:\s*["']?/(?:data|stringData)\b`)
	harmlessKey = regexp.MustCompile(`^\s*(?:apiVersion|kind|metadata|type):[^{]*$`)
)

// maySpillSecret reports whether the i-th line of a file may show a Secret's value.
func (s *session) maySpillSecret(file model.Position, i int) bool {
	lines := s.lines[file]
	if s.head.rendered.Secrets.In([]byte(lines[i])) || path.Ext(file.File) == ".env" {
		return true
	}
	if s.secretLines == nil {
		s.secretLines = map[model.Position][]bool{}
	}
	if s.secretLines[file] == nil {
		s.secretLines[file] = markSecretLines(lines)
	}
	return s.secretLines[file][i]
}

// markSecretLines tells for each line of a file whether it may hold a Secret's value.
func markSecretLines(lines []string) []bool {
	var marks []bool
	start := 0
	for i, line := range lines {
		if strings.HasPrefix(line, "---") {
			marks = append(marks, markInDocument(lines[start:i])...)
			start = i
		}
	}
	return append(marks, markInDocument(lines[start:])...)
}

// markInDocument goes by the text, as the document may not parse. In one with a
// Secret and its data, only the lines of a top-level metadata block are safe.
func markInDocument(doc []string) []bool {
	declaresSecret := func(line string) bool { return strings.Contains(line, "Secret") && secretKind.MatchString(line) }
	isSecret := slices.ContainsFunc(doc, declaresSecret) && slices.ContainsFunc(doc, secretData.MatchString)
	isGenerator := anyHolds(doc, "secretGenerator") || anyHolds(doc, "SecretGenerator")
	isPatch := anyHolds(doc, "path") && slices.ContainsFunc(doc, dataPointer.MatchString)

	marks := make([]bool, len(doc))
	// enclosing holds a line, preceded by the lines of the keys that it lies beneath.
	var enclosing []string
	for i, line := range doc {
		if strings.TrimSpace(strings.TrimPrefix(line, "---")) == "" {
			continue
		}
		for len(enclosing) > 0 && indentOf(enclosing[len(enclosing)-1]) >= indentOf(line) {
			enclosing = enclosing[:len(enclosing)-1]
		}
		enclosing = append(enclosing, line)

		isLiteral := isGenerator && (strings.Contains(line, "=") || anyHolds(enclosing, "literals"))
		isPatchedIn := isPatch && anyHolds(enclosing, "value")
		holdsCopy := strings.Contains(line, `ata":`) || strings.Contains(line, "last-applied")
		isData := isSecret && (holdsCopy || !harmlessKey.MatchString(enclosing[0]))
		marks[i] = isLiteral || isPatchedIn || isData
	}
	return marks
}

func anyHolds(lines []string, text string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) })
}

// indentOf counts the dash of a list's item too, since that may stand level with its key.
func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t-")) }
