package report

import (
	"fmt"

	"github.com/synclint/synclint/internal/diff"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
)

func at(file string, line, column, end int, excerpt string) lint.Location {
	return lint.Location{File: file, Line: line, Column: column, EndColumn: end, Revision: lint.Head, Excerpt: excerpt}
}

func emptyReport() *lint.Report {
	return &lint.Report{
		Version: lint.ReportVersion, Findings: []lint.Finding{}, Unverified: []lint.Unverified{},
		Notices: []string{}, Weakened: []lint.Weakening{}, Unreached: []lint.Unreached{}, Changes: []lint.Change{},
	}
}

// sampleReport has something of everything that a format can show.
func sampleReport() *lint.Report {
	r := emptyReport()
	r.Compared = true
	r.Findings = []lint.Finding{{
		Rule: "impersonation-rbac", Severity: model.Error, Fingerprint: "a1",
		Message:  `HelmRelease shop/cart will not install: ServiceAccount shop/deployer cannot list secrets in "shop"`,
		Location: at("apps/cart/release.yaml", 14, 23, 31, "  serviceAccountName: deployer"),
		Label:    "Helm runs as this account",
		Object:   lint.Object{Kind: "HelmRelease", Namespace: "shop", Name: "cart"},
		Related:  []lint.Related{{Location: at("tenants/shop/rbac.yaml", 9, 16, 28, "    resources: [namespaces]"), Message: "its only grant"}},
		Why:      "Helm keeps release history in Secrets, and reads it before it installs or upgrades anything",
		Via:      "Kustomization flux-system/apps > apps/cart",
		Help:     `bind shop/deployer to a Role in "shop" that manages secrets`,
		Snippet:  "- apiGroups: [\"\"]\n  resources: [secrets]\n  verbs: [\"*\"]\n",
	}, {
		Rule: "namespace-metadata", Severity: model.Error, Fingerprint: "b2",
		Message:  "Namespace shop will lack the label istio-injection=enabled: Application shop creates it bare",
		Location: at("apps/my shop.yaml", 19, 9, 29, "      - CreateNamespace=true"),
		Object:   lint.Object{Kind: "Namespace", Name: "shop"},
		Related:  []lint.Related{{Location: at(".synclint.yaml", 5, 0, 0, ""), Message: "required here"}},
		Help:     "add it under spec.syncPolicy.managedNamespaceMetadata.labels",
		Fix: &lint.Fix{
			File: "apps/my shop.yaml", StartLine: 19, EndLine: 19,
			Text: "      - CreateNamespace=true\n    managedNamespaceMetadata:\n      labels:\n        istio-injection: enabled",
		},
	}, {
		Rule: "metadata-dropped", Severity: model.Note, Fingerprint: "c3",
		Message:  "Namespace maps loses the label team=geo",
		Location: lint.Location{File: "maps/namespace.yaml", Line: 106, Revision: lint.Base, Excerpt: "    team: geo"},
		Object:   lint.Object{Kind: "Namespace", Name: "maps"},
		Related:  []lint.Related{},
		Help:     "put it back",
	}}
	for i := range 4 {
		r.Findings = append(r.Findings, pruneRisk(i))
	}
	for i := range r.Findings {
		r.Findings[i].Clusters = []string{"prod"}
	}
	r.Old, r.Fixed = []lint.Finding{pruneRisk(8)}, []lint.Finding{pruneRisk(9)}
	for _, name := range []string{"redis", "nats"} {
		r.Unverified = append(r.Unverified, lint.Unverified{
			Object: lint.Object{Kind: "HelmRelease", Namespace: "data", Name: name}, File: "data/" + name + ".yaml", Line: 9,
			Reason: "HelmRelease data/" + name + ": its chart is not in the cache", Remedy: "run synclint fetch", Clusters: []string{"prod"},
			New: name == "redis",
		})
	}
	r.Unverified = append(r.Unverified, lint.Unverified{
		Object: lint.Object{Kind: "Secret", Namespace: "shop", Name: "token"}, File: "apps/cart/release.yaml", Line: 20,
		Reason: "Secret shop/token is not in the repository", Remedy: "list it under existing", Clusters: []string{"prod"}, New: true, Outside: true,
	})
	r.Unreached = []lint.Unreached{{Object: lint.Object{Kind: "Application", Namespace: "argocd", Name: "old"}, File: "retired/old.yaml", Line: 1}}
	r.Changes = sampleChanges()
	r.UnknownChanges = []lint.UnknownChange{{
		Object: lint.Object{Kind: "HelmRelease", Namespace: "data", Name: "redis"}, Clusters: []string{"prod"},
		Reason: "its chart is not in the cache", Remedy: "run synclint fetch", Objects: []lint.Object{{Kind: "Service", Namespace: "data", Name: "redis"}},
	}}
	r.Notices = []string{"https://git.example.com/gitops.git is taken to be a mirror of this repository"}
	r.Weakened = []lint.Weakening{{File: ".synclint.yaml", Line: 12, Message: "the rule pod-security is turned off"}}
	r.Namespaces = []lint.NamespaceChange{
		{Name: "shop", Clusters: []string{"prod", "staging"}, Created: true, Gained: []string{"team=web"}},
		{Name: "maps", Clusters: []string{"prod"}, Lost: []string{"team=geo"}},
		{Name: "legacy", Clusters: []string{"prod"}, Removed: true, Deleted: true},
	}
	r.Summary = lint.Summary{Errors: 2, Warnings: 4, Notes: 1, Unverified: 3, NewUnverified: 2, Unreached: 1, Old: 1, Fixed: 1, Clusters: 2, Objects: 48}
	return r
}

func sampleChanges() []lint.Change {
	both := []string{"prod", "staging"}
	removed := "the change removes Application legacy, which takes it along"
	update := func(name, before, after string) lint.Change {
		return lint.Change{
			Action: lint.Update, Object: lint.Object{Kind: "Deployment", Namespace: "shop", Name: name}, Clusters: both, Via: "Application shop",
			Diff: diffOf(before, after),
		}
	}
	const pod = `{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"example.com/shop:%s"}]}}}}`
	const labels = `{"metadata":{"labels":{"helm.sh/chart":"shop-%s"}}}`
	return []lint.Change{
		{Action: lint.Delete, Object: lint.Object{Kind: "Namespace", Name: "legacy"}, Clusters: both[:1], Via: "Application legacy", Reason: removed, Data: true},
		{Action: lint.Delete, Object: lint.Object{Kind: "Service", Namespace: "legacy", Name: "api"}, Clusters: both[:1], Via: "Application legacy", Reason: removed},
		{Action: lint.Orphan, Object: lint.Object{Kind: "ConfigMap", Namespace: "maps", Name: "tiles"}, Clusters: both[:1], Via: "Application maps", Reason: "Application maps prunes only when someone asks it to"},
		update("cart", fmt.Sprintf(labels, "1.0.0"), fmt.Sprintf(labels, "1.1.0")),
		update("web", fmt.Sprintf(pod, "1.4.2"), fmt.Sprintf(pod, "1.5.0")),
		update("worker", fmt.Sprintf(pod, "1.4.2"), fmt.Sprintf(pod, "1.5.0")),
		{Action: lint.Create, Object: lint.Object{Kind: "Service", Namespace: "shop", Name: "web"}, Clusters: both, Via: "Application shop"},
	}
}

func diffOf(before, after string) *diff.Diff {
	old, _ := model.ParseObject([]byte(before))
	now, _ := model.ParseObject([]byte(after))
	return diff.Objects(old, now, func(text string) string { return text })
}

func pruneRisk(i int) lint.Finding {
	name := fmt.Sprintf("team-%d", i)
	return lint.Finding{
		Rule: "namespace-prune-risk", Severity: model.Warning, Fingerprint: fmt.Sprintf("d%d", i),
		Message:  "Namespace " + name + " and all in it will be deleted if its manifest is moved",
		Location: at("teams/"+name+".yaml", 4, 9, 9+len(name), "  name: "+name),
		Object:   lint.Object{Kind: "Namespace", Name: name},
		Related:  []lint.Related{},
		Help:     "annotate " + name + " with argocd.argoproj.io/sync-options: Prune=false",
	}
}
