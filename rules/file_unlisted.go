package rules

import (
	_ "embed"
	"fmt"
	"path"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/references"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

//go:embed file-unlisted.md
var fileUnlistedDoc string

var fileUnlisted = &analyzer.Rule{
	Name: "file-unlisted",
	Doc:  fileUnlistedDoc,
	Run:  checkFileUnlisted,
}

func checkFileUnlisted(p *analyzer.Pass) {
	if p.Base == nil {
		return
	}
	// What a new kustomization leaves out is one finding.
	groups := map[string][]*model.Omission{}
	var keys []string
	for _, omission := range p.Cluster.Rendering.Beside.Omissions() {
		if readerIn(p.Cluster, omission) == nil || !isForgotten(p, omission) {
			continue
		}
		key := omission.Path
		if dir := path.Dir(omission.Kustomization); !p.Base.Rendering.Beside.Exists(dir) {
			key = dir
		}
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], omission)
	}
	for _, key := range keys {
		p.Report(unlistedFinding(p.Cluster, key, groups[key]))
	}
}

// readerIn returns a delivery of a cluster that would apply an omission, or nil.
// Under a root that is only a guess, listing the file may change nothing.
func readerIn(c *cluster.Cluster, omission *model.Omission) *model.Delivery {
	for _, d := range omission.Deliveries {
		if d.Cluster == c.Cluster && !c.Rendering.Standings[d.Top()].Guessed {
			return d
		}
	}
	return nil
}

// isForgotten reports whether the change adds an omission, and nothing shows
// that it is left out on purpose.
func isForgotten(p *analyzer.Pass, omission *model.Omission) bool {
	before := p.Base.Rendering.Beside
	now := p.Cluster.Rendering.Beside
	if omission.Commented || before.Exists(omission.Path) || isRunByHand(omission, before) {
		return false
	}
	reader := readerIn(p.Cluster, omission)
	needsListing := func(o *model.Object) bool {
		// People apply an Application by hand to start Argo CD off.
		return o.GroupKind != model.ApplicationKind && !isToolInput(o) && !isDeliveredBy(reader, o) && !isMoved(o, before, now)
	}
	if !slices.ContainsFunc(omission.Objects(), needsListing) {
		return false
	}
	isSign := func(m *references.Missing) bool { return m.Sign != nil && m.Sign.Omission == omission }
	return !slices.ContainsFunc(references.AllMissing(p.Cluster), isSign) && !now.NamesPath(omission.Path)
}

// isRunByHand tells a Job beside a kustomization that left another Job out before
// the change: people keep one-off tasks there.
func isRunByHand(omission *model.Omission, before *model.Beside) bool {
	isJobBeside := func(other *model.Omission) bool {
		isJob := func(o *model.Object) bool { return o.Group == "batch" && o.Kind == "Job" }
		return other.Kustomization == omission.Kustomization && slices.ContainsFunc(other.Objects(), isJob)
	}
	return isJobBeside(omission) && slices.ContainsFunc(before.Omissions(), isJobBeside)
}

// isDeliveredBy reports whether a delivery has an object already. Another file
// with that object is then a patch or an alternative, and no complete manifest.
func isDeliveredBy(d *model.Delivery, o *model.Object) bool {
	return slices.ContainsFunc(d.Objects, func(other *model.Object) bool {
		inNamespace := o.Namespace == "" || o.Namespace == other.Namespace
		return other.GroupKind == o.GroupKind && other.Name == o.Name && inNamespace
	})
}

// isMoved reports whether the change takes an object from a file that nothing
// delivered either.
func isMoved(o *model.Object, before, now *model.Beside) bool {
	return slices.ContainsFunc(before.Defining(o.GroupKind, o.Name), func(old *model.Object) bool {
		return !now.Exists(old.At().Locate().File)
	})
}

// toolGroups are the API groups of files that a program other than the API
// server reads.
var toolGroups = []string{
	"cli.kyverno.io", "chainsaw.kyverno.io", "kuttl.dev", "test.gatekeeper.sh", "viaduct.ai", "kpt.dev", "skaffold",
	"backstage.io", "kind.x-k8s.io", "k3d.io", "eksctl.io",
}

func isToolInput(o *model.Object) bool {
	isLocal := o.Annotation("config.kubernetes.io/local-config") == "true" || o.Annotation("config.kubernetes.io/function") != ""
	return isLocal || o.Version == "builtin" || slices.Contains(toolGroups, o.Group)
}

func unlistedFinding(c *cluster.Cluster, key string, omissions []*model.Omission) analyzer.Finding {
	first := omissions[0]
	var entries, objects []string
	for _, omission := range omissions {
		entries = append(entries, omission.Entry)
		for _, o := range omission.Objects() {
			objects = append(objects, o.String())
		}
	}
	return analyzer.Finding{
		Severity: model.Warning,
		Subject:  first.Objects()[0].ID,
		Key:      key,
		Message:  fmt.Sprintf("%s will not be applied: %s does not list the new %s", display.And(objects), first.Kustomization, display.And(entries)),
		At:       first.At,
		Related:  []analyzer.Related{{At: first.Resources, Message: "not listed here"}},
		Why:      "Kustomize builds only what a kustomization lists",
		Help:     fmt.Sprintf("add %s to its resources; to leave a file out on purpose, name it in a comment there", display.And(entries)),
		Via:      readerIn(c, first),
	}
}
