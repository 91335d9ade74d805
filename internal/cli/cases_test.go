package cli

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/casetest"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/testrepo"
	"github.com/synclint/synclint/rules"
)

func TestCases(t *testing.T) {
	released := releasedFingerprints(t)
	for _, c := range testrepo.Cases(t, casesDir) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			report, status := lintJSON(t, c.Unpack(t).Dir, c.Args()...)
			judge(t, c, report)
			if c.Lines("args") == nil {
				assert.Equal(t, min(report.Summary.Errors, 1), status)
			}
			var fingerprints []string
			for _, f := range report.Findings {
				fingerprints = append(fingerprints, f.Rule+"\t"+f.Fingerprint)
			}
			assert.Subset(t, fingerprints, released[c.Name], "a released fingerprint has changed")
		})
	}
}

// releasedFingerprints returns, for each case, the rule and the fingerprint of
// each finding that commit bf9e14b gave.
func releasedFingerprints(t *testing.T) map[string][]string {
	t.Helper()
	byCase := map[string][]string{}
	for line := range strings.Lines(readDoc(t, "testdata/fingerprints.tsv")) {
		name, finding, _ := strings.Cut(strings.TrimSpace(line), "\t")
		require.FileExists(t, filepath.Join(casesDir, name+".txtar"))
		byCase[name] = append(byCase[name], finding)
	}
	return byCase
}

func judge(t *testing.T, c testrepo.Case, report lint.Report) {
	t.Helper()
	for _, fault := range casetest.Judge(c, &report) {
		t.Error(fault)
	}
}

var fencedFile = regexp.MustCompile("(?ms)^```\\w* title=\"([^\"]+)\"\n(.*?)^```$")

// example adds the files in one section of a rule's page.
func example(page, heading string, files testrepo.Files) testrepo.Files {
	_, section, _ := strings.Cut(page, "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, m := range fencedFile.FindAllStringSubmatch(section, -1) {
		files[m[1]] = m[2]
		if heading == "Mended" && files["head:"+m[1]] != "" {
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
			assert.True(t, slices.ContainsFunc(faulty, isOwn), "the faulty example gives:%s", casetest.Summarize(faulty))
			mended := findings(example(rule.Doc, "Mended", files))
			assert.False(t, slices.ContainsFunc(mended, func(f lint.Finding) bool { return isOwn(f) || f.Severity == model.Error }),
				"the mended example gives:%s", casetest.Summarize(mended))
		})
	}
}
