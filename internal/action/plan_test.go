package action

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/github"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
)

func sampleDiff() diff {
	return newDiff([]github.File{
		{Path: "app.yaml", PreviousPath: "was.yaml", Hunks: github.ParsePatch(
			"@@ -4,4 +4,3 @@\n labels:\n-  team: geo\n   tier: web\n spec:\n@@ -30,2 +29,2 @@\n-namespace: maps\n+namespace: shop\n end")},
		{Path: "one.yaml", Hunks: github.ParsePatch("@@ -8 +8 @@\n-version: 1\n+version: 2")},
		{Path: "many.yaml", Hunks: github.ParsePatch("@@ -0,0 +1,3 @@\n+x\n+y\n+z")},
		{Path: "shop/gone.yaml", Removed: true, Hunks: github.ParsePatch("@@ -1,2 +0,0 @@\n-x\n-kind: ConfigMap")},
		{Path: "large.yaml", TooLarge: true},
	})
}

func head(file string, line int) lint.Location {
	return lint.Location{File: file, Line: line, Revision: lint.Head}
}

func TestPlace(t *testing.T) {
	away := head("unchanged.yaml", 3)
	related := func(at lint.Location) []lint.Related { return []lint.Related{{Location: at}} }
	for name, c := range map[string]struct {
		finding lint.Finding
		want    string
	}{
		"the fix's lines":       {lint.Finding{Location: head("app.yaml", 4), Fix: &lint.Fix{File: "app.yaml", StartLine: 5, EndLine: 6}}, "{app.yaml RIGHT 5 6}"},
		"a fix beyond the hunk": {lint.Finding{Location: head("app.yaml", 4), Fix: &lint.Fix{File: "app.yaml", StartLine: 6, EndLine: 29}}, "{app.yaml RIGHT 4 4}"},
		"a deleted line, moved": {lint.Finding{Location: lint.Location{File: "was.yaml", Line: 30, Revision: lint.Base, Excerpt: "  team: geo"}}, "{app.yaml LEFT 5 5}"},
		"a related change":      {lint.Finding{Location: away, Related: related(head("many.yaml", 2))}, "{many.yaml RIGHT 2 2}"},
		"a likely cause":        {lint.Finding{Location: away, Terms: []string{"shop"}, Inputs: []string{"one.yaml", "app.yaml"}}, "{app.yaml RIGHT 29 29}"},
		"a likely deletion":     {lint.Finding{Location: head("app.yaml", 90), Terms: []string{"label team"}}, "{app.yaml LEFT 5 5}"},
		"the only change":       {lint.Finding{Location: away, Inputs: []string{"one.yaml"}}, "{one.yaml RIGHT 8 8}"},
		"a changed input":       {lint.Finding{Location: away, Inputs: []string{"many.yaml"}}, "{many.yaml  0 0}"},
		"a deleted neighbour":   {lint.Finding{Location: away, Terms: []string{"ConfigMap"}, Inputs: []string{"shop/kept.yaml"}}, "{shop/gone.yaml LEFT 2 2}"},
		"a withheld patch":      {lint.Finding{Location: head("large.yaml", 1)}, ""},
		"nothing changed":       {lint.Finding{Location: away, Related: related(away)}, ""},
	} {
		got := ""
		if anchor, ok := sampleDiff().place(c.finding); ok {
			got = fmt.Sprint(anchor)
		}
		assert.Equal(t, c.want, got, name)
	}
}

// planAfter plans for r on a pull request that has what earlier posted.
func planAfter(earlier plan, r lint.Report) plan {
	var comments []github.Comment
	for _, d := range earlier.onLines {
		comments = append(comments, d.Comment)
	}
	return planner{report: &r, diff: sampleDiff(), threads: threadsOf(comments, hash("")), scope: hash("")}.plan()
}

func finding(severity model.Severity, fingerprints ...string) lint.Finding {
	return lint.Finding{Severity: severity, Message: "text", Location: head("one.yaml", 8), Fingerprint: fingerprints[0], Fingerprints: fingerprints}
}

func TestSharedFindingKeepsItsThread(t *testing.T) {
	first := planAfter(plan{}, lint.Report{Findings: []lint.Finding{finding(model.Error, "a", "b")}})
	next := planAfter(first, lint.Report{Findings: []lint.Finding{finding(model.Error, "b")}})
	assert.Empty(t, next.onLines)
	assert.Empty(t, next.mended)
}

func TestFindingThatReachedTheBaseIsNotFixed(t *testing.T) {
	findings := []lint.Finding{finding(model.Error, "a")}
	first := planAfter(plan{}, lint.Report{Findings: findings})
	assert.Empty(t, planAfter(first, lint.Report{Old: findings}).edits)
	assert.Equal(t, []string{"text"}, planAfter(first, lint.Report{}).mended)
}

func TestSilencedFindingIsNotFixed(t *testing.T) {
	threads := []*thread{{marker: marker{kind: openMarker, ids: []string{hash("a")}}}}
	assert.Len(t, planner{report: &lint.Report{}, threads: threads}.plan().edits, 1)
	assert.Empty(t, planner{report: &lint.Report{Silenced: []string{"a"}}, threads: threads}.plan().edits)
}

func TestErrorIsNotCrowdedOutByWarnings(t *testing.T) {
	var findings []lint.Finding
	for i := range 9 {
		findings = append(findings, finding(model.Warning, fmt.Sprint(i)))
	}
	first := planAfter(plan{}, lint.Report{Findings: findings})
	assert.Len(t, first.onLines, mostPerAnchor)

	next := planAfter(first, lint.Report{Findings: append(findings, finding(model.Error, "new"))})
	require.Len(t, next.onLines, 1)
	assert.Equal(t, "new", next.onLines[0].finding.Fingerprint)
	assert.Empty(t, next.edits)
}

// Comments that are on GitHub already must stay readable.
func TestMarkerFormat(t *testing.T) {
	const stored = "<!-- synclint:v1 finding scope=e3b0c44298fc1c14 digest=01 ids=ca978112ca1bbdca,02 -->\n\ntext"
	want := marker{kind: openMarker, scope: hash(""), digest: "01", ids: []string{hash("a"), "02"}}
	got, text := parseMarker(stored)
	assert.Equal(t, want, got)
	assert.Equal(t, stored, want.on(text))
	assert.Equal(t, "cluster=prod path=a config=b", inputs{cluster: "prod", path: "a", config: "./b"}.scope())

	quoted, _ := parseMarker("> " + stored)
	assert.Zero(t, quoted)
}
