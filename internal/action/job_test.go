package action_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/cli"
	"github.com/synclint/synclint/internal/github/githubtest"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/testrepo"
)

func TestMain(m *testing.M) { testrepo.Main(m, cli.Main) }

type (
	files = githubtest.Files
	env   = map[string]string
)

const config = `version: 1
repoURLs: [https://github.com/acme/gitops]
require:
  - kind: Namespace
    names: ["team-*"]
    labels: {istio-injection: enabled}
`

// The line of application that makes a bare namespace.
const bareLine = 17

// application makes the namespace team-NAME without the required label.
func application(name string) string {
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: %[1]s
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://github.com/acme/gitops.git
    targetRevision: main
    path: workload
  destination:
    server: https://kubernetes.default.svc
    namespace: team-%[1]s
  syncPolicy:
    syncOptions:
      - CreateNamespace=true
`, name)
}

func labelled(name string) string {
	return application(name) + "    managedNamespaceMetadata:\n      labels:\n        istio-injection: enabled\n"
}

// A pull is a pull request on a repository that has one old finding.
type pull struct {
	*githubtest.Server
	t *testing.T
}

func openPull(t *testing.T, more files) *pull {
	t.Parallel()
	base := files{
		".synclint.yaml":         config,
		"apps/old.yaml":          application("old"),
		"workload/settings.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n",
	}
	maps.Copy(base, more)
	return &pull{Server: githubtest.New(t, base), t: t}
}

// A job is what one run of the Action left behind.
type job struct {
	status         int
	stdout, stderr string
	stepSummary    string
	outputs        map[string]string
}

// check runs the Action as the usual workflow would.
func (p *pull) check(more env) job {
	return p.run(p.Checkout(githubtest.MergeRef), "pull_request", string(p.Event()), more)
}

func (p *pull) run(workspace, eventName, payload string, more env) job {
	t := p.t
	temp := t.TempDir()
	t.Helper()
	vars := env{
		"GITHUB_EVENT_NAME": eventName, "GITHUB_EVENT_PATH": filepath.Join(temp, "event.json"),
		"GITHUB_REPOSITORY": githubtest.Repository, "GITHUB_WORKSPACE": workspace, "RUNNER_TEMP": temp,
		"GITHUB_SERVER_URL": p.URL, "GITHUB_API_URL": p.APIURL, "GITHUB_GRAPHQL_URL": p.GraphQLURL,
		"GITHUB_OUTPUT": filepath.Join(temp, "output"), "GITHUB_STEP_SUMMARY": filepath.Join(temp, "summary"),
		"INPUT_GITHUB-TOKEN": githubtest.WriteToken, "INPUT_FETCH": "false", "SYNCLINT_WRITE_INTERVAL": "1ms",
	}
	maps.Copy(vars, more)
	require.NoError(t, os.WriteFile(filepath.Join(temp, "event.json"), []byte(payload), 0o600))
	cmd := testrepo.Program(t, "action", "--cache-dir", filepath.Join(temp, "cache"))
	cmd.Dir = workspace
	cmd.Env = append(cmd.Env, githubtest.GitEnv()...)
	for name, value := range vars {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	var stdout, stderr strings.Builder
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	require.NoError(t, cmd.Start())
	_ = cmd.Wait() // The status tells.

	j := job{status: cmd.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String(), outputs: map[string]string{}}
	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(temp, name)) // absent if the run failed
		return string(text)
	}
	j.stepSummary = read("summary")
	// Each output is NAME<<DELIMITER, its value, and the delimiter.
	for lines := strings.Split(read("output"), "\n"); len(lines) >= 3; lines = lines[3:] {
		name, delimiter, _ := strings.Cut(lines[0], "<<")
		require.Equal(t, delimiter, lines[2])
		j.outputs[name] = lines[1]
	}
	assert.NotContains(t, j.stdout+j.stderr+j.stepSummary, "ghs_", "a token was logged")
	return j
}

// expect stops the test unless the job ended with that status.
func (j job) expect(t *testing.T, status int) job {
	t.Helper()
	require.Equal(t, status, j.status, "%s\n%s", j.stdout, j.stderr)
	return j
}

func (j job) report(t *testing.T) lint.Report {
	text, err := os.ReadFile(j.outputs["report"])
	require.NoError(t, err)
	var r lint.Report
	require.NoError(t, json.Unmarshal(text, &r))
	return r
}

// commands returns the lines of the log that the runner would obey, but for masks.
func (j job) commands() []string {
	var commands []string
	resume := ""
	for line := range strings.SplitSeq(j.stdout+j.stderr, "\n") {
		line = strings.TrimSpace(line)
		token, stops := strings.CutPrefix(line, "::stop-commands::")
		switch {
		case resume != "":
			if line == resume {
				resume = ""
			}
		case strings.HasPrefix(line, "::add-mask::"):
		case stops:
			resume = "::" + token + "::"
		case strings.HasPrefix(line, "::") || strings.Contains(line, "##["):
			commands = append(commands, line)
		}
	}
	return commands
}

func (j job) annotations() string { return strings.Join(j.commands(), "\n") }

// commentOn returns the only review comment that mentions a word.
func (p *pull) commentOn(word string) githubtest.Comment {
	p.t.Helper()
	comments := slices.DeleteFunc(p.ReviewComments(), func(c githubtest.Comment) bool {
		return c.Author != githubtest.Bot || !strings.Contains(c.Body, word)
	})
	require.Len(p.t, comments, 1, "comments on %s, among %v", word, p.ReviewComments())
	return comments[0]
}

func (p *pull) summary() string {
	p.t.Helper()
	comments := slices.DeleteFunc(p.Conversation(), func(c githubtest.Comment) bool { return c.Author != githubtest.Bot })
	require.Len(p.t, comments, 1)
	return comments[0].Body
}

// accept pushes a comment's suggestion, as GitHub's button does.
func (p *pull) accept(c githubtest.Comment) {
	p.t.Helper()
	_, rest, ok := strings.Cut(c.Body, "```suggestion\n")
	require.True(p.t, ok, "no suggestion in %s", c.Body)
	require.False(p.t, c.Outdated)
	suggestion, _, _ := strings.Cut(rest, "```")
	lines := strings.SplitAfter(p.Git("show", "change:"+c.Path), "\n")
	p.Push(files{c.Path: strings.Join(slices.Replace(lines, c.FirstLine()-1, c.Line, suggestion), "")})
}

// assertSettled checks that a rerun writes nothing.
func (p *pull) assertSettled(more env) {
	p.t.Helper()
	p.Writes()
	j := p.check(more)
	assert.NotContains(p.t, j.stdout, "could not")
	assert.Zero(p.t, p.Writes(), "an identical rerun wrote")
}
