package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/listing"
	"github.com/synclint/synclint/internal/testrepo"
	"github.com/synclint/synclint/internal/tree"
)

func applicationAt(name, path string) string {
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://github.com/acme/gitops.git", path: %s}
  destination: {name: in-cluster, namespace: default}
`, name, path)
}

func configMapNamed(name string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default}}\n", name)
}

// appOfAppsWithLeftover returns a repository whose files lie beneath prefix.
func appOfAppsWithLeftover(prefix string) testrepo.Files {
	return testrepo.Files{
		prefix + "root.yaml":      applicationAt("root", "apps"),
		prefix + "apps/shop.yaml": applicationAt("shop", "shop"),
		prefix + "shop/map.yaml":  configMapNamed("shop"),
		prefix + "more/wiki.yaml": applicationAt("wiki", "wiki"),
		prefix + "wiki/map.yaml":  configMapNamed("wiki"),
	}
}

func rootsJSON(t *testing.T, dir string) listing.Roots {
	t.Helper()
	out := run(t, "roots", dir, "--format", "json")
	var roots listing.Roots
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &roots), out.stderr)
	return roots
}

func TestRootsShowsEvidenceAndWhatIsUnreached(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t, appOfAppsWithLeftover(""))
	roots := rootsJSON(t, repo.Dir)
	require.Len(t, roots.Roots, 2)
	assert.Equal(t, "applied", roots.Roots[0].Standing)
	assert.Equal(t, []string{"it delivers other deliveries"}, roots.Roots[0].Evidence)
	assert.Equal(t, "guessed", roots.Roots[1].Standing)
	wiki := listing.Object{Kind: "Application", Namespace: "argocd", Name: "wiki"}
	assert.Equal(t, []listing.Unreached{{Object: wiki, File: "more/wiki.yaml", Line: 1}}, roots.Unreached)

	text := run(t, "roots", repo.Dir).stdout
	assert.Contains(t, text, "guessed: root . does not reach it\n")
	assert.Contains(t, text, "unreached: Application argocd/wiki (more/wiki.yaml:1)\n")

	named := rootsJSON(t, repo.Path("more"))
	require.Len(t, named.Roots, 1)
	assert.Equal(t, "applied", named.Roots[0].Standing)
}

func TestAProjectInASubdirectoryHasTheSameRoots(t *testing.T) {
	t.Parallel()
	files := appOfAppsWithLeftover("project/")
	files["project/.synclint.yaml"] = "version: 1\n"
	roots := rootsJSON(t, testrepo.New(t, files).Path("project"))
	assert.Len(t, roots.Roots, 2)
	require.Len(t, roots.Unreached, 1)
	assert.Equal(t, "project/more/wiki.yaml", roots.Unreached[0].File)
}

func TestARootThatIsTooLargeIsUnverified(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t, testrepo.Files{"shop/map.yaml": configMapNamed("shop")})
	repo.Write(testrepo.Files{"apps/shop.yaml": applicationAt("shop", "shop")})
	require.NoError(t, os.Truncate(repo.Path("apps/shop.yaml"), tree.MaxFileSize+1))
	r, _ := lintJSON(t, repo.Dir)
	require.Len(t, r.Unverified, 1)
	assert.Equal(t, "apps/shop.yaml", r.Unverified[0].File)
}

func TestARootThatASparseCheckoutLeavesOutDoesNotVanish(t *testing.T) {
	t.Parallel()
	origin := testrepo.New(t, testrepo.Files{"apps/shop.yaml": applicationAt("shop", "shop"), "shop/map.yaml": configMapNamed("shop")})
	origin.Commit("first")
	origin.Git("config", "uploadpack.allowFilter", "true")
	clone := t.TempDir()
	origin.Git("clone", "-q", "--filter=blob:none", "--sparse", "file://"+origin.Dir, clone)
	origin.Git("-C", clone, "sparse-checkout", "set", "shop")
	r, _ := lintJSON(t, clone)
	require.Len(t, r.Unverified, 1)
	assert.Contains(t, r.Unverified[0].Reason, "apps/shop.yaml")
}

func TestAFluxArtifactHoldsNoLinks(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t, testrepo.Files{
		"cluster/flux-system/gotk-sync.yaml": "",
		"cluster/shop.yaml":                  fluxKustomization("shop", "shop", ""),
		"common/map.yaml":                    configMapNamed("shop"),
	})
	require.NoError(t, os.Symlink("common", repo.Path("shop")))
	r, _ := lintJSON(t, repo.Dir)
	require.Len(t, r.Findings, 1)
	assert.Contains(t, r.Findings[0].Message, "path shop does not exist")
}

func TestAChartMayLinkToItsApplications(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t, testrepo.Files{
		"root/Chart.yaml":  "{apiVersion: v2, name: root, version: 1.0.0}\n",
		"root/values.yaml": "app: shop\n",
		"common/app.yaml":  applicationAt(`"{{ .Values.app }}"`, "shop"),
		"other/wiki.yaml":  applicationAt("wiki", "wiki"),
		"shop/map.yaml":    configMapNamed("shop"),
		"wiki/map.yaml":    configMapNamed("wiki"),
	})
	require.NoError(t, os.Symlink("../common", repo.Path("root/templates")))
	assert.Contains(t, run(t, "roots", repo.Dir).stdout, "Application shop (1 object)")
}

func TestRootsNamesAnAbsentSourceOnce(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t, testrepo.Files{
		"cluster/flux-system/gotk-sync.yaml": "",
		"cluster/shop.yaml":                  fluxKustomization("shop", "shop", ""),
		"shop/kustomization.yaml":            "resources: ['https://example.com/acme/bases.git/a?ref=v1', 'https://example.com/acme/bases.git/b?ref=v1']\n",
	})
	assert.Equal(t, 1, strings.Count(run(t, "roots", repo.Dir).stdout, "is not in the cache"))
}

func TestARootChartThatNeedsValuesSaysWhereToPutThem(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t, testrepo.Files{
		"apps/Chart.yaml": "{apiVersion: v2, name: apps, version: 1.0.0}\n",
		"apps/templates/shop.yaml": `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {{ .Values.name }}
  namespace: {{ .Values.argocd.namespace }}
`,
	})
	r, _ := lintJSON(t, repo.Dir)
	require.Len(t, r.Unverified, 1)
	assert.Contains(t, r.Unverified[0].Remedy, "values-NAME.yaml")
}

func TestRootsMarksAClusterThatIsOnlyPresumed(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t, testrepo.Files{
		"shop/map.yaml": configMapNamed("shop"),
		"set.yaml": `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: shop, namespace: argocd}
spec:
  generators: [{clusters: {selector: {matchLabels: {tier: edge}}}}]
  template:
    metadata: {name: "shop-{{name}}"}
    spec:
      project: default
      source: {repoURL: "https://github.com/acme/gitops.git", path: shop}
      destination: {server: "{{server}}", namespace: default}
`,
	})
	clusters := rootsJSON(t, repo.Dir).Clusters
	require.Len(t, clusters, 2)
	assert.False(t, clusters[0].Presumed)
	assert.True(t, clusters[1].Presumed)
	assert.Contains(t, run(t, "roots", repo.Dir).stdout, "1 object (it stands for whichever clusters a generator selects")
}
