package kustomize

import (
	"errors"
	"slices"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/worker"
)

// checkRestrictions applies Kustomize's default load restriction. Doing so here
// lets controllers that differ in it share one build.
func (p *plan) checkRestrictions(n *node) {
	for _, entry := range slices.Concat(n.file.Resources, n.file.Uses()) {
		if n.resources[entry].base != nil {
			continue
		}
		name, err := n.tree.Resolve(n.join(entry).name)
		if err != nil || tree.Within(name, n.name) || n.tree.IsDir(name) {
			continue
		}
		if setting := p.forbids(FilesAbove); setting != "" {
			p.job.Fail(p.entryAt(n, entry), "list a directory with a kustomization of its own, or build with --load-restrictor LoadRestrictionsNone",
				"%s lies outside the kustomization in %s, and %s", name, n.name, setting)
		}
		return
	}
}

// checkTargets gives up on a kustomization in which a patch could be for any object.
func (p *plan) checkTargets(n *node) {
	for _, patch := range n.spec.Patches {
		if t := patch.Target; t != nil {
			for _, text := range []string{t.Kind, t.Name, t.Namespace, t.LabelSelector, t.AnnotationSelector} {
				if p.job.Unknown(p.entryAt(n, text), "a patch's target", text) {
					n.lack(everything)
				}
			}
		}
	}
}

// checkInline holds inline patches to the limits of files.
func (p *plan) checkInline(n *node) {
	texts := []string{}
	for _, patch := range slices.Concat(n.spec.Patches, n.spec.PatchesJson6902) {
		texts = append(texts, patch.Patch)
	}
	for _, patch := range n.spec.PatchesStrategicMerge {
		texts = append(texts, string(patch))
	}
	for _, text := range texts {
		if fault, ok := errors.AsType[*yamldoc.Error](yamldoc.Check([]byte(text))); ok {
			p.job.Gap(p.entryAt(n, text), worker.BeyondLimits, "an inline patch: %s", fault.Cause)
			n.lack(everything)
		}
	}
}
