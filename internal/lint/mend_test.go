package lint

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/fix"
	"github.com/synclint/synclint/internal/model"
)

// mendWords mends one-word files under a linter whose remedies for each word are given.
func mendWords(t *testing.T, files, fixes map[string]string) (*Mending, map[string]string, error) {
	t.Helper()
	top := t.TempDir()
	for name, word := range files {
		require.NoError(t, os.WriteFile(filepath.Join(top, name), []byte(word), 0o600))
	}
	read := func() map[string]string {
		now := map[string]string{}
		for name := range files {
			data, err := os.ReadFile(filepath.Join(top, name))
			require.NoError(t, err)
			now[name] = string(data)
		}
		return now
	}
	m, err := mend(top, func() (*Report, error) {
		var r Report
		for name, word := range read() {
			f := Finding{Rule: "words", Severity: model.Error, Message: strings.TrimSuffix(word, "!"), Location: Location{File: name}}
			switch {
			case word == "fatal":
				return nil, errors.New("cannot run")
			case word == "obscure":
				r.Summary.Objects--
				r.Unverified = append(r.Unverified, Unverified{File: name})
				continue
			case word == "broken":
				f.Rule = "render-error"
			case fixes[f.Message] != "":
				for text := range strings.FieldsSeq(fixes[f.Message]) {
					replacement := fix.Replacement{StartLine: 1, EndLine: 1, Text: text, Old: word}
					f.plan.remedies = append(f.plan.remedies, remedy{Fix: fix.Fix{Replacement: replacement}, file: name})
				}
			default:
				continue
			}
			r.Findings = append(r.Findings, f)
		}
		return &r, nil
	})
	return m, read(), err
}

func TestMendTakesBackAFixThatLeavesASourceUnverified(t *testing.T) {
	m, files, err := mendWords(t, map[string]string{"a": "first"}, map[string]string{"first": "obscure"})
	require.NoError(t, err)
	assert.Equal(t, "first", files["a"])
	require.Len(t, m.Report.Findings, 1)
	assert.Contains(t, m.Report.Findings[0].NotFixed, "kept a source from rendering")
}

func TestMendKeepsOnlyConfirmedFixes(t *testing.T) {
	m, files, err := mendWords(t,
		map[string]string{"a": "first", "b": "useless", "c": "harmful"},
		map[string]string{"first": "second", "second": "good", "useless": "useless!", "harmful": "broken"})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a": "good", "b": "useless", "c": "harmful"}, files)
	assert.Len(t, m.Fixed, 2)
	why := map[string]string{}
	for _, f := range m.Report.Findings {
		why[f.File] = f.NotFixed
	}
	assert.Equal(t, map[string]string{
		"b": "an edit of b:1 was tried and taken back, as the finding stayed",
		"c": "an edit of c:1 was tried and taken back, as it broke the render: broken",
	}, why)
}

func TestMendTriesTheNextRemedy(t *testing.T) {
	m, files, err := mendWords(t, map[string]string{"a": "first"}, map[string]string{"first": "broken first! good"})
	require.NoError(t, err)
	assert.Equal(t, "good", files["a"])
	require.Len(t, m.Fixed, 1)
	assert.Equal(t, "good", m.Fixed[0].Fix.Text)
}

func TestMendEndsWhenFixesUndoEachOther(t *testing.T) {
	m, files, err := mendWords(t, map[string]string{"a": "ping"}, map[string]string{"ping": "pong", "pong": "ping"})
	require.NoError(t, err)
	assert.Equal(t, "ping", files["a"])
	assert.Len(t, m.Report.Findings, 1)
}

func TestMendTakesBackWhatItCouldNotCheck(t *testing.T) {
	_, files, err := mendWords(t, map[string]string{"a": "first"}, map[string]string{"first": "fatal"})
	require.ErrorContains(t, err, "cannot run")
	assert.Equal(t, "first", files["a"])
}
