package action_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/github/githubtest"
)

func TestEvents(t *testing.T) {
	p := openPull(t, nil)
	p.Push(files{"README.md": "first\n"})
	head := p.Push(files{"apps/shop.yaml": application("shop")})
	main := p.PushToMain(files{"apps/late.yaml": application("late")})
	merge := p.SHA(githubtest.MergeRef)
	queued := fmt.Sprintf(`{"merge_group": {"base_sha": %q, "head_sha": %q, "base_ref": "refs/heads/main"}}`, main, merge)
	pushed := func(before string) string { return fmt.Sprintf(`{"before": %q, "ref": "refs/heads/main"}`, before) }

	for name, c := range map[string]struct {
		checkout, event, payload, base string
		errors                         string
	}{
		"head checked out":     {head, "pull_request", string(p.Event()), "", "1"},
		"merge queue":          {merge, "merge_group", queued, "", "1"},
		"queue, main in hand":  {main, "merge_group", queued, "", "1"},
		"push":                 {merge, "push", pushed(main), "", "1"},
		"new branch":           {merge, "push", pushed(strings.Repeat("0", 40)), "", "3"},
		"schedule":             {merge, "schedule", "", "", "3"},
		"base is a branch":     {head, "workflow_dispatch", "", "main", "1"},
		"base is origin's":     {head, "workflow_dispatch", "", "origin/main", "1"},
		"base is an ancestor":  {main, "workflow_dispatch", "", "HEAD~1", "1"},
		"base and a target":    {main, "pull_request_target", string(p.Event()), "main", "1"},
		"base, other checkout": {main, "pull_request", string(p.Event()), "HEAD", "0"},
	} {
		j := p.run(p.Checkout(c.checkout), c.event, c.payload, env{"INPUT_BASE": c.base, "INPUT_COMMENT": fmt.Sprint(!strings.HasPrefix(c.event, "pull"))})
		assert.Equal(t, c.errors, j.outputs["errors"], "%s: %s", name, j.stdout)
		assert.Zero(t, p.Writes(), name)
	}
}

func TestPullRequestTargetLintsTheChange(t *testing.T) {
	p := openPull(t, nil)
	p.Push(files{"new/shop.yaml": application("shop")})
	workspace := p.Checkout("main")
	p.run(workspace, "pull_request_target", string(p.Event()), env{"INPUT_PATH": "new"}).expect(t, 1)
	assert.Equal(t, bareLine, p.commentOn("team-shop").Line)
	assert.NoDirExists(t, filepath.Join(workspace, "new"), "the fork's files reached the workspace")
	assert.NoDirExists(t, filepath.Join(workspace, ".git", "worktrees"))

	t.Log("with a conflict the test merge is stale")
	p.PushToMain(files{"README.md": "ours\n"})
	p.Push(files{"README.md": "theirs\n", "new/maps.yaml": application("maps")})
	j := p.run(p.Checkout("main"), "pull_request_target", string(p.Event()), nil).expect(t, 1)
	assert.Equal(t, "2", j.outputs["errors"])
}

func TestNoFalsePassAndNoFlood(t *testing.T) {
	p := openPull(t, nil)
	p.Push(files{"apps/tidy.yaml": labelled("tidy")})
	noToken := env{"INPUT_GITHUB-TOKEN": ""}
	for want, j := range map[string]job{
		"lacks the change":          p.run(p.Checkout("main"), "pull_request_target", string(p.Event()), noToken),
		"no base to compare":        p.run(p.Checkout("main"), "push", `{"before": "`+strings.Repeat("1", 40)+`"}`, nil),
		"new findings cannot be":    p.check(noToken),
		"nowhere":                   p.check(env{"INPUT_BASE": "nowhere"}),
		"does not name the commits": p.run(p.Checkout("main"), "pull_request", "{}", nil),
		"GITHUB_EVENT_PATH":         p.check(env{"GITHUB_EVENT_PATH": ""}),
		"actions/checkout":          p.run(t.TempDir(), "schedule", "", nil),
		"the input path":            p.check(env{"INPUT_PATH": "absent"}),
		"error, warning or never":   p.check(env{"INPUT_FAIL-ON": "fatal"}),
		"true or false":             p.check(env{"INPUT_STRICT": "yes"}),
		"name a branch":             p.check(env{"INPUT_BASE": "--all"}),
	} {
		assert.Equal(t, 2, j.status, want)
		assert.Contains(t, j.stderr, want)
		assert.Len(t, j.commands(), 1, want)
	}
	assert.Zero(t, p.Writes())
}

func TestPersistedCredentialsAreReplaced(t *testing.T) {
	p := openPull(t, nil)
	p.Push(files{"apps/tidy.yaml": labelled("tidy")})
	workspace := p.Checkout(githubtest.MergeRef)
	configure := exec.Command("git", "-C", workspace, "config", "http."+p.URL+"/.extraheader", "AUTHORIZATION: basic eDp5")
	require.NoError(t, configure.Run())
	p.run(workspace, "pull_request", string(p.Event()), nil).expect(t, 0)
}

func TestFetchFollowsNoRedirect(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a redirect was followed to another server")
	}))
	defer elsewhere.Close()
	p := openPull(t, nil)
	p.Push(files{"apps/tidy.yaml": labelled("tidy")})
	moved := http.Header{"Location": {elsewhere.URL + "/info/refs?service=git-upload-pack"}}
	p.Inject(githubtest.Fault{Route: "GET /info/refs", Status: http.StatusFound, Header: moved, Times: 9})
	p.check(nil).expect(t, 2)
}

func TestStrictAndSARIF(t *testing.T) {
	p := openPull(t, nil)
	p.Push(files{"apps/remote.yaml": strings.Replace(labelled("remote"), "targetRevision: main", "targetRevision: v1.0.0", 1)})
	workspace := p.Checkout(githubtest.MergeRef)
	j := p.run(workspace, "pull_request", string(p.Event()), env{"INPUT_SARIF_FILE": "out/synclint.sarif"}).expect(t, 0)
	assert.NotEqual(t, "0", j.outputs["unverified"])
	assert.Zero(t, p.Writes())
	sarif, err := os.ReadFile(filepath.Join(workspace, "out", "synclint.sarif"))
	require.NoError(t, err)
	assert.Contains(t, string(sarif), "team-old", "old findings stay open")

	j = p.check(env{"INPUT_STRICT": "true"}).expect(t, 1)
	assert.Regexp(t, `::error .*strict`, j.annotations())
	assert.Contains(t, p.summary(), "1 unverified")
}
