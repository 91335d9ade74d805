package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/testrepo"
)

// remoteApplication returns an Application of another repository, which is not fetched.
func remoteApplication(name string) string {
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://github.com/acme/platform.git", path: deploy}
  destination: {name: in-cluster, namespace: platform}
  syncPolicy: {syncOptions: [CreateNamespace=true]}
`, name)
}

func TestFixedMeansFixed(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		change testrepo.Files
		fixed  int
	}{
		"mended":       {testrepo.Files{"shop/map.yaml": strings.Replace(badLabel, "two words", "one", 1)}, 1},
		"deleted":      {testrepo.Files{"shop/map.yaml": strings.Replace(configMap, "name: ", "name: other-", 1)}, 0},
		"not rendered": {testrepo.Files{"apps/shop.yaml": application("shop", "plugin: {name: cue}")}, 0},
		"silenced":     {testrepo.Files{"shop/map.yaml": strings.Replace(badLabel, "words", "words # synclint:ignore invalid-metadata", 1)}, 0},
		"turned off":   {testrepo.Files{".synclint.yaml": "rules: {invalid-metadata: \"off\"}\n"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := oneApplication(t, badLabel)
			repo.Commit("base")
			repo.Write(test.change)
			report, _ := lintJSON(t, repo.Dir, "--base", "HEAD")
			assert.Zero(t, report.Summary.Old)
			assert.Equal(t, test.fixed, report.Summary.Fixed)
		})
	}
}

func TestStrictNewFailsOnlyOnWhatTheChangeLeavesUnverified(t *testing.T) {
	t.Parallel()
	repo := oneApplication(t, configMap)
	repo.Write(testrepo.Files{"apps/audit.yaml": remoteApplication("audit")})
	repo.Commit("base")
	status := func(flag string) int { return run(t, "lint", repo.Dir, "--base", "HEAD", flag).status }
	assert.Equal(t, exitPassed, status("--strict=new"))
	assert.Equal(t, exitFindings, status("--strict"))
	assert.Equal(t, exitFindings, status("--strict=1"))
	assert.Equal(t, exitCannotRun, run(t, "lint", repo.Dir, "--strict=new").status)

	repo.Write(testrepo.Files{"apps/zoo.yaml": remoteApplication("zoo")})
	assert.Equal(t, exitFindings, status("--strict=new"))
	assert.Equal(t, exitPassed, status("--strict=false"))
	report, _ := lintJSON(t, repo.Dir, "--base", "HEAD")
	require.Len(t, report.Unverified, 2)
	assert.Equal(t, "zoo", report.Unverified[0].Object.Name)
	assert.True(t, report.Unverified[0].New)
	assert.False(t, report.Unverified[1].New)
	assert.Equal(t, 1, report.Summary.NewUnverified)
}

func TestAClusterThatTheChangeLeavesAloneKeepsItsOldFindings(t *testing.T) {
	t.Parallel()
	faulty := strings.Replace(badLabel, "name: settings", "name: settings\n  namespace: default", 1)
	silenced := strings.Replace(faulty, "words", "words # synclint:ignore invalid-metadata", 1)
	repo := testrepo.New(t, testrepo.Files{
		"clusters/east/flux-system/gotk-sync.yaml":  "",
		"clusters/east/map.yaml":                    faulty,
		"clusters/north/flux-system/gotk-sync.yaml": "",
		"clusters/north/map.yaml":                   silenced,
		"clusters/west/flux-system/gotk-sync.yaml":  "",
		"clusters/west/map.yaml":                    silenced,
	})
	repo.Commit("base")
	// The objects stay the same, but the comment goes.
	repo.Write(testrepo.Files{"clusters/west/map.yaml": faulty})
	report, _ := lintJSON(t, repo.Dir, "--base", "HEAD")
	require.Len(t, report.Findings, 1)
	assert.Equal(t, "clusters/west/map.yaml", report.Findings[0].File)
	assert.Equal(t, 1, report.Summary.Old)
	assert.Zero(t, report.Summary.Fixed)
}

func TestAFileNarrowsTheFindingsToItsOwn(t *testing.T) {
	t.Parallel()
	repo := oneApplication(t, badLabel)
	repo.Write(testrepo.Files{
		"shop/other.yaml": strings.Replace(badLabel, "settings", "other", 1),
		"shop/sound.yaml": strings.Replace(configMap, "name: ", "name: sound-", 1),
		"apps/audit.yaml": remoteApplication("audit"),
	})
	for file, want := range map[string][]string{
		"shop/other.yaml": {"shop/other.yaml"},
		"shop/sound.yaml": nil,
		"apps/shop.yaml":  {"shop/map.yaml", "shop/other.yaml"},
	} {
		report, status := lintJSON(t, repo.Path(file))
		var files []string
		for _, f := range report.Findings {
			files = append(files, f.File)
		}
		assert.Equal(t, want, files, file)
		assert.Equal(t, min(len(want), 1), status, file)
		assert.Empty(t, report.Unverified, file)
	}
}

func TestWhatAnUnrenderedSourceIsCalledChangesNoVerdict(t *testing.T) {
	t.Parallel()
	shop := strings.NewReplacer("platform.git", "gitops.git", "deploy", "shop", "platform}", "shop}").Replace(remoteApplication("shop"))
	for _, name := range []string{"guardrails", "policies", "mutators", "namespaces", "cluster-tenants"} {
		repo := testrepo.New(t, testrepo.Files{
			".synclint.yaml":         "require: [{kind: Namespace, names: [shop], labels: {team: a}}]\n",
			"apps/shop.yaml":         shop,
			"apps/" + name + ".yaml": remoteApplication(name),
			"shop/map.yaml":          configMap,
		})
		report, _ := lintJSON(t, repo.Dir)
		require.Len(t, report.Findings, 1, name)
		assert.Equal(t, "namespace-metadata", report.Findings[0].Rule, name)
		assert.Equal(t, 1, report.Summary.Errors, name)
	}
}
