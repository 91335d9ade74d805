package lint

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/model"
)

// mendWords mends one-word files under a linter whose fix for each word is given.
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
				f.Fix = &Fix{File: name, StartLine: 1, EndLine: 1, Text: fixes[f.Message], Old: word}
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
	assert.Len(t, m.Withdrawn, 1)
}

func TestMendKeepsOnlyConfirmedFixes(t *testing.T) {
	m, files, err := mendWords(t,
		map[string]string{"a": "first", "b": "useless", "c": "harmful"},
		map[string]string{"first": "second", "second": "good", "useless": "useless!", "harmful": "broken"})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a": "good", "b": "useless", "c": "harmful"}, files)
	assert.Len(t, m.Fixed, 2)
	assert.Len(t, m.Withdrawn, 2)
	assert.Len(t, m.Report.Findings, 2)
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
