package cli

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/casetest"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/testrepo"
)

func contents(repo *testrepo.Repo, c testrepo.Case) testrepo.Files {
	files := testrepo.Files{}
	for name := range c.Revision("head") {
		files[name] = repo.Read(name)
	}
	return files
}

func withCRLF(files testrepo.Files) testrepo.Files {
	converted := testrepo.Files{}
	for name, text := range files {
		converted[name] = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return converted
}

func TestFixMendsEveryFixableCase(t *testing.T) {
	for _, c := range testrepo.Cases(t, casesDir) {
		if c.Lines("want") == nil {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			if mended := checkFix(t, c); mended != nil {
				c.Files = withCRLF(c.Files)
				assert.Equal(t, withCRLF(mended), checkFix(t, c))
			}
		})
	}
}

// checkFix returns the files after --fix, or nil if no finding has a fix.
func checkFix(t *testing.T, c testrepo.Case) testrepo.Files {
	t.Helper()
	repo := c.Unpack(t)
	before, _ := lintJSON(t, repo.Dir, c.Args()...)
	fixable := func(f lint.Finding) bool { return f.Fix != nil }
	if !slices.ContainsFunc(before.Findings, fixable) {
		return nil
	}
	out := run(t, append([]string{"lint", repo.Dir, "--fix", "--format", "json"}, c.Args()...)...)
	var after lint.Report
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &after), out.stderr)
	assert.False(t, slices.ContainsFunc(after.Findings, fixable), "not fixed:%s", casetest.Summarize(after.Findings))
	for _, f := range after.Findings {
		assert.True(t, slices.ContainsFunc(before.Findings, func(old lint.Finding) bool { return old.Fingerprint == f.Fingerprint }),
			"added:%s", casetest.Summarize([]lint.Finding{f}))
	}
	mended := contents(repo, c)
	// A finding that another one hid may edit lines that no reported fix covers.
	hidden := max(0, strings.Count(out.stderr, "fixed in ")-len(before.Findings)+len(after.Findings))
	for name, text := range c.Revision("head") {
		lost := lostLines(name, text, mended[name], before.Findings)
		assert.LessOrEqual(t, len(lost), hidden, "%s lost %q", name, lost)
	}

	again, _ := lintJSON(t, repo.Dir, append(c.Args(), "--fix")...)
	assert.Equal(t, after.Findings, again.Findings)
	assert.True(t, maps.Equal(mended, contents(repo, c)), "a second run changes nothing")
	return mended
}

// lostLines returns the lines that no fix covers and that did not survive, in order.
func lostLines(name, before, after string, findings []lint.Finding) []string {
	var lost []string
	rest := slices.Collect(strings.Lines(after))
	for i, line := range slices.Collect(strings.Lines(before)) {
		if slices.ContainsFunc(findings, func(f lint.Finding) bool {
			return f.Fix != nil && f.Fix.File == name && f.Fix.StartLine <= i+1 && i+1 <= f.Fix.EndLine
		}) {
			continue
		}
		at := slices.Index(rest, line)
		rest = rest[at+1:]
		if at < 0 {
			lost = append(lost, line)
		}
	}
	return lost
}

func TestFixesOfOneLineAreAllMade(t *testing.T) {
	repo := testrepo.New(t, testrepo.Parse(`
-- .synclint.yaml --
require:
  - {kind: Namespace, labels: {mesh: "on", tier: web, team: "*"}}
-- namespace.yaml --
apiVersion: v1
kind: Namespace
metadata:
    name: shop # the storefront
`))
	out := run(t, "lint", repo.Dir, "--fix")
	assert.Equal(t, exitFindings, out.status)
	assert.Contains(t, out.stderr, "fixed 2 findings in 1 file")
	assert.Contains(t, out.stderr, "(namespace-metadata): more than one value would do")
	require.Contains(t, out.stdout, "team", "nobody but its owner knows the value")
	assert.Equal(t, `apiVersion: v1
kind: Namespace
metadata:
    name: shop # the storefront
    labels:
        mesh: "on"
        tier: web
`, repo.Read("namespace.yaml"))
}

func TestFixEditsLinesThatReportsMayNotShow(t *testing.T) {
	repo := testrepo.New(t, testrepo.Files{
		".synclint.yaml": "require: [{kind: Secret, labels: {tier: web}}]\n",
		"secret.yaml":    "{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: default}, stringData: {password: Tr0ub4dor}}\n",
	})
	report, _ := lintJSON(t, repo.Dir)
	require.Len(t, report.Findings, 1)
	assert.Nil(t, report.Findings[0].Fix)

	out := run(t, "lint", repo.Dir, "--fix")
	assert.Equal(t, exitPassed, out.status)
	assert.NotContains(t, out.stdout+out.stderr, "Tr0ub4dor")
	assert.Contains(t, repo.Read("secret.yaml"), "labels: {tier: web}")
}

func TestFixLeavesAFileThatIsNotCheckedOut(t *testing.T) {
	repo := testrepo.New(t, testrepo.Files{
		".synclint.yaml":      "require: [{kind: Namespace, labels: {tier: web}}]\n",
		"kustomization.yaml":  "resources: [blog/namespace.yaml, shop/namespace.yaml]\n",
		"blog/namespace.yaml": "apiVersion: v1\nkind: Namespace\nmetadata: {name: blog}\n",
		"shop/namespace.yaml": "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n",
	})
	repo.Commit("two namespaces")
	repo.Git("sparse-checkout", "set", "blog")
	out := run(t, "lint", repo.Dir, "--fix")
	assert.Equal(t, exitFindings, out.status, out.stderr)
	assert.Contains(t, out.stderr, "shop/namespace.yaml is not checked out")
	assert.Contains(t, repo.Read("blog/namespace.yaml"), "tier: web")
}
