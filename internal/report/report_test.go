package report

import (
	"bytes"
	"encoding/xml"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func sampleOptions() Options {
	return Options{Version: "1.2.3", Rules: []*analyzer.Rule{
		{Name: "namespace-metadata", Doc: "# namespace-metadata\n\nA namespace lacks a label.\n\n## What breaks\n\nIts pods get\nno sidecar.\n"},
		{Name: "render-error", Doc: "# render-error\n\nA source fails.\n"},
	}}
}

func written(t *testing.T, format Format, r *lint.Report, opts Options) string {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, Write(&out, format, r, opts))
	return out.String()
}

func writtenDiff(t *testing.T, format Format, r *lint.Report) string {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, WriteDiff(&out, format, r, Options{}))
	return out.String()
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got)
}

func TestGolden(t *testing.T) {
	for _, format := range Formats {
		t.Run(string(format), func(t *testing.T) {
			golden(t, string(format), written(t, format, sampleReport(), sampleOptions()))
		})
	}
	for _, format := range DiffFormats {
		t.Run("diff "+string(format), func(t *testing.T) {
			golden(t, "diff-"+string(format), writtenDiff(t, format, sampleReport()))
		})
	}
	t.Run("comment", func(t *testing.T) {
		findings := sampleReport().Findings
		link := func(at lint.Location) string { return "https://github.example/" + at.File }
		golden(t, "comment", Comment{Finding: findings[0], Link: link, Elsewhere: true}.Markdown()+"\n\n---\n\n"+
			Comment{Finding: findings[1], Link: link, Suggest: true}.Markdown()+"\n")
	})
}

func TestUnknownFormat(t *testing.T) {
	assert.ErrorContains(t, Write(&bytes.Buffer{}, "yaml", emptyReport(), Options{}), `unknown format "yaml"`)
}

func TestCleanTextStillCountsUnverified(t *testing.T) {
	assert.Equal(t, "0 errors, 0 warnings, 0 unverified (0 objects in 0 clusters)\n", written(t, Text, emptyReport(), Options{}))
}

func TestColorAddsNothingElse(t *testing.T) {
	colored := written(t, Text, sampleReport(), Options{Color: true})
	assert.Contains(t, colored, "\x1b[1;31merror[impersonation-rbac]")
	assert.Equal(t, written(t, Text, sampleReport(), Options{}), regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(colored, ""))
}

func TestTextFoldsWarningsButListsEveryError(t *testing.T) {
	r := emptyReport()
	for i := range 40 {
		r.Findings = append(r.Findings, pruneRisk(i))
	}
	assert.Contains(t, written(t, Text, r, Options{}), "and 29 more, which --format json lists")
	for i := range r.Findings {
		r.Findings[i].Severity = model.Error
	}
	assert.Contains(t, written(t, Text, r, Options{}), "teams/team-39.yaml:4")
}

func TestUnderline(t *testing.T) {
	for name, c := range map[string]struct {
		at          lint.Location
		text, marks string
	}{
		"tab":          {at("f", 1, 5, 6, "\ta: b"), "    a: b", "       ^"},
		"wide":         {at("f", 1, 5, 7, "商店: 東京"), "商店: 東京", "      ^^^^"},
		"control":      {at("f", 1, 4, 5, "\x1b: b"), `\x1b: b`, "      ^"},
		"no column":    {at("f", 1, 0, 0, "  a: b\r"), "  a: b", "  ^^^^"},
		"past the end": {at("f", 1, 9, 12, "a:"), "a:", "  ^"},
	} {
		text, offset, length := underline(c.at, 24)
		assert.Equal(t, c.text, text, name)
		assert.Equal(t, c.marks, strings.Repeat(" ", offset)+strings.Repeat("^", length), name)
	}
}

func TestLongLinesKeepTheirSpanInView(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		filler := rapid.StringOfN(rapid.RuneFrom([]rune("a \t商")), 0, 150, -1)
		before := filler.Draw(t, "before")
		inside := "X" + filler.Draw(t, "inside") + "Y"
		column := len([]rune(before)) + 1
		text, offset, length := underline(at("f", 1, column, column+len([]rune(inside)), before+inside+filler.Draw(t, "after")), 75)

		lead, _, found := strings.Cut(text, "X")
		require.True(t, found)
		assert.Equal(t, display.Width(lead), offset)
		assert.LessOrEqual(t, offset+length, display.Width(text))
		assert.LessOrEqual(t, display.Width(text), 75)
	})
}

const hostile = "\x1b[2J\r\n::add-mask::x\n@admins </details> ``` | [a](http://example.com) \u202e"

func hostileReport() *lint.Report {
	r := sampleReport()
	f := &r.Findings[0]
	for _, field := range []*string{
		&f.Message, &f.File, &f.Excerpt, &f.Label, &f.Why, &f.Via, &f.Help, &f.Object.Name, &f.Related[0].Message,
		&r.Unverified[0].Reason, &r.Unverified[0].Remedy, &r.Unverified[0].File, &r.Notices[0], &r.Weakened[0].Message,
		&r.Namespaces[0].Name, &r.Namespaces[0].Gained[0], &r.Fixed[0].Message,
		&r.Changes[0].Object.Name, &r.Changes[0].Reason, &r.Changes[6].Via, &r.UnknownChanges[0].Reason,
	} {
		*field += hostile
	}
	return r
}

func TestRepositoryTextIsDisarmed(t *testing.T) {
	for _, format := range []Format{Text, GitHub, Markdown, JUnit, SARIF, Line} {
		assert.False(t, display.HasControl(written(t, format, hostileReport(), Options{})), format)
	}

	commands := strings.Split(strings.TrimSpace(Annotations(hostileReport(), 10)), "\n")
	for _, command := range commands {
		assert.Regexp(t, `^::(error|warning|notice) [^:]+::`, command)
	}

	spans := regexp.MustCompile("(?s:\n````diff\n.*?\n````\n)|```` .*? ````|`` .*? ``|`[^`\n]*`")
	for _, page := range []string{written(t, Markdown, hostileReport(), Options{}), Comment{Finding: hostileReport().Findings[0]}.Markdown()} {
		outside := spans.ReplaceAllString(page, "")
		assert.NotContains(t, outside, "@admins")
		assert.NotContains(t, outside, "example.com")
		assert.Equal(t, strings.Count(outside, "<details>"), strings.Count(outside, "</details>"))
	}

	assert.NoError(t, xml.Unmarshal([]byte(written(t, JUnit, hostileReport(), Options{})), &junitSuites{}))
}

func TestSARIFIsValid(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile("testdata/sarif-schema-2.1.0.json")
	require.NoError(t, err)
	for _, r := range []*lint.Report{emptyReport(), sampleReport(), hostileReport()} {
		log, err := jsonschema.UnmarshalJSON(strings.NewReader(written(t, SARIF, r, sampleOptions())))
		require.NoError(t, err)
		assert.NoError(t, schema.Validate(log))
	}
}

func TestSARIFGivesCodeScanningTheFingerprint(t *testing.T) {
	r := sampleReport()
	first := newSARIF(r, sampleOptions()).Runs[0].Results[0]
	assert.Equal(t, GravestFirst(r.Findings)[0].Fingerprint, first.Fingerprints["primaryLocationLineHash"])
}

func TestMarkdownAlwaysFits(t *testing.T) {
	r := emptyReport()
	long := strings.Repeat("` ", 1000)
	for i := range 100 {
		f := pruneRisk(i)
		f.Message = long
		f.Help = long
		f.Why = long
		f.Via = long
		f.File = long
		f.Snippet = strings.Repeat("`", 100_000)
		f.Related = []lint.Related{{Location: f.Location, Message: long}}
		r.Findings = append(r.Findings, f)
		r.Fixed = append(r.Fixed, f)
		r.Unverified = append(r.Unverified, lint.Unverified{Reason: long, Remedy: f.Object.Name + long})
		r.Namespaces = append(r.Namespaces, lint.NamespaceChange{Name: long, Deleted: i == 99})
	}
	page := written(t, Markdown, r, Options{})
	assert.LessOrEqual(t, len(page), CommentLimit)
	assert.Contains(t, page, "100 warnings")
	assert.Contains(t, page, "**deleted**")

	f := r.Findings[0]
	for range 20 {
		f.Related = append(f.Related, f.Related[0])
	}
	assert.Less(t, len(Comment{Finding: f, Elsewhere: true}.Markdown()), CommentLimit)
}
