package githubtest

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
)

// Files maps paths to their text. In a commit, no text deletes the file.
type Files map[string]string

// The pull request's references.
const (
	MergeRef = "refs/pull/7/merge"
	HeadRef  = "refs/pull/7/head"
)

const (
	mostFiles      = 3000
	mostPatchLines = 3000
)

type pull struct {
	openedOn, head string
	// files is the diff from the merge base to the head, in Git's order.
	files []changedFile
}

func (p pull) json() object {
	return object{"number": Number, "head": object{"sha": p.head, "ref": "change"}, "base": object{"sha": p.openedOn, "ref": "main"}}
}

type changedFile struct {
	path, previous, status, patch string
}

// GitEnv keeps the machine's own Git configuration out of a test.
func GitEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

func runGit(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	var stderr strings.Builder
	cmd.Dir = dir
	cmd.Env = GitEnv()
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %v: %w: %s", args, err, &stderr)
	}
	return string(out), nil
}

// Git runs a command in the server's repository.
func (s *Server) Git(args ...string) string {
	s.t.Helper()
	out, err := runGit(s.dir, args...)
	require.NoError(s.t, err)
	return out
}

// SHA returns the commit that a revision names.
func (s *Server) SHA(revision string) string {
	return strings.TrimSpace(s.Git("rev-parse", revision))
}

func (s *Server) initRepository(files Files) {
	s.Git("init", "--quiet", "--initial-branch=main", "--template=")
	s.Git("config", "uploadpack.allowAnySHA1InWant", "true")
	s.Git("config", "uploadpack.allowFilter", "true")
	s.Git("config", "gc.auto", "0")
	s.pull.openedOn = s.commit(files)
	s.Git("branch", "change")
}

func (s *Server) commit(files Files) string {
	for name, text := range files {
		path := filepath.Join(s.dir, name)
		if text == "" {
			require.NoError(s.t, os.Remove(path))
			continue
		}
		require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o750))
		require.NoError(s.t, os.WriteFile(path, []byte(text), 0o600))
	}
	s.Git("add", "--all")
	s.Git("commit", "--quiet", "--allow-empty", "--message=change")
	return s.SHA("HEAD")
}

// Push adds a commit to the pull request, and returns it.
func (s *Server) Push(files Files) string { return s.pushTo("change", files) }

// PushToMain moves the base on, and returns its new commit.
func (s *Server) PushToMain(files Files) string { return s.pushTo("main", files) }

func (s *Server) pushTo(branch string, files Files) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Git("checkout", "--quiet", branch)
	commit := s.commit(files)
	if branch == "change" {
		s.moveComments(s.pull.head, commit)
		s.pull.head = commit
		s.Git("update-ref", HeadRef, commit)
		s.pull.files = s.diff("main...change")
	}

	// On a conflict GitHub leaves the last test merge in place.
	s.Git("checkout", "--quiet", "--detach", "main")
	if _, err := runGit(s.dir, "merge", "--quiet", "--no-ff", "--no-edit", "change"); err != nil {
		s.Git("merge", "--abort")
	} else {
		s.Git("update-ref", MergeRef, "HEAD")
	}
	return commit
}

// A Shape holds the inputs of actions/checkout that decide what a clone has.
type Shape struct {
	Depth  int    // 0 for the whole history
	Filter string // such as blob:none
	Sparse string // the only directory to check out
}

// Checkout does as actions/checkout with persist-credentials: false. It returns
// a new clone of ref at depth 1, whose origin needs a token.
func (s *Server) Checkout(ref string) string { return s.CheckoutAs(ref, Shape{Depth: 1}) }

// CheckoutAs is Checkout for a clone of any shape.
func (s *Server) CheckoutAs(ref string, shape Shape) string {
	dir := s.t.TempDir()
	git := func(args ...string) {
		_, err := runGit(dir, args...)
		require.NoError(s.t, err)
	}
	git("init", "--quiet", "--template=")
	git("remote", "add", "origin", s.dir)
	fetch := []string{"fetch", "--quiet", "origin", ref}
	if shape.Depth > 0 {
		fetch = append(fetch, fmt.Sprint("--depth=", shape.Depth))
	}
	if shape.Filter != "" {
		fetch = append(fetch, "--filter="+shape.Filter)
	}
	git(append(fetch, "--refmap=")...)
	if shape.Sparse != "" {
		git("sparse-checkout", "set", shape.Sparse)
	}
	git("checkout", "--quiet", "--detach", "FETCH_HEAD")
	git("remote", "set-url", "origin", s.URL+"/"+Repository)
	return dir
}

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	user, token, _ := r.BasicAuth()
	git, err := exec.LookPath("git")
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	case len(r.Header.Values("Authorization")) > 1:
		http.Error(w, `Duplicate header: "Authorization"`, http.StatusBadRequest)
	case user != "x-access-token" || !isToken(token):
		http.Error(w, "Repository not found.", http.StatusUnauthorized)
	default:
		env := append(GitEnv(), "GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT="+filepath.Join(s.dir, ".git"))
		backend := cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: "/" + Repository, Env: env, Stderr: s.t.Output()}
		backend.ServeHTTP(w, r)
	}
}

func (s *Server) diff(args ...string) []changedFile {
	patches := strings.Split("\n"+s.Git(append([]string{"diff", "-M"}, args...)...), "\ndiff --git ")[1:]
	fields := strings.Split(s.Git(append([]string{"diff", "-M", "--name-status", "-z"}, args[len(args)-1])...), "\x00")
	statuses := map[byte]string{'A': "added", 'D': "removed", 'M': "modified", 'R': "renamed"}

	files := make([]changedFile, len(patches))
	for i, patch := range patches {
		f := changedFile{status: statuses[fields[0][0]], path: fields[1]}
		fields = fields[2:]
		if f.status == "renamed" {
			f.previous = f.path
			f.path = fields[0]
			fields = fields[1:]
		}
		if _, hunks, ok := strings.Cut(patch, "\n@@"); ok {
			f.patch = "@@" + strings.TrimSuffix(hunks, "\n")
		}
		files[i] = f
	}
	return files
}

func (f changedFile) tooLarge() bool { return strings.Count(f.patch, "\n") > mostPatchLines }

type hunk struct{ oldStart, oldCount, newStart, newCount int }

var hunkPattern = regexp.MustCompile(`(?m)^@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@`)

func (f changedFile) hunks() []hunk {
	var hunks []hunk
	for _, match := range hunkPattern.FindAllStringSubmatch(f.patch, -1) {
		n := [4]int{1, 1, 1, 1}
		for i, text := range match[1:] {
			if text != "" {
				n[i], _ = strconv.Atoi(text)
			}
		}
		hunks = append(hunks, hunk{n[0], n[1], n[2], n[3]})
	}
	return hunks
}

// moveComments makes review comments follow their lines through a push. One
// whose lines change, or whose file is renamed, is outdated.
func (s *Server) moveComments(from, to string) {
	if len(s.comments) == 0 {
		return
	}
	for _, f := range s.diff("-U0", from+".."+to) {
		for _, c := range s.comments {
			switch {
			case c.Path == "" || c.Outdated:
			case c.Path == f.previous:
				c.Outdated = true
			case c.Path == f.path && c.Side == "RIGHT":
				c.move(f.hunks())
			}
		}
	}
}

func (c *Comment) move(hunks []hunk) {
	first := c.FirstLine()
	shift := 0
	for _, h := range hunks {
		last := h.oldStart + max(h.oldCount, 1) - 1 // an insertion follows this line
		switch {
		case last < first:
			shift += h.newCount - h.oldCount
		case h.oldStart < c.Line, h.oldStart == c.Line && h.oldCount > 0:
			c.Outdated = true
		}
	}
	c.Line += shift
	if c.StartLine > 0 {
		c.StartLine += shift
	}
}
