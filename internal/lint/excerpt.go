package lint

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	secretKind = regexp.MustCompile(`["']?kind["']?\s*:\s*["']?Secret["']?\s*(?:$|[,}#])`)
	secretData = regexp.MustCompile(`(?:^|[\s{,"'])(?:data|stringData)["']?\s*:`)
	// dataPointer matches the path of a JSON patch that may write a Secret's data.
	dataPointer = regexp.MustCompile(`path["']?\s*:\s*["']?/(?:data|stringData)\b`)
	harmlessKey = regexp.MustCompile(`^\s*(?:apiVersion|kind|metadata|type):[^{]*$`)
)

// maySpillSecret reports whether a line may show a Secret's value. The file may
// not parse, so it goes by the text: in a document with a Secret and its data,
// only the lines of a top-level metadata block are safe.
func (s *session) maySpillSecret(file string, lines []string, i int) bool {
	line := lines[i]
	if s.head.rendered.Secrets.In([]byte(line)) || path.Ext(file) == ".env" {
		return true
	}
	doc, index := documentAround(lines, i)
	enclosing := enclosingLines(doc, index)
	anyHolds := func(lines []string, text string) bool {
		return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) })
	}

	isLiteral := strings.Contains(line, "=") || anyHolds(enclosing, "literals")
	if isLiteral && (anyHolds(doc, "secretGenerator") || anyHolds(doc, "SecretGenerator")) {
		return true
	}
	if anyHolds(enclosing, "value") && slices.ContainsFunc(doc, dataPointer.MatchString) {
		return true
	}
	declaresSecret := func(line string) bool { return strings.Contains(line, "Secret") && secretKind.MatchString(line) }
	if !slices.ContainsFunc(doc, declaresSecret) || !slices.ContainsFunc(doc, secretData.MatchString) {
		return false
	}
	topLevel := enclosing[len(enclosing)-1]
	holdsCopy := strings.Contains(line, `ata":`) || strings.Contains(line, "last-applied")
	return !harmlessKey.MatchString(topLevel) || holdsCopy
}

// documentAround returns the lines of the YAML document that holds line i, and
// that line's index among them.
func documentAround(lines []string, i int) (doc []string, index int) {
	isSeparator := func(line string) bool { return strings.HasPrefix(line, "---") }
	from := i
	for from > 0 && !isSeparator(lines[from]) {
		from--
	}
	to := i + 1
	for to < len(lines) && !isSeparator(lines[to]) {
		to++
	}
	return lines[from:to], i - from
}

// enclosingLines returns line i, and then each line above it that is indented less than the last.
func enclosingLines(doc []string, i int) []string {
	indentOf := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	enclosing := []string{doc[i]}
	for _, line := range slices.Backward(doc[:i]) {
		if strings.TrimSpace(line) != "" && indentOf(line) < indentOf(enclosing[len(enclosing)-1]) {
			enclosing = append(enclosing, line)
		}
	}
	return enclosing
}
