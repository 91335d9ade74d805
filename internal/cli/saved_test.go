package cli

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/casetest"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/testrepo"
)

func everyKindOfFile(t *testing.T) testrepo.Files {
	t.Helper()
	text, err := os.ReadFile(casesDir + "/input/every-kind-of-file.txtar")
	require.NoError(t, err)
	return testrepo.Parse(string(text))
}

// verdict reduces a report to what must not depend on how files are saved.
func verdict(r lint.Report) []any {
	var findings []any
	for _, f := range r.Findings {
		findings = append(findings, []any{f.Rule, f.Message, f.File, f.Line, f.Column, f.Fingerprint, f.Fix != nil})
	}
	return []any{findings, r.Summary}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	// unreadable lists the files that their controller cannot read, or not whole.
	unreadable := []string{
		"charts/echo/templates/echo.yaml", "charts/echo/templates/plain.yaml",
		"clusters/prod/apps.yaml", "clusters/prod/flux-system/gotk-sync.yaml", "gen/cm.yaml", "kust/cm.yaml",
	}
	refused := map[string][]string{"utf-16be": unreadable, "utf-16le": append([]string{"charts/echo/prod.yaml", "charts/echo/values.yaml"}, unreadable...)}
	files := everyKindOfFile(t)
	want, _ := lintJSON(t, testrepo.New(t, files).Dir)
	require.NotEmpty(t, want.Findings)
	for _, form := range testrepo.Forms() {
		t.Run(form.Name, func(t *testing.T) {
			t.Parallel()
			repo := testrepo.New(t, files)
			for name, text := range files {
				// Helm takes a .helmignore in UTF-16 for patterns that match nothing.
				losesPatterns := refused[form.Name] != nil && path.Base(name) == ".helmignore"
				if !losesPatterns && !slices.Contains(refused[form.Name], name) {
					repo.Write(testrepo.Files{name: form.Save(text)})
				}
			}
			got, _ := lintJSON(t, repo.Dir)
			assert.Equal(t, verdict(want), verdict(got))

			for _, name := range refused[form.Name] {
				repo.Write(testrepo.Files{name: form.Save(files[name])})
				got, _ := lintJSON(t, repo.Dir)
				assert.Regexp(t, "render-error "+regexp.QuoteMeta(name)+":.* is in UTF-16", casetest.Summarize(got.Findings))
				repo.Write(testrepo.Files{name: files[name]})
			}
		})
	}
}

func TestCheckoutsAnywhere(t *testing.T) {
	files := everyKindOfFile(t)
	want, _ := lintJSON(t, testrepo.New(t, files).Dir)
	for _, folder := range []string{"a+b", "my repo [copy]", "развёртывание", "100%", "-dash", "examples"} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			repo := testrepo.New(t, files)
			moved := filepath.Join(filepath.Dir(repo.Dir), folder)
			require.NoError(t, os.Rename(repo.Dir, moved))
			got, _ := lintJSON(t, moved)
			assert.Equal(t, verdict(want), verdict(got))

			require.NoError(t, os.RemoveAll(filepath.Join(moved, ".git")))
			got, _ = lintJSON(t, moved)
			assert.Equal(t, verdict(want), verdict(got), "outside Git")
		})
	}
}

func TestRunFromSubdirectory(t *testing.T) {
	repo := testrepo.New(t, everyKindOfFile(t))
	want, _ := lintJSON(t, repo.Dir)
	t.Chdir(repo.Path("charts/echo"))
	got, _ := lintJSON(t, "../..")
	assert.Equal(t, verdict(want), verdict(got))

	t.Chdir(repo.Path("apps"))
	got, _ = lintJSON(t, ".")
	assert.Contains(t, casetest.Summarize(got.Findings), "object-metadata dir/cm.yaml:6 ", "names stay relative to the top")
	assert.NotContains(t, casetest.Summarize(got.Findings), "gen/cm.yaml", "only the roots there are followed")
}
