package cli

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/casetest"
	"github.com/synclint/synclint/internal/testrepo"
)

const workflowFile = ".github/workflows/synclint.yml"

// useSuggestions takes up every setting that init has written as a comment.
func useSuggestions(repo *testrepo.Repo, name string) {
	text := regexp.MustCompile(`(?m)^# `).ReplaceAllString(repo.Read(name), "")
	repo.Write(testrepo.Files{name: text, ".github/existing.yaml": ""})
}

func TestInitSuggestsWhatTheRepositoryDoes(t *testing.T) {
	var manifests strings.Builder
	for i, labels := range []string{"team: a, mesh: 'on', rare: x", "team: b, mesh: 'on'", "team: b, mesh: 'on'", "team: c, mesh: 'on'", "team: d"} {
		fmt.Fprintf(&manifests, "{apiVersion: v1, kind: Namespace, metadata: {name: ns%d, labels: {%s}}}\n---\n", i, labels)
	}
	manifests.WriteString("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: terraformed}}\n")
	repo := testrepo.New(t, testrepo.Files{"base/all.yaml": "---\n" + manifests.String(), "base/kustomization.yaml": "resources: [all.yaml]\n"})
	before, _ := lintJSON(t, repo.Dir)

	out := run(t, "init", repo.Dir)
	require.Equal(t, exitPassed, out.status, out.stderr)
	text := repo.Read(".synclint.yaml")
	assert.Contains(t, text, `# require:
#   - kind: Namespace
#     labels:
#       ## Not on ns4.
#       mesh: "on"
#       team: "*"

`)
	assert.Contains(t, text, "terraformed")
	assert.Contains(t, text, "# roots:\n#   - \"base\"\n")
	after, _ := lintJSON(t, repo.Dir)
	assert.Equal(t, before, after, "suggestions change nothing until they are taken up")

	useSuggestions(repo, ".synclint.yaml")
	strict, _ := lintJSON(t, repo.Dir)
	assert.Equal(t, 1, strict.Summary.Errors)
	assert.Contains(t, casetest.Summarize(strict.Findings), "ns4")
}

func TestInitWritesTheWorkflowOfTheManual(t *testing.T) {
	repo := testrepo.New(t, nil)
	repo.Git("checkout", "-qb", "trunk")
	repo.Commit("empty")
	require.Equal(t, exitPassed, run(t, "init", repo.Dir).status)
	manual, err := os.ReadFile("../../docs/action.md")
	require.NoError(t, err)
	workflow, suggestion, _ := strings.Cut(repo.Read(workflowFile), "        # with:\n")
	assert.Contains(t, strings.Replace(string(manual), "[main]", `["trunk"]`, 1), "```yaml\n"+workflow)
	assert.Contains(t, suggestion, "#   strict: new")

	useSuggestions(repo, ".synclint.yaml")
	repo.Write(testrepo.Files{"clusters/prod/kustomization.yaml": "resources: []\n"})
	_, status := lintJSON(t, repo.Dir)
	assert.Equal(t, exitPassed, status)
}

func TestInitOverwritesNothing(t *testing.T) {
	files := testrepo.Files{".github/synclint.yaml": "version: 1\n", workflowFile: "# mine\n"}
	repo := testrepo.New(t, files)
	repo.Commit("configured")
	out := run(t, "init", repo.Dir)
	assert.Equal(t, exitPassed, out.status)
	assert.Equal(t, 2, strings.Count(out.stdout, "there already"))
	assert.Empty(t, repo.Git("status", "--porcelain"))
}

func TestInitStaysInTheCheckout(t *testing.T) {
	repo := testrepo.New(t, nil)
	elsewhere := t.TempDir()
	require.NoError(t, os.Symlink(elsewhere, repo.Path(".github")))
	assert.Equal(t, exitCannotRun, run(t, "init", repo.Dir).status)
	assert.NoDirExists(t, elsewhere+"/workflows")
}

func TestInitKeepsOutOfFluxsWay(t *testing.T) {
	repo := testrepo.New(t, testrepo.Files{"flux-system/sync.yaml": fluxBootstrap("./")})
	assert.Contains(t, run(t, "init", repo.Dir).stdout, "wrote .github/synclint.yaml\n")
	report, _ := lintJSON(t, repo.Dir)
	assert.Empty(t, report.Findings)
}

func TestInitListsRootsByTheirPaths(t *testing.T) {
	repo := testrepo.New(t, testrepo.Parse(`
-- apps/Chart.yaml --
{apiVersion: v2, name: apps, version: 1.0.0}
-- apps/values-prod.yaml --
name: prod
-- apps/templates/app.yaml --
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: "{{ .Values.name }}", namespace: argocd}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: default}
  source: {repoURL: "https://charts.example.com", chart: app, targetRevision: 1.0.0}
`))
	before, _ := lintJSON(t, repo.Dir)
	require.Equal(t, exitPassed, run(t, "init", repo.Dir).status)
	useSuggestions(repo, ".synclint.yaml")
	after, _ := lintJSON(t, repo.Dir)
	assert.Equal(t, before.Summary.Deliveries, after.Summary.Deliveries)
}
