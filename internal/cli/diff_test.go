package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/testrepo"
)

type shownDiff struct {
	Version int
	Changes []struct {
		lint.Change
		Diff string
	}
	Unknown []lint.UnknownChange
}

// actions returns each change as "action Kind name".
func (d shownDiff) actions() []string {
	var actions []string
	for _, c := range d.Changes {
		actions = append(actions, c.Action+" "+c.Object.Kind+" "+c.Object.Name)
	}
	return actions
}

func diffOfCase(t *testing.T, c testrepo.Case) shownDiff {
	t.Helper()
	out := run(t, append([]string{"diff", c.Unpack(t).Dir, "--format", "json"}, c.Args()...)...)
	require.Zero(t, out.status, out.stderr)
	var shown shownDiff
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &shown))
	return shown
}

func changeCase(t *testing.T, name string) testrepo.Case {
	t.Helper()
	cases := testrepo.Cases(t, casesDir+"/change")
	i := slices.IndexFunc(cases, func(c testrepo.Case) bool { return strings.HasSuffix(c.Name, name) })
	require.GreaterOrEqual(t, i, 0, name)
	return cases[i]
}

// fluxClusters returns clusters that each apply the directory shop, with the
// variable CLUSTER, and the given files.
func fluxClusters(count int, files testrepo.Files) testrepo.Case {
	const shop = `---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec:
  interval: 1m
  path: ./shop
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substitute: {CLUSTER: %s}}
`
	files = maps.Clone(files)
	for i := range count {
		name := fmt.Sprint("site-", i)
		files["clusters/"+name+"/flux-system/gotk-sync.yaml"] = fluxBootstrap("./clusters/"+name) + fmt.Sprintf(shop, name)
	}
	return testrepo.Case{Files: files}
}

func configMapWith(name, data string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, namespace: default}\ndata: %s\n", name, data)
}

func TestDiffFollowsEachController(t *testing.T) {
	for name, want := range map[string][]string{
		"claim-guarded-in-base":            {"delete Kustomization notes", "delete Deployment notes", "orphan PersistentVolumeClaim notebooks"},
		"claim-moves-to-a-dependency":      {"update PersistentVolumeClaim uploads"},
		"force-recreates-a-claim":          {"delete PersistentVolumeClaim uploads"},
		"application-renamed-over-claim":   {"delete PersistentVolumeClaim uploads", "delete Application shop", "create Application store"},
		"cluster-is-unregistered":          {"delete Secret edge", "delete Application shop-edge", "orphan PersistentVolumeClaim uploads"},
		"templated-crd-switched-off":       {"delete CustomResourceDefinition issuers.example.com", "delete Issuer main", "update HelmRelease operator"},
		"root-points-at-another-directory": {"delete PersistentVolumeClaim uploads", "delete Kustomization shop", "update Kustomization flux-system"},
		"root-application-points-elsewhere": {
			"delete PersistentVolumeClaim uploads", "delete Deployment web", "delete Application shop", "delete Application root",
			"create Application notes", "create ConfigMap notes",
		},
		"cluster-directory-removed": {
			"orphan PersistentVolumeClaim uploads", "orphan GitRepository flux-system", "orphan Kustomization apps", "orphan Kustomization flux-system",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.ElementsMatch(t, want, diffOfCase(t, changeCase(t, name)).actions())
		})
	}
}

func TestDiffShowsAChangeToManyClustersOnce(t *testing.T) {
	t.Parallel()
	shown := diffOfCase(t, fluxClusters(4, testrepo.Files{
		"base:shop/settings.yaml": configMapWith("settings", `{site: "${CLUSTER}", theme: plain}`),
		"head:shop/settings.yaml": configMapWith("settings", `{theme: dark, site: "${CLUSTER}"}`),
		"base:shop/same.yaml":     configMapWith("same", `{a: b, c: d}`),
		"head:shop/same.yaml":     configMapWith("same", `{c: d, a: b}`),
	}))
	require.Equal(t, []string{"update ConfigMap settings"}, shown.actions())
	assert.Len(t, shown.Changes[0].Clusters, 4)
	assert.Equal(t, "  data.theme\n-   plain\n+   dark\n", shown.Changes[0].Diff)
}

func TestDiffComparesGeneratedObjectsAcrossTheirHashes(t *testing.T) {
	t.Parallel()
	const generator = "namespace: default\nconfigMapGenerator: [{name: settings, literals: [theme=%s]}]\n"
	c := fluxClusters(1, testrepo.Files{
		"base:shop/kustomization.yaml": fmt.Sprintf(generator, "plain"),
		"head:shop/kustomization.yaml": fmt.Sprintf(generator, "dark"),
	})
	text := run(t, append([]string{"diff", c.Unpack(t).Dir}, c.Args()...)...).stdout
	assert.Contains(t, text, "= replaces: settings-")
	assert.Contains(t, text, "  data.theme\n-   plain\n+   dark\n")
	assert.Contains(t, text, "1 deleted, 0 updated, 1 created")
}

func TestDiffCallsNothingDeletedOrCreatedThatWasNotRendered(t *testing.T) {
	sound := configMapWith("settings", "{}")
	const broken = "kind: [\n"
	for name, files := range map[string]testrepo.Files{
		"the head fails": {"base:shop/settings.yaml": sound, "head:shop/settings.yaml": broken},
		"the base fails": {"base:shop/settings.yaml": broken, "head:shop/settings.yaml": sound},
		"the head is not fetched": {
			"shop/settings.yaml":           sound,
			"base:shop/kustomization.yaml": "resources: [settings.yaml]\n",
			"head:shop/kustomization.yaml": "resources: [\"https://example.com/settings.yaml\"]\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shown := diffOfCase(t, fluxClusters(1, files))
			assert.Empty(t, shown.Changes)
			require.Len(t, shown.Unknown, 1)
			assert.Equal(t, "shop", shown.Unknown[0].Object.Name)
			assert.Equal(t, []lint.Object{{Kind: "ConfigMap", Namespace: "default", Name: "settings"}}, shown.Unknown[0].Objects)
		})
	}
}

func TestANamespaceThatCannotBeDeletedIsLeftBehindOnlyIfItIsDropped(t *testing.T) {
	t.Parallel()
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: kube-system}}\n"
	withHead := func(text string) testrepo.Case {
		return fluxClusters(1, testrepo.Files{
			"shop/settings.yaml":       configMapWith("settings", "{}"),
			"base:shop/namespace.yaml": namespace,
			"head:shop/namespace.yaml": text,
		})
	}
	assert.Empty(t, diffOfCase(t, withHead("kind: [\n")).Changes)

	dropped := diffOfCase(t, withHead("")).Changes
	require.Len(t, dropped, 1)
	assert.Contains(t, dropped[0].Reason, "refuses to delete")
}

func TestDiffNeedsABase(t *testing.T) {
	t.Parallel()
	out := run(t, "diff", testrepo.New(t, nil).Dir)
	assert.Equal(t, exitCannotRun, out.status)
	assert.Contains(t, out.stderr, "--base")
}

func TestLintCountsChangesAndNamesDeletions(t *testing.T) {
	t.Parallel()
	c := changeCase(t, "deletion-acknowledged")
	dir := c.Unpack(t).Dir
	text := run(t, append([]string{"lint", dir}, c.Args()...)...).stdout
	assert.True(t, strings.HasSuffix(text, "objects: 1 deleted, 1 updated, 0 created; deletes PersistentVolumeClaim wiki/thumbnails\n"), text)

	report, _ := lintJSON(t, dir, c.Args()...)
	assert.True(t, report.DeletesData())
	require.Len(t, report.Weakened, 1)
	assert.Equal(t, "a new comment acknowledges the deletion of PersistentVolumeClaim wiki/thumbnails", report.Weakened[0].Message)
}

func TestTheCommentThatTheHelpPrintsAcknowledgesTheDeletion(t *testing.T) {
	for _, name := range []string{"claim-pruned-while-mounted", "namespace-retired", "unused-definitions-are-one-finding"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := changeCase(t, name)
			repo := c.Unpack(t)
			report, _ := lintJSON(t, repo.Dir, c.Args()...)
			require.Len(t, report.Findings, 1)

			repo.Write(testrepo.Files{"deletions.yaml": report.Findings[0].Snippet + "\n"})
			report, _ = lintJSON(t, repo.Dir, c.Args()...)
			assert.Empty(t, report.Findings)
		})
	}
}

func TestEndingImpersonationIsSaidAloud(t *testing.T) {
	t.Parallel()
	const release = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %s, namespace: default}
spec:
  interval: 1m
  chart: {spec: {chart: cart, sourceRef: {kind: HelmRepository, name: charts}}}
`
	as := func(name, account string) string {
		return fmt.Sprintf(release, name) + "  serviceAccountName: " + account + "\n"
	}
	c := fluxClusters(2, testrepo.Files{
		"base:shop/cart.yaml": as("cart", "deployer"), "head:shop/cart.yaml": fmt.Sprintf(release, "cart"),
		"base:shop/till.yaml": as("till", "deployer"), "head:shop/till.yaml": as("till", "installer"),
	})
	report, _ := lintJSON(t, c.Unpack(t).Dir, c.Args()...)
	require.Len(t, report.Weakened, 1)
	assert.Equal(t, "shop/cart.yaml", report.Weakened[0].File)
	assert.Contains(t, report.Weakened[0].Message, "HelmRelease default/cart will no longer impersonate ServiceAccount default/deployer")
}
