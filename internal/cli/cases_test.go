package cli

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/testrepo"
	"github.com/synclint/synclint/rules"
)

func TestCases(t *testing.T) {
	for _, c := range testrepo.Cases(t, casesDir) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			report, status := lintJSON(t, c.Unpack(t).Dir, c.Args()...)
			judge(t, c, report)
			if c.Lines("args") == nil {
				assert.Equal(t, min(report.Summary.Errors, 1), status)
			}
		})
	}
}

func holdsWords(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(text), strings.ToLower(word)) })
}

func isWanted(f lint.Finding, want []string) bool {
	places := strings.Split(want[2], "|")
	return (want[0] == "any" || want[0] == f.Severity.String()) && slices.Contains(strings.Split(want[1], "|"), f.Rule) &&
		(slices.Contains(places, f.File) || slices.Contains(places, fmt.Sprintf("%s:%d", f.File, f.Line))) && holdsWords(f.Message, want[3:])
}

func summarize(findings []lint.Finding) string {
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, "\n%s %s %s:%d %s", f.Severity, f.Rule, f.File, f.Line, f.Message)
	}
	return text.String()
}

func judge(t *testing.T, c testrepo.Case, report lint.Report) {
	t.Helper()
	wants, banned, unwelcome := c.Lines("want"), slices.Concat(c.Lines("never")...), model.Error
	if slices.Contains(c.Header, "clean") {
		unwelcome = model.Warning
	}
	for _, want := range wants {
		found := slices.ContainsFunc(report.Findings, func(f lint.Finding) bool { return isWanted(f, want) })
		assert.True(t, found, "missing: %s\nfound:%s", strings.Join(want, " "), summarize(report.Findings))
	}
	for _, f := range report.Findings {
		wanted := slices.ContainsFunc(wants, func(want []string) bool { return isWanted(f, want) })
		wanted = wanted || slices.Contains(slices.Concat(c.Lines("may")...), f.Rule)
		assert.True(t, wanted || f.Severity < unwelcome && !slices.Contains(banned, f.Rule), "unexpected:%s", summarize([]lint.Finding{f}))
		assert.True(t, f.File != "" && f.Line > 0, "points at no line:%s", summarize([]lint.Finding{f}))
	}
	for _, words := range c.Lines("unverified") {
		assert.True(t, slices.ContainsFunc(report.Unverified, func(u lint.Unverified) bool {
			text, err := json.Marshal(u)
			return err == nil && holdsWords(string(text), words)
		}), "not listed as unverified: %s\nlisted: %v", words, report.Unverified)
	}
	if slices.Contains(c.Header, "verified") {
		assert.Empty(t, report.Unverified)
	}
	text, err := json.Marshal(report)
	require.NoError(t, err)
	for _, word := range slices.Concat(c.Lines("absent")...) {
		assert.NotContains(t, string(text), word)
	}
	summary, err := json.Marshal(report.Summary)
	require.NoError(t, err)
	for _, pair := range slices.Concat(c.Lines("summary")...) {
		key, count, _ := strings.Cut(pair, "=")
		assert.Regexp(t, fmt.Sprintf(`%q:%s\b`, key, count), string(summary))
	}
}

var fencedFile = regexp.MustCompile("(?ms)^```\\w* title=\"([^\"]+)\"\n(.*?)^```$")

// example adds the files in one section of a rule's page.
func example(page, heading string, files testrepo.Files) testrepo.Files {
	_, section, _ := strings.Cut(page, "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, m := range fencedFile.FindAllStringSubmatch(section, -1) {
		if files[m[1]] = m[2]; heading == "Mended" && files["head:"+m[1]] != "" {
			files["head:"+m[1]] = m[2]
		}
	}
	return files
}

func TestRulePagesShowTheirRule(t *testing.T) {
	for _, rule := range rules.All() {
		t.Run(rule.Name, func(t *testing.T) {
			t.Parallel()
			require.True(t, strings.HasPrefix(rule.Doc, "# "+rule.Name+"\n"))
			assert.Contains(t, rule.Doc, "\n## When it stays silent\n")
			findings := func(files testrepo.Files) []lint.Finding {
				c := testrepo.Case{Files: files}
				report, _ := lintJSON(t, c.Unpack(t).Dir, c.Args()...)
				return report.Findings
			}
			isOwn := func(f lint.Finding) bool { return f.Rule == rule.Name }

			files := example(rule.Doc, "Faulty", testrepo.Files{})
			faulty := findings(files)
			assert.True(t, slices.ContainsFunc(faulty, isOwn), "the faulty example gives:%s", summarize(faulty))
			mended := findings(example(rule.Doc, "Mended", files))
			assert.False(t, slices.ContainsFunc(mended, func(f lint.Finding) bool { return isOwn(f) || f.Severity == model.Error }),
				"the mended example gives:%s", summarize(mended))
		})
	}
}
