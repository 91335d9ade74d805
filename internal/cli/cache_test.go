package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/casetest"
	"github.com/synclint/synclint/internal/fleet"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/testrepo"
)

func newFleet(t *testing.T, apps int) (*fleet.Fleet, *testrepo.Repo) {
	t.Helper()
	f, err := fleet.Generate(apps, 7)
	require.NoError(t, err)
	repo := testrepo.New(t, f.Files)
	repo.Commit("fleet")
	return f, repo
}

func TestFleetGivesExactlyItsPlantedFaults(t *testing.T) {
	t.Parallel()
	// More than 64 Flux applications make their root build in pieces.
	f, repo := newFleet(t, 160)
	repo.Write(f.Change)
	faults := func(args ...string) (found []fleet.Fault) {
		report, _ := lintJSON(t, repo.Dir, args...)
		assert.Empty(t, report.Unverified)
		for _, finding := range report.Findings {
			found = append(found, fleet.Fault{Rule: finding.Rule, App: cmp.Or(finding.Object.Namespace, finding.Object.Name)})
		}
		return found
	}
	assert.ElementsMatch(t, append(f.Faults, f.Added), faults())
	assert.Equal(t, []fleet.Fault{f.Added}, faults("--base", "HEAD"))
}

// mutate edits, adds, deletes or renames one file.
func mutate(rng *rand.Rand, repo *testrepo.Repo, files map[string]string) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return name == ".synclint.yaml" })
	name := names[rng.IntN(len(names))]
	text := files[name]
	neighbours := []string{"kustomization.yaml", "kustomization.yml", "extra.yaml", "values.yaml"}
	other := path.Join(path.Dir(name), neighbours[rng.IntN(len(neighbours))])
	lines := strings.SplitAfter(text, "\n")
	switch rng.IntN(6) {
	case 0:
		line := rng.IntN(len(lines))
		files[name] = strings.Join(slices.Delete(lines, line, line+1), "")
	case 1:
		files[name] = strings.NewReplacer("team:", "crew:", "owner:", "keeper:", "app: worker", "app: two words").Replace(text)
	case 2:
		files[name] = "# moved down\n" + text
	case 3:
		files[other] = files[names[rng.IntN(len(names))]]
	case 4:
		delete(files, name)
	case 5:
		delete(files, name)
		files[other] = text
	}
	repo.Remove(name)
	repo.Write(files)
}

// chartRepository has the renders that the fleet lacks: charts that read other
// files, make Secrets, call random functions and ask for CRDs, and a kustomization
// that only a worker builds.
func chartRepository() testrepo.Files {
	files := testrepo.Parse(`
-- shop/Chart.yaml --
apiVersion: v2
name: shop
version: 1.0.0
dependencies: [{name: db, version: 1.0.0, repository: file://../db}]
-- shop/values.yaml --
team: shop
owner:
-- shop/values-prod.yaml --
team: prod
---
owner: sales
-- shop/values-test.yaml --
team: test
-- shop/labels/extra.yaml --
app: worker
-- shop/crds/carts.yaml --
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: carts.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Cart, plural: carts}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
-- shop/templates/objects.yaml --
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels:
    team: {{ .Values.team }}
    owner: {{ .Values.owner | default "nobody" }}
    {{- range $name, $_ := .Files.Glob "labels/*" }}
    {{- $.Files.Get $name | nindent 4 }}
    {{- end }}
{{- if .Capabilities.APIVersions.Has "example.com/v1" }}
---
{apiVersion: example.com/v1, kind: Cart, metadata: {name: {{ .Release.Name }}}}
{{- end }}
-- db/Chart.yaml --
{apiVersion: v2, name: db, version: 1.0.0}
-- db/templates/secret.yaml --
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-db
stringData:
  user: admin
  password: {{ randAlphaNum 16 }}
-- keys/kustomization.yaml --
buildMetadata: [originAnnotations]
secretGenerator:
  - name: keys
    envs: [keys.env]
-- keys/keys.env --
TOKEN=hunter2
`)
	for _, stage := range []string{"prod", "test"} {
		app := application("shop", "helm: {valueFiles: [values-"+stage+".yaml]}")
		files["apps/"+stage+".yaml"] = strings.Replace(app, "name: shop", "name: "+stage, 1)
	}
	files["apps/keys.yaml"] = application("keys", "")
	return files
}

// assertCacheChangesNothing edits a repository at random, and after each edit
// compares a run that keeps its cache with one that has none.
func assertCacheChangesNothing(t *testing.T, seed uint64, files map[string]string) {
	t.Helper()
	repo := testrepo.New(t, files)
	repo.Commit("start")
	rng := rand.New(rand.NewPCG(seed, 1))
	cache := t.TempDir()
	original := maps.Clone(files)
	distinct := map[string]bool{}
	for step := range 14 {
		// Faults add up until nothing renders, so go back now and then.
		if step%5 == 4 {
			repo.Remove(slices.Collect(maps.Keys(files))...)
			files = maps.Clone(original)
		}
		mutate(rng, repo, files)
		opts := lint.Options{Path: repo.Dir, CacheDir: cache, Workers: 3}
		if step%2 == 1 {
			opts.Base = "HEAD"
		}
		cached, err := lint.Run(t.Context(), opts)
		require.NoError(t, err)
		opts.NoCache = true
		opts.Workers = 1
		plain, err := lint.Run(t.Context(), opts)
		require.NoError(t, err)
		require.JSONEq(t, asJSON(t, plain), asJSON(t, cached), "step %d", step)
		distinct[fmt.Sprint(plain.Summary.Objects, casetest.Summarize(slices.Concat(plain.Findings, plain.Old)))] = true
	}
	assert.Greater(t, len(distinct), 2, "the edits should make a difference")
}

func asJSON(t *testing.T, r *lint.Report) string {
	t.Helper()
	data, err := json.Marshal(r)
	require.NoError(t, err)
	return string(data)
}

func TestCacheAndWorkersNeverChangeAReport(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("fleet ", seed), func(t *testing.T) {
			t.Parallel()
			f, err := fleet.Generate(8, 7)
			require.NoError(t, err)
			assertCacheChangesNothing(t, seed, f.Files)
		})
		t.Run(fmt.Sprint("charts ", seed), func(t *testing.T) {
			t.Parallel()
			assertCacheChangesNothing(t, seed, chartRepository())
		})
	}
}

func TestCacheRendersOnlyWhatReadsAChangedFile(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t, chartRepository())
	repo.Commit("start")
	cache := t.TempDir()
	progress := func() string { return run(t, "lint", repo.Dir, "--verbose", "--cache-dir", cache).stderr }
	progress()
	assert.Contains(t, progress(), "(0 run, ", "renders with Secrets are kept too")

	repo.Write(testrepo.Files{"shop/README.md": "No template reads this.\n"})
	repo.Commit("describe the chart")
	assert.Contains(t, progress(), "(0 run, ", "a later commit finds the repository's key")

	// A release is rendered before its CRD is known, and again after.
	repo.Write(testrepo.Files{"shop/values-test.yaml": "team: qa\n"})
	assert.Contains(t, progress(), "(2 run, ")
	repo.Write(testrepo.Files{"shop/labels/extra.yaml": "app: web\n"})
	assert.Contains(t, progress(), "(4 run, ")
}

func TestRenderPrintsInOneOrder(t *testing.T) {
	t.Parallel()
	files := chartRepository()
	files["shop/templates/each.yaml"] = `{{ range keys (dict "a" 1 "b" 2 "c" 3 "d" 4 "e" 5 "f" 6) }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ $.Release.Name }}-{{ . }}}}
{{ end }}`
	repo := testrepo.New(t, files)
	first := run(t, "render", repo.Dir, "--no-cache")
	require.Contains(t, first.stdout, "name: prod-f")
	for range 3 {
		assert.Equal(t, first, run(t, "render", repo.Dir, "--no-cache"))
	}
}

func filesUnder(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		files[name] = string(data)
		return err
	}))
	return files
}

func TestCacheEntriesThatAreDamagedAreRebuilt(t *testing.T) {
	t.Parallel()
	_, repo := newFleet(t, 8)
	cache := t.TempDir()
	lintOnce := func() outcome { return run(t, "lint", repo.Dir, "--format", "json", "--verbose", "--cache-dir", cache) }
	first := lintOnce()
	assert.Contains(t, lintOnce().stderr, "(0 run, ")

	for _, damage := range []func(string) string{
		func(text string) string { return text[:len(text)/2] },
		func(text string) string { return strings.ReplaceAll(text, "a", "b") + "c" },
		func(string) string { return "" },
	} {
		for name, text := range filesUnder(t, cache) {
			require.NoError(t, os.WriteFile(name, []byte(damage(text)), 0o600))
		}
		again := lintOnce()
		assert.Equal(t, first.stdout, again.stdout)
		assert.NotContains(t, again.stderr, "(0 run, ")
		assert.Contains(t, lintOnce().stderr, "(0 run, ")
	}
}
