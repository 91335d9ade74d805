package fetch

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/fetch/fetchtest"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
)

func (b *bench) revision(version string) source.Ref {
	return source.Ref{Kind: source.Git, URL: b.GitURL("app"), Version: version}
}

func TestGitRevisions(t *testing.T) {
	b := newBench(t)
	first := b.Commit("app", fetchtest.Files{"v": "1"})
	b.Commit("app", fetchtest.Files{"v": "2"})
	b.Git("app", "tag", "--annotate", "--message=Release", "v1.2.0")
	b.Git("app", "branch", "stable")
	b.Git("app", "update-ref", "refs/pull/1/head", "HEAD")
	b.Commit("app", fetchtest.Files{"v": "3"})
	for version, want := range map[string]string{
		"": "3", "main": "3", "stable": "2", "v1.2.0": "2", "1.*": "2", "refs/pull/1/head": "2", first: "1", first[:8]: "1",
	} {
		assert.Equal(t, want, b.read(b.revision(version), "v"), version)
	}
	assert.Equal(t, "2", b.read(source.Ref{Kind: source.Git, URL: b.GitURL("app"), Range: ">=1"}, "v"))
	b.fails(b.revision("--help"), "no branch or tag --help")
	b.fails(b.revision(strings.Repeat("1", 40)), "no commit 1111")
	b.fails(source.Ref{Kind: source.Git, URL: b.GitURL("other")}, "not found")

	b.Commit("app", fetchtest.Files{"v": "4"})
	assert.Equal(t, "4", b.read(b.revision("main"), "v"))
	b.Close()
	assert.Equal(t, "1", b.read(b.revision(first), "v"))
}

func TestGitFilesArriveAsCommitted(t *testing.T) {
	b := newBench(t)
	commit := b.Commit("app", fetchtest.Files{"a b/é.yaml": "text\n", "empty": "", "target": "a b/é.yaml", ".gitattributes": "* export-ignore eol=crlf\n"})
	b.Git("app", "update-index", "--add", "--cacheinfo", "120000,"+b.Git("app", "rev-parse", "HEAD:target")+",link", "--cacheinfo", "160000,"+commit+",module")
	b.Git("app", "commit", "--message=Link")

	// As when synclint runs in a hook of the user's repository.
	checkout := t.TempDir()
	t.Setenv("GIT_DIR", checkout)
	t.Setenv("GIT_OBJECT_DIRECTORY", checkout)
	assert.Equal(t, "text\n", b.read(b.revision(""), "link"))
	left, err := os.ReadDir(checkout)
	require.NoError(t, err)
	assert.Empty(t, left)

	files, err := b.cache.Open(b.revision(""))
	require.NoError(t, err)
	_, err = files.ReadFile("module/a")
	assert.ErrorIs(t, err, tree.ErrSubmodule)
}

func TestGitCredentials(t *testing.T) {
	b := newBench(t)
	b.Commit("app", fetchtest.Files{"v": "private"})
	b.Use(fetchtest.BasicAuth)
	b.fails(b.revision(""), "access was denied")

	b.configure("logins", "http://%s:%s@%s\n", fetchtest.User, fetchtest.Password, b.Host())
	b.configure("gitconfig", "[credential]\nhelper = store --file %s\n", filepath.ToSlash(b.home)+"/logins")
	// A wrong password in the repository must not cost the user the stored one.
	b.fails(source.Ref{Kind: source.Git, URL: "http://" + fetchtest.User + ":wrong@" + b.Host() + "/git/app"}, "access was denied")
	assert.Equal(t, "private", b.read(b.revision(""), "v"))
}

func TestGitCredentialsStayBehindWhenARepositoryMoves(t *testing.T) {
	b := newBench(t)
	old := fetchtest.NewServer(t)
	b.Commit("app", fetchtest.Files{"v": "moved"})
	old.Use(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, b.URL+r.URL.RequestURI(), http.StatusMovedPermanently)
	})
	assert.Equal(t, "moved", b.read(source.Ref{Kind: source.Git, URL: "http://me:" + fetchtest.Password + "@" + old.Host() + "/git/app"}, "v"))
	for _, r := range b.Requests("/") {
		assert.Empty(t, r.Header.Get("Authorization"))
	}
}
