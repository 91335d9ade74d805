package cli

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/casetest"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/testrepo"
)

func application(name, extra string) string {
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: default}
  source: {repoURL: "%[2]s", path: %[1]s, %[3]s}
`, name, testrepo.Origin, extra)
}

// withBystander returns a repository in which the Application "suspect" has the
// given files, and another has a fault that must be found whatever they do.
func withBystander(t *testing.T, suspect testrepo.Files) *testrepo.Repo {
	t.Helper()
	files := testrepo.Files{
		"apps/suspect.yaml":   application("suspect", ""),
		"apps/bystander.yaml": application("bystander", ""),
		"bystander/map.yaml":  "{apiVersion: v1, kind: ConfigMap, metadata: {name: map, labels: {team: two words}}}\n",
	}
	maps.Copy(files, suspect)
	return testrepo.New(t, files)
}

func chart(template string) testrepo.Files {
	return testrepo.Files{"suspect/Chart.yaml": "{apiVersion: v2, name: suspect, version: 1.0.0}\n", "suspect/templates/t.yaml": template}
}

func with(files testrepo.Files, name, text string) testrepo.Files {
	files[name] = text
	return files
}

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n"

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		text += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	return text
}

// nestedArchives returns a few kilobytes of chart that unpack to 4^depth times 8 MiB.
func nestedArchives(t *testing.T, depth int) string {
	t.Helper()
	files := map[string]string{"Chart.yaml": "{apiVersion: v2, name: inner, version: 1.0.0}\n"}
	if depth == 0 {
		files["filler"] = strings.Repeat("0", 8<<20)
	} else {
		inner := nestedArchives(t, depth-1)
		for i := range 4 {
			files[fmt.Sprintf("charts/inner-%d.tgz", i)] = inner
		}
	}
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for name, text := range files {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: "inner/" + name, Size: int64(len(text))}))
		_, err := archive.Write([]byte(text))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	require.NoError(t, zipped.Close())
	return packed.String()
}

func diamonds(levels int) testrepo.Files {
	files := testrepo.Files{fmt.Sprintf("suspect/%d/kustomization.yaml", levels): "resources: [map.yaml]\n"}
	files["suspect/kustomization.yaml"], files[fmt.Sprintf("suspect/%d/map.yaml", levels)] = "resources: [./0]\n", configMap
	for i := range levels {
		files[fmt.Sprintf("suspect/%d/kustomization.yaml", i)] = "resources: [./a, ./b]\n"
		for _, side := range []string{"a", "b"} {
			files[fmt.Sprintf("suspect/%d/%s/kustomization.yaml", i, side)] = fmt.Sprintf("{namePrefix: %s, resources: [../../%d]}\n", side, i+1)
		}
	}
	return files
}

func TestSourcesBeyondOurMeansAreUnverifiedAndStopNoOther(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	t.Cleanup(func() {
		server.Close()
		assert.Zero(t, requests.Load(), "lint used the network")
	})
	kustomization := func(text string) testrepo.Files {
		return testrepo.Files{"suspect/kustomization.yaml": text, "suspect/map.yaml": configMap}
	}
	const spins = 3 * time.Second
	for name, tc := range map[string]struct {
		files   testrepo.Files
		reason  string
		timeout time.Duration
	}{
		"alias bomb in a directory":     {files: testrepo.Files{"suspect/map.yaml": configMap + aliasBomb()}, reason: "added by aliases"},
		"alias bomb under Kustomize":    {files: with(kustomization("resources: [map.yaml]"), "suspect/map.yaml", configMap+aliasBomb()), reason: "added by aliases"},
		"alias bomb in values":          {files: with(chart(configMap), "suspect/values.yaml", aliasBomb()), reason: "added by aliases"},
		"alias bomb printed by a chart": {files: chart(configMap + aliasBomb()), reason: "added by aliases"},
		"alias to itself in a patch":    {files: kustomization("resources: [map.yaml]\npatches: [{patch: 'a: &a [*a]'}]"), reason: "added by aliases"},
		"deep nesting":                  {files: testrepo.Files{"suspect/map.yaml": configMap + "data: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000)}, reason: "levels of nesting"},
		"huge file":                     {files: testrepo.Files{"suspect/map.yaml": strings.Repeat("#", 33<<20)}, reason: "32 MiB for a file"},
		"endless template":              {files: chart("{{ range 99999999999 }}{{ range 99999999999 }}{{ end }}{{ end }}"), reason: "limit of 3 s", timeout: spins},
		"stacked diamonds":              {files: diamonds(30), reason: "limit of 3 s", timeout: spins},
		"allocating template":           {files: chart(`{{ repeat 9999999999 "x" }}`), reason: "2 GiB of memory"},
		"dict that holds itself":        {files: chart(`{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ $d }}`), reason: "of stack"},
		"too many objects":              {files: chart("{{ range 20001 }}\n---\nkind: A\n{{ end }}"), reason: "20000 objects"},
		"nested archives":               {files: with(chart(configMap), "suspect/charts/inner.tgz", nestedArchives(t, 3)), reason: "100 MiB"},
		"function of Helm 4":            {files: chart("{{ mustToYaml .Values }}"), reason: "Helm 4"},
		"failure after a lookup":        {files: chart(`{{ if not (lookup "v1" "Secret" "a" "b") }}{{ fail "install it first" }}{{ end }}`), reason: "looks objects up"},
		"failure for want of a CRD":     {files: chart(`{{ if not (.Capabilities.APIVersions.Has "example.com/v1") }}{{ fail "no" }}{{ end }}`), reason: "example.com/v1"},
		"remote schema":                 {files: with(chart(configMap), "suspect/values.schema.json", `{"$ref": "`+server.URL+`/s.json"}`), reason: "s.json is not in the cache"},
		"remote resource":               {files: kustomization("resources: [" + server.URL + "/r.yaml]"), reason: "r.yaml is not in the cache"},
		"remote base":                   {files: kustomization("resources: ['" + server.URL + "/a/b.git//c?ref=v1']"), reason: "b.git at v1 is not in the cache"},
		"local Git base":                {files: kustomization("resources: ['file:///srv/a.git//b']"), reason: "is not in the cache"},
		"remote patch":                  {files: kustomization("resources: [map.yaml]\npatches: [{path: " + server.URL + "/p.yaml}]"), reason: "p.yaml is not in the cache"},
		"remote patch of a transformer": {
			files:  with(kustomization("resources: [map.yaml]\ntransformers: [t.yaml]"), "suspect/t.yaml", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: '"+server.URL+"/p.yaml'}"),
			reason: "reads a URL",
		},
		"exec plugin": {
			files:  with(kustomization("generators: [g.yaml]"), "suspect/g.yaml", "{apiVersion: example.com/v1, kind: Vault, metadata: {name: g}}"),
			reason: "plugin Vault is not run",
		},
		"absolute path":      {files: kustomization("resources: [/etc/hostname]"), reason: "outside the repository"},
		"path above the top": {files: kustomization("resources: [../../outside.yaml]"), reason: "outside the repository"},
		"panic in Kustomize": {files: with(kustomization("resources: [map.yaml]\nnamePrefix: a"), "suspect/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: 'a,b'}}"), reason: "crashed"},
		"endless Jsonnet":    {files: testrepo.Files{"suspect/a.jsonnet": "local f(n) = if n == 0 then 0 else f(n - 1) + f(n - 1); f(99)"}, reason: "limit of 3 s", timeout: spins},
		"endless set template": {
			files: testrepo.Files{"apps/suspect.yaml": `{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: s, namespace: argocd}, spec: {goTemplate: true,
  generators: [{list: {elements: [{a: b}]}}], template: {metadata: {name: "{{ range 99999999999 }}{{ range 99999999999 }}{{ end }}{{ end }}"}, spec: {project: default, destination: {}}}}}`},
			reason: "limit of 3 s", timeout: spins,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, err := lint.Run(t.Context(), lint.Options{Path: withBystander(t, tc.files).Dir, Timeout: tc.timeout})
			require.NoError(t, err)
			require.Len(t, r.Findings, 1, casetest.Summarize(r.Findings))
			assert.Equal(t, "bystander/map.yaml", r.Findings[0].File)
			require.Len(t, r.Unverified, 1)
			assert.Contains(t, r.Unverified[0].Reason, tc.reason)
			assert.NotEmpty(t, r.Unverified[0].File)
		})
	}
}

func TestLinksAreFollowedOnlyWithinTheRepository(t *testing.T) {
	t.Parallel()
	const leak = "{apiVersion: v1, kind: ConfigMap, metadata: {name: leak, labels: {a: not valid}}}\n"
	for name, tc := range map[string]struct {
		files testrepo.Files
		link  string
	}{
		"directory source": {testrepo.Files{"suspect/map.yaml": configMap}, "suspect/link.yaml"},
		"kustomization":    {testrepo.Files{"suspect/kustomization.yaml": "resources: [link.yaml]"}, "suspect/link.yaml"},
		"chart":            {chart(configMap), "suspect/templates/link.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := withBystander(t, with(tc.files, "inside.txt", leak))
			require.NoError(t, os.WriteFile(repo.Path("../outside.txt"), []byte(leak), 0o600))
			for target, isFollowed := range map[string]bool{"inside.txt": true, "../outside.txt": false} {
				relative, err := filepath.Rel(filepath.Dir(repo.Path(tc.link)), repo.Path(target))
				require.NoError(t, err)
				repo.Remove(tc.link)
				require.NoError(t, os.Symlink(relative, repo.Path(tc.link)))
				r, _ := lintJSON(t, repo.Dir)
				isRead := slices.ContainsFunc(r.Findings, func(f lint.Finding) bool { return f.Object.Name == "leak" })
				assert.Equal(t, isFollowed, isRead, casetest.Summarize(r.Findings))
				assert.Equal(t, isFollowed, len(r.Unverified) == 0, "a link that is not followed is unverified")
			}
		})
	}
}

func TestRandomValuesReachNoFinding(t *testing.T) {
	t.Parallel()
	repo := withBystander(t, chart("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: job-{{ randAlpha 12 | lower }}\n  labels: {a: not valid}\n"))
	first, _ := lintJSON(t, repo.Dir, "--no-cache")
	second, _ := lintJSON(t, repo.Dir, "--no-cache")
	require.Len(t, first.Findings, 2)
	assert.Contains(t, first.Findings[1].Message, "job-<varies>")
	assert.Equal(t, first, second)
}

func TestACustomSchemaDoesNotOutliveItsBuild(t *testing.T) {
	t.Parallel()
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: %s, image: x}]}}\n"
	files := testrepo.Files{}
	for _, dir := range []string{"a", "b", "c", "d"} {
		files[dir+"/pod.yaml"], files[dir+"/patch.yaml"] = fmt.Sprintf(pod, dir, "first"), fmt.Sprintf(pod, dir, "second")
		files[dir+"/kustomization.yaml"] = "resources: [pod.yaml]\npatches: [{path: patch.yaml}]\n"
	}
	files["a/kustomization.yaml"] += "openapi: {path: schema.json}\n"
	files["a/schema.json"] = `{"definitions": {}}`
	p, err := lint.Predict(t.Context(), lint.Options{Path: testrepo.New(t, files).Dir, Workers: 1, NoCache: true})
	require.NoError(t, err)
	require.Len(t, p.Clusters, 4)
	for _, c := range p.Clusters[1:] {
		assert.Contains(t, string(c.Objects[0].JSON), "first", "the patch replaced the containers in %s", c.Name)
	}
}
