package argocd_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/testrepo"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render"
)

const ownSource = `repoURL: "https://github.com/acme/gitops.git", path: web`

func application(source string) string {
	return `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: subject, namespace: argocd}
spec:
  project: default
  source: {` + source + `}
  destination: {name: in-cluster, namespace: default}
`
}

func object(apiVersion, kind, name string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s}\n", apiVersion, kind, name)
}

func settings(name, data string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, namespace: argocd}\ndata: {%s}\n", name, data)
}

func TestExcludedKinds(t *testing.T) {
	for setting, want := range map[string][]string{
		``: {"map", "address", "backup"},
		`resource.exclusions: '[{apiGroups: [""], kinds: [Endpoints]}]'`:              {"map", "backup"},
		`resource.exclusions: '[{apiGroups: ["*.io"], kinds: ["*"]}]'`:                {"map", "address"},
		`resource.exclusions: '[{kinds: [Backup], clusters: ["https://kuber*"]}]'`:    {"map", "address"},
		`resource.exclusions: '[{kinds: [Backup], clusters: ["https://elsewhere"]}]'`: {"map", "address", "backup"},
		`resource.inclusions: '[{kinds: [ConfigMap, Lease]}]'`:                        {"map"},
		`resource.inclusions: '[{kinds: [Secret], clusters: ["https://elsewhere"]}]'`: {"map", "address", "backup"},
	} {
		d := deliver(t, repositoryOf(testrepo.Files{
			"argocd/all.yaml": application(ownSource) + settings("argocd-cm", setting),
			"web/all.yaml": object("v1", "ConfigMap", "map") + object("v1", "Endpoints", "address") +
				object("velero.io/v1", "Backup", "backup") + object("coordination.k8s.io/v1", "Lease", "lease"),
		}))
		assert.Equal(t, want, names(d.Objects), setting)
		assert.Len(t, d.App.Excluded, 4-len(want), setting)
	}
}

func TestKustomizeImages(t *testing.T) {
	for argument, want := range map[string]string{
		"web:3":         "web:3",
		"web=*:3":       "mirror/web:3",
		"web=other:*":   "other:2",
		"unused=else:1": "mirror/web:2",
	} {
		d := deliver(t, repositoryOf(testrepo.Files{
			"argocd/app.yaml":        application(fmt.Sprintf("%s, kustomize: {images: [%q]}", ownSource, argument)),
			"web/kustomization.yaml": "resources: [pod.yaml]\nimages: [{name: web, newName: mirror/web, newTag: '2'}]\n",
			"web/pod.yaml":           object("v1", "Pod", "web") + "spec: {containers: [{name: web, image: 'web:1'}]}\n",
		}))
		require.Len(t, d.Objects, 1, causes(d))
		assert.Contains(t, string(d.Objects[0].JSON), fmt.Sprintf(`"image":%q`, want), argument)
	}
}

func TestBuildOptionsOfAKustomizeVersion(t *testing.T) {
	const (
		general = "kustomize.buildOptions: --load-restrictor LoadRestrictionsNone"
		own     = "kustomize.buildOptions.v5: --load-restrictor LoadRestrictionsNone"
	)
	for _, tc := range []struct {
		argoCD, setting string
		builds          bool
	}{
		{"3.1", own, true}, {"3.1", general, false},
		{"3.2", own, false}, {"3.2", general, true},
		{"", own, true}, {"", general, true}, {"", "", false},
	} {
		repo := repositoryOf(testrepo.Files{
			"argocd/all.yaml":        application(ownSource+", kustomize: {version: v5}") + settings("argocd-cm", tc.setting),
			"web/kustomization.yaml": "resources: [../map.yaml]\n",
			"map.yaml":               object("v1", "ConfigMap", "map"),
		})
		if version, ok := model.ParseVersion(tc.argoCD); ok {
			repo.ArgoCD = version
		}
		assert.Equal(t, tc.builds, deliver(t, repo).Complete(), "%+v", tc)
	}
}

func TestALinkOutOfTheRepositoryFailsEveryApplication(t *testing.T) {
	server := func(args string) string {
		return "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: argocd-repo-server, namespace: argocd}\n" +
			"spec: {template: {spec: {containers: [{name: server, args: [" + args + "]}]}}}\n"
	}
	defaults := settings("argocd-cmd-params-cm", "")
	for _, tc := range []struct {
		name, target, installation string
		failures, doubts           int
	}{
		{"within", "../web/map.yaml", defaults + server(""), 0, 0},
		{"dangling", "nothing", defaults + server(""), 0, 0},
		{"climbing", "../../secrets", defaults + server(""), 1, 0},
		{"absolute", "/etc/hosts", defaults + server(""), 1, 0},
		{"settings unknown", "/etc/hosts", "", 1, 1},
		{"allowed by the flag", "/etc/hosts", defaults + server("--allow-oob-symlinks"), 0, 0},
		{"allowed by the setting", "/etc/hosts", settings("argocd-cmd-params-cm", `reposerver.allow.oob.symlinks: "true"`), 0, 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			repo := render.Repository{Tree: tree.New(map[string]*tree.File{
				"argocd/all.yaml": tree.Bytes("argocd/all.yaml", []byte(application(ownSource))),
				"web/map.yaml":    tree.Bytes("web/map.yaml", []byte(object("v1", "ConfigMap", "map"))),
				"notes/link":      tree.NewLink("notes/link", func() ([]byte, error) { return []byte(tc.target), nil }),
			})}
			repo.Common.Existing = []*tree.File{tree.Bytes("existing.yaml", []byte(object("v1", "Namespace", "argocd")+tc.installation))}
			d := deliver(t, repo)
			assert.Equal(t, []string{"map"}, names(d.Objects), "the source is still checked")
			require.Len(t, d.Failures, tc.failures)
			for _, failure := range d.Failures {
				assert.Len(t, failure.Doubts, tc.doubts)
				assert.Equal(t, "notes/link", failure.At.Locate().File)
			}
		})
	}
}

func TestAnOCISourceIsNamedByItsURLAlone(t *testing.T) {
	const source = `repoURL: "oci://registry.example.com/charts/web", chart: other, targetRevision: 1.x, helm: {valuesObject: {a: b}}`
	d := deliver(t, repositoryOf(testrepo.Files{"argocd/app.yaml": application(source)}))
	require.Len(t, d.Gaps, 1)
	assert.Equal(t, "OCI artifact oci://registry.example.com/charts/web at 1.x", d.Gaps[0].Source)
	require.Len(t, d.Charts, 1, "its values are read without the chart")
	assert.Equal(t, "web", d.Charts[0].Name)
}

func TestKustomizationsInADirectorySourceAreOneFailure(t *testing.T) {
	const kustomization = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: []\n"
	d := deliver(t, repositoryOf(testrepo.Files{
		"argocd/app.yaml":          application(ownSource + ", directory: {recurse: true}"),
		"web/a/kustomization.yaml": kustomization,
		"web/b/kustomization.yaml": kustomization,
	}))
	require.Len(t, d.Failures, 1)
	assert.Contains(t, d.Failures[0].Cause, "web/a/kustomization.yaml")
	assert.Equal(t, model.Path{"spec", "source", "directory", "recurse"}, d.Failures[0].At.Locate().Field)
}

func TestVaultPlaceholdersAreUnknown(t *testing.T) {
	for metadata, unknown := range map[string]bool{
		`labels: {a: "<path:secret/data/web#team>"}`:                           true,
		`labels: {a: "<team>"}, annotations: {avp.kubernetes.io/path: secret}`: true,
		`labels: {a: "<team>"}`:                                                false,
		`labels: {a: "path:team"}`:                                             false,
	} {
		d := deliver(t, repositoryOf(testrepo.Files{
			"argocd/app.yaml": application(ownSource),
			"web/map.yaml":    object("v1", "ConfigMap", "map, "+metadata),
		}))
		require.Len(t, d.Objects, 1)
		assert.Equal(t, unknown, model.IsUnknown(d.Objects[0].Label("a")), metadata)
	}
}
