package report

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
)

// updating returns a report with one update for each of some new values.
func updating(values ...string) *lint.Report {
	r := emptyReport()
	r.Compared = true
	for i, value := range values {
		after, _ := json.Marshal(map[string]map[string]string{"data": {"text": value}})
		r.Changes = append(r.Changes, lint.Change{
			Action: lint.Update, Object: lint.Object{Kind: "ConfigMap", Namespace: "shop", Name: fmt.Sprint("page-", i)},
			Clusters: []string{"prod"}, Via: "Application shop", Diff: diffOf(`{"data":{"text":"old"}}`, string(after)),
		})
	}
	return r
}

func TestNoLineStartsWithAWorkflowCommand(t *testing.T) {
	command := regexp.MustCompile(`(?m)^\s*::|##\[`)
	for padding := range textWidth {
		text := strings.Repeat("x ", padding/2) + strings.Repeat("y", padding%2) + " ::stop-commands::z ##[error]"
		r := updating("first\n::add-mask::z\n" + text)
		f := pruneRisk(0)
		f.Help = text
		f.Snippet = "::warning::z"
		r.Findings = []lint.Finding{f}
		r.Notices = []string{text}
		for _, format := range []Format{Text, Markdown, JSON, SARIF, JUnit, Line} {
			assert.NotRegexp(t, command, written(t, format, r, Options{}), format)
		}
		for _, format := range DiffFormats {
			assert.NotRegexp(t, command, writtenDiff(t, format, r), format)
		}
	}
}

func TestJSONKeepsTextThatLooksLikeACommand(t *testing.T) {
	r := emptyReport()
	r.Notices = []string{"##[error]"}
	var read lint.Report
	require.NoError(t, json.Unmarshal([]byte(written(t, JSON, r, Options{})), &read))
	assert.Equal(t, r.Notices, read.Notices)
}

func TestTheDiffKeepsToEightyColumns(t *testing.T) {
	text := writtenDiff(t, Text, updating(strings.Repeat("商店", 30), strings.Repeat("a/b", 60)))
	for line := range strings.Lines(text) {
		assert.LessOrEqual(t, display.Width(strings.TrimSuffix(line, "\n")), textWidth, line)
	}
	assert.Equal(t, 60, strings.Count(text, "商")+strings.Count(text, "店"), "breaking a line loses nothing")
}

func TestTheSummaryCutsItsDiffToFit(t *testing.T) {
	r := updating(strings.Repeat("a line of text\n", 5000), "short")
	whole := Summary{Report: r}.Markdown(1 << 20)
	assert.Contains(t, whole, "The whole diff")
	assert.Equal(t, 5000, strings.Count(whole, "+   a line of text"))

	for _, limit := range []int{CommentLimit, 4000, 1500} {
		page := Summary{Report: r}.Markdown(limit)
		assert.LessOrEqual(t, len(page), limit)
		assert.Contains(t, page, "cut to fit")
		assert.Contains(t, page, "+   short", "a long diff crowds out no other")
	}

	hidden := Summary{Report: r, HideDiff: true}.Markdown(CommentLimit)
	assert.NotContains(t, hidden, "<details>")
	assert.Contains(t, hidden, "0 deleted, 2 updated, 0 created")
}

func TestManyFindingsSayTheirSentenceOnce(t *testing.T) {
	r := emptyReport()
	for i := range 6 {
		r.Findings = append(r.Findings, pruneRisk(i))
	}
	r.Findings[5].Message = "Namespace team-5 is in another plight"
	for _, format := range []Format{Text, Markdown} {
		text := written(t, format, r, Options{})
		assert.Equal(t, 1, strings.Count(text, "if its manifest is moved"), format)
		assert.Contains(t, text, "teams/team-4.yaml:4", format)
		assert.Contains(t, text, "another plight", format)
	}
}

func TestNewUnverifiedEntriesAreListedInFull(t *testing.T) {
	r := emptyReport()
	r.Compared = true
	for i := range 40 {
		r.Unverified = append(r.Unverified, lint.Unverified{Reason: fmt.Sprintf("entry %d ends", i), Remedy: "fetch", New: i < 9})
	}
	for _, format := range []Format{Text, Markdown} {
		text := written(t, format, r, Options{})
		assert.Contains(t, text, "entry 8 ends", format)
		assert.NotContains(t, text, "entry 9 ends", format)
		assert.Contains(t, text, "31 ", format)
	}
}

// The pattern is that of the $gcc problem matcher of Visual Studio Code.
func TestEditorsReadTheLineFormat(t *testing.T) {
	matcher := regexp.MustCompile(`(?m)^(.*?):(\d+):(\d*):?\s+(?:fatal\s+)?(warning|error):\s+(.*)$`)
	r := sampleReport()
	matches := matcher.FindAllStringSubmatch(written(t, Line, r, Options{}), -1)
	require.Len(t, matches, r.Summary.Errors+r.Summary.Warnings+len(r.Weakened))
	f := r.Findings[0]
	assert.Equal(t, []string{f.File, "14", "23", model.Error.String(), f.Message + " [" + f.Rule + "]"}, matches[0][1:])
}
