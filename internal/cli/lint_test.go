package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/listing"
	"github.com/synclint/synclint/internal/testrepo"
)

const badLabel = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n  labels:\n    team: two words\n"

func oneApplication(t *testing.T, manifest string) *testrepo.Repo {
	t.Helper()
	return testrepo.New(t, testrepo.Files{"apps/shop.yaml": application("shop", ""), "shop/map.yaml": manifest})
}

func TestWhatCannotRunIsStatusTwoWithItsCause(t *testing.T) {
	t.Parallel()
	repo := oneApplication(t, configMap)
	repo.Commit("first")
	configured := func(text string) string { return testrepo.New(t, testrepo.Files{".synclint.yaml": text}).Dir }
	for cause, args := range map[string][]string{
		"unknown flag: --fromat":                          {repo.Dir, "--fromat", "json"},
		"must be one of text, json":                       {repo.Dir, "--format", "xml"},
		"must be one of error, warning, never":            {repo.Dir, "--fail-on", "note"},
		"nowhere does not exist":                          {repo.Path("nowhere")},
		"nope is no commit":                               {repo.Dir, "--base", "nope"},
		"write --strict=new":                              {"--strict", "new"},
		"--base is empty":                                 {repo.Dir, "--base", ""},
		"a base needs a Git repository":                   {t.TempDir(), "--base", "HEAD"},
		"there is no cluster mars; the clusters are: in-": {repo.Dir, "--cluster", "mars"},
		"read the configuration":                          {repo.Dir, "--config", repo.Path("absent.yaml")},
		"write the report":                                {repo.Dir, "--output", repo.Path("absent/report.txt")},
		".synclint.yaml:2":                                {configured("version: 1\nrequires: []\n")},
		"absent.yaml does not exist":                      {configured("version: 1\nexisting: [absent.yaml]\n")},
		"lies outside the checkout":                       {configured("version: 1\nsources: [{url: 'https://example.com/a', path: ../a}]\n")},
	} {
		out := run(t, append([]string{"lint"}, args...)...)
		assert.Equal(t, exitCannotRun, out.status, cause)
		assert.Contains(t, out.stderr, cause)
		assert.Empty(t, out.stdout, cause)
	}
}

func TestExitStatusFollowsTheThreshold(t *testing.T) {
	t.Parallel()
	faulty := oneApplication(t, badLabel)
	softened := oneApplication(t, badLabel)
	softened.Write(testrepo.Files{".synclint.yaml": "version: 1\nrules: {invalid-metadata: warning}\n"})
	unverified := testrepo.New(t, testrepo.Files{"apps/shop.yaml": application("shop", "plugin: {name: cue}"), "shop/a.cue": ""})
	for _, tc := range []struct {
		repo   *testrepo.Repo
		flag   string
		status int
	}{
		{faulty, "--fail-on=error", 1}, {faulty, "--fail-on=never", 0},
		{softened, "--fail-on=error", 0}, {softened, "--fail-on=warning", 1}, {softened, "--strict", 0},
		{unverified, "--fail-on=warning", 0}, {unverified, "--strict", 1},
	} {
		assert.Equal(t, tc.status, run(t, "lint", tc.repo.Dir, tc.flag).status, tc.flag)
	}
}

func TestFindingNothingIsSaidAloud(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t, testrepo.Files{"README.md": "", "docs/map.yaml": badLabel})
	assert.Contains(t, run(t, "lint", repo.Dir).stdout, "found nothing to lint")
	out := run(t, "lint", repo.Dir, "--format", "json")
	assert.Contains(t, out.stderr, "found nothing to lint")
	assert.NotContains(t, out.stdout, "null")

	asked, _ := lintJSON(t, repo.Path("docs"))
	assert.Len(t, asked.Findings, 1)
}

func TestARequirementForNoClusterIsSaidAloud(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t, testrepo.Files{
		"clusters/prod/flux-system/gotk-sync.yaml": "",
		".synclint.yaml": "version: 1\nrequire: [{kind: Namespace, clusters: [prod, prdo], labels: {team: a}}]\n",
	})
	out := run(t, "lint", repo.Dir).stdout
	assert.Contains(t, out, "the cluster prdo")
	assert.NotContains(t, out, "the cluster prod")
}

func TestTheCheckoutIsNeverWritten(t *testing.T) {
	t.Parallel()
	f, repo := newFleet(t, 4)
	repo.Write(f.Change)
	before := filesUnder(t, repo.Dir)
	for _, command := range [][]string{{"lint", "--base", "HEAD"}, {"render"}, {"roots"}} {
		assert.NotEmpty(t, run(t, append(command, repo.Dir)...).stdout)
	}
	assert.Equal(t, before, filesUnder(t, repo.Dir))
}

func TestBaseReportsOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	repo := oneApplication(t, badLabel)
	repo.Write(testrepo.Files{"shop/mended.yaml": strings.Replace(badLabel, "settings", "mended", 1)})
	repo.Commit("base")
	old, _ := lintJSON(t, repo.Dir)

	// The base branch moves on, which is no part of the change.
	repo.Git("switch", "-qc", "change")
	repo.Git("switch", "-q", "main")
	repo.Remove("shop/map.yaml")
	repo.Commit("upstream")
	repo.Git("switch", "-q", "change")

	repo.Remove("shop/map.yaml")
	repo.Write(testrepo.Files{"shop/mended.yaml": strings.NewReplacer("settings", "mended", "two words", "one").Replace(badLabel)})
	repo.Write(testrepo.Files{"shop/renamed.yaml": "# moved down\n" + badLabel, "shop/untracked.yaml": strings.Replace(badLabel, "settings", "new", 1)})
	r, status := lintJSON(t, repo.Dir, "--base", "main")
	require.Len(t, r.Findings, 1)
	assert.Equal(t, "shop/untracked.yaml", r.Findings[0].File)
	assert.Equal(t, []int{1, 1, 1}, []int{status, r.Summary.Old, r.Summary.Fixed})

	all, _ := lintJSON(t, repo.Dir)
	assert.Equal(t, old.Findings[0].Fingerprint, all.Findings[0].Fingerprint)
}

func TestSuppressions(t *testing.T) {
	t.Parallel()
	const line = "    team: two words"
	for name, tc := range map[string]struct {
		replacement string
		rules       []string
	}{
		"on the line":       {line + " # synclint:ignore invalid-metadata legacy", nil},
		"above it":          {"    # synclint:ignore invalid-metadata\n    # It is legacy.\n" + line, nil},
		"among others":      {line + " # synclint:ignore pod-security, invalid-metadata", []string{lint.UnusedSuppression}},
		"on another line":   {"    a: b # synclint:ignore invalid-metadata\n" + line, []string{lint.UnusedSuppression, "invalid-metadata"}},
		"for no known rule": {line + " # synclint:ignore invalid-metdata", []string{"invalid-metadata", lint.UnusedSuppression}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := oneApplication(t, badLabel)
			repo.Commit("base")
			repo.Write(testrepo.Files{"shop/map.yaml": strings.Replace(badLabel, line, tc.replacement, 1)})
			r, _ := lintJSON(t, repo.Dir)
			var rules []string
			for _, f := range r.Findings {
				rules = append(rules, f.Rule)
			}
			assert.Equal(t, tc.rules, rules)

			compared, _ := lintJSON(t, repo.Dir, "--base", "HEAD")
			require.NotEmpty(t, compared.Weakened)
			assert.Contains(t, compared.Weakened[0].Message, "a new comment silences")
		})
	}
}

func TestEachRevisionIsJudgedByItsOwnConfiguration(t *testing.T) {
	t.Parallel()
	repo := oneApplication(t, badLabel)
	repo.Write(testrepo.Files{".synclint.yaml": "version: 1\nrules: {invalid-metadata: off}\n"})
	repo.Commit("off")
	repo.Remove(".synclint.yaml")
	switchedOn, _ := lintJSON(t, repo.Dir, "--base", "HEAD")
	assert.Len(t, switchedOn.Findings, 1)

	given := filepath.Join(t.TempDir(), "given.yaml")
	require.NoError(t, os.WriteFile(given, []byte("version: 1\n"), 0o600))
	same, _ := lintJSON(t, repo.Dir, "--base", "HEAD", "--config", given)
	assert.Empty(t, same.Findings)

	repo.Commit("on")
	repo.Write(testrepo.Files{".synclint.yaml": "version: 1\nignore: [shop]\n"})
	weakened, status := lintJSON(t, repo.Dir, "--base", "HEAD")
	assert.Zero(t, status)
	assert.Len(t, weakened.Weakened, 1)
}

func TestDroppingARequirementFixesNothing(t *testing.T) {
	t.Parallel()
	repo := oneApplication(t, configMapWith("settings", "{}"))
	repo.Write(testrepo.Files{".synclint.yaml": "require: [{kind: ConfigMap, labels: {team: shop, tier: gold}}]\n"})
	repo.Commit("two labels are missing")
	repo.Write(testrepo.Files{
		".synclint.yaml": "require: [{kind: ConfigMap, labels: {team: shop}}]\n",
		"shop/map.yaml":  "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default, labels: {team: shop}}}\n",
	})
	r, _ := lintJSON(t, repo.Dir, "--base", "HEAD")
	assert.Equal(t, 1, r.Summary.Fixed)
	assert.Len(t, r.Weakened, 1)
}

func TestShardsTogetherGiveTheWholeRun(t *testing.T) {
	t.Parallel()
	_, repo := newFleet(t, 128)
	var roots listing.Roots
	require.NoError(t, json.Unmarshal([]byte(run(t, "roots", repo.Dir, "--format", "json").stdout), &roots))
	require.Len(t, roots.Clusters, 2)
	var together []lint.Finding
	for _, c := range roots.Clusters {
		shard, _ := lintJSON(t, repo.Dir, "--cluster", c.Name)
		assert.Equal(t, c.Objects, shard.Summary.Objects)
		together = append(together, shard.Findings...)
	}
	whole, _ := lintJSON(t, repo.Dir)
	require.NotEmpty(t, whole.Findings)
	assert.ElementsMatch(t, whole.Findings, together)
}

func TestPathFollowsTheRootsThatReachIt(t *testing.T) {
	t.Parallel()
	_, repo := newFleet(t, 4)
	for dir, want := range map[string]lint.Deliveries{
		"clusters":       {Kustomization: 3, HelmRelease: 1},
		"argocd":         {Application: 2},
		"apps/app-00002": {Kustomization: 3, HelmRelease: 1},
	} {
		r, _ := lintJSON(t, repo.Path(dir))
		assert.Equal(t, want, r.Summary.Deliveries, dir)
		saysWhy := strings.Contains(strings.Join(r.Notices, "\n"), dir+" holds no root")
		assert.Equal(t, dir == "apps/app-00002", saysWhy, dir)
	}
}

func TestRenderAndRoots(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t, testrepo.Files{
		"apps/shop.yaml": strings.Replace(application("shop", ""), "namespace: default}", "namespace: shop}\n  syncPolicy: {syncOptions: [CreateNamespace=true]}", 1),
		"shop/key.yaml":  "{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {token: abc}}\n",
	})
	rendered := run(t, "render", repo.Dir).stdout
	assert.Contains(t, rendered, `---
# cluster: in-cluster
# from: Application shop
apiVersion: v1
kind: Namespace
metadata:
  labels:
    kubernetes.io/metadata.name: shop
  name: shop
`)
	assert.Contains(t, rendered, "kind: Secret\nmetadata:\n  name: key\n  namespace: shop\nstringData:\n  token: <secret>\n")
	assert.Equal(t, `root apps (cluster in-cluster): Applications stand there in plain files
│ applied: there is no stronger root
└─ Application shop (1 object)

cluster in-cluster: 1 delivery, 2 objects
`, run(t, "roots", repo.Dir).stdout)
}
