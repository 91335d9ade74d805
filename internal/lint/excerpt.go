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
	harmless   = regexp.MustCompile(`^\s*(?:apiVersion|kind|metadata|type):[^{]*$`)
)

// maySpillSecret reports whether a line may show a Secret's value. The file may
// not parse, so it goes by the text: in a document with a Secret and its data,
// only the lines of a top-level metadata block are safe.
func (s *session) maySpillSecret(file string, lines []string, i int) bool {
	if s.head.rendered.Secrets.In([]byte(lines[i])) || path.Ext(file) == ".env" {
		return true
	}
	isSeparator := func(line string) bool { return strings.HasPrefix(line, "---") }
	from, to := i, i
	for from > 0 && !isSeparator(lines[from]) {
		from--
	}
	for to < len(lines) && (to == i || !isSeparator(lines[to])) {
		to++
	}
	doc := lines[from:to]
	if strings.Contains(lines[i], "=") && slices.ContainsFunc(doc, func(line string) bool { return strings.Contains(line, "secretGenerator") }) {
		return true
	}
	if !slices.ContainsFunc(doc, func(line string) bool { return strings.Contains(line, "Secret") && secretKind.MatchString(line) }) ||
		!slices.ContainsFunc(doc, secretData.MatchString) {
		return false
	}
	top := i
	for top > from && (strings.TrimSpace(lines[top]) == "" || lines[top][0] == ' ' || lines[top][0] == '\t') {
		top--
	}
	return !harmless.MatchString(lines[top]) || strings.Contains(lines[i], "ata\":") || strings.Contains(lines[i], "last-applied")
}
