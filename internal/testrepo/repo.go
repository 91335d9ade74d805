// Package testrepo makes small Git repositories for tests, and runs the real
// program on them.
package testrepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Origin is the URL of every test repository.
const Origin = "https://github.com/acme/gitops.git"

// Files maps slash-separated paths to their content.
type Files map[string]string

// A Repo is a repository on disk, on the branch main.
type Repo struct {
	Dir string
	t   testing.TB
}

// New returns a repository without commits that holds files.
func New(t testing.TB, files Files) *Repo {
	t.Helper()
	r := &Repo{filepath.Join(t.TempDir(), "repo"), t}
	require.NoError(t, os.Mkdir(r.Dir, 0o755))
	r.Git("init", "-q", "-b", "main", "--template=")
	r.Git("remote", "add", "origin", Origin)
	r.Write(files)
	return r
}

// Git runs git without the user's configuration, and returns its output trimmed.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	require.NoError(r.t, err, "git %s: %s", strings.Join(args, " "), out)
	return strings.TrimSpace(string(out))
}

// Path returns the place of a file on disk.
func (r *Repo) Path(name string) string { return filepath.Join(r.Dir, filepath.FromSlash(name)) }

// Write adds or replaces files.
func (r *Repo) Write(files Files) {
	r.t.Helper()
	for name, text := range files {
		require.NoError(r.t, os.MkdirAll(filepath.Dir(r.Path(name)), 0o755))
		require.NoError(r.t, os.WriteFile(r.Path(name), []byte(text), 0o644))
	}
}

// Read returns a file's content.
func (r *Repo) Read(name string) string {
	r.t.Helper()
	data, err := os.ReadFile(r.Path(name))
	require.NoError(r.t, err)
	return string(data)
}

// Remove deletes files or directories.
func (r *Repo) Remove(names ...string) {
	r.t.Helper()
	for _, name := range names {
		require.NoError(r.t, os.RemoveAll(r.Path(name)))
	}
}

// Commit commits everything, ignored files too, and returns the commit's ID.
func (r *Repo) Commit(message string) string {
	r.t.Helper()
	r.Git("add", "-Af")
	r.Git("commit", "-q", "--allow-empty", "-m", message)
	return r.Git("rev-parse", "HEAD")
}
