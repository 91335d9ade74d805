package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/conflict"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// An overreach is a delivery that reads its children's files as well as their specs. A Flux
// Kustomization does if no kustomization.yaml stops it, and an Application with directory.recurse.
type overreach struct {
	parent   *model.Delivery
	children []*model.Delivery
	shares   []conflict.Share
}

// reportOverreachingParents makes one finding of all that a delivery shares
// with several of its children, and returns the other shares. A change is shown
// each object that it adds to the overlap, so with a base it returns them all.
func reportOverreachingParents(p *analyzer.Pass, shares []conflict.Share) []conflict.Share {
	const several = 3
	if p.Cluster.Policy.JudgesChange || p.Cluster.Symbolic {
		return shares
	}
	reported := map[*model.Delivery]bool{}
	for _, o := range overreaches(shares) {
		if len(o.children) >= several {
			reported[o.parent] = true
			p.Report(overreachFinding(o))
		}
	}
	return slices.DeleteFunc(shares, func(share conflict.Share) bool {
		parent, _ := parentAndChild(share)
		return reported[parent]
	})
}

func overreaches(shares []conflict.Share) []*overreach {
	var all []*overreach
	byParent := map[*model.Delivery]*overreach{}
	for _, share := range shares {
		parent, child := parentAndChild(share)
		if parent == nil {
			continue
		}
		o := byParent[parent]
		if o == nil {
			o = &overreach{parent: parent}
			byParent[parent] = o
			all = append(all, o)
		}
		o.shares = append(o.shares, share)
		if !slices.Contains(o.children, child) {
			o.children = append(o.children, child)
		}
	}
	return all
}

// parentAndChild returns a share's two deliveries if they are of one kind and
// read one file, of which one applies the other. It returns nils otherwise, and
// for a child that only reads its own spec again, which the parent has to read.
func parentAndChild(share conflict.Share) (parent, child *model.Delivery) {
	parent = share.First.Delivery
	child = share.Second.Delivery
	if parent.Parent == child {
		parent, child = child, parent
	}
	areRelated := parent.Kind == child.Kind && child.Parent == parent && readsRecursively(parent)
	if !areRelated || child.ID() == share.First.ID || !isOneDocument(share) {
		return nil, nil
	}
	return parent, child
}

func readsRecursively(d *model.Delivery) bool {
	if d.App == nil {
		return d.Flux != nil
	}
	sources, _ := d.App.ActiveSources()
	return slices.ContainsFunc(sources, func(source model.AppSource) bool { return source.Filter().Recurse })
}

// gravest returns the first of the shares with the greatest impact, and that impact.
func (o *overreach) gravest() (conflict.Share, model.Severity) {
	impactOf := func(share conflict.Share) model.Severity { return impactOfOverlap([]conflict.Share{share}, false) }
	share := slices.MaxFunc(o.shares, func(a, b conflict.Share) int { return cmp.Compare(impactOf(a), impactOf(b)) })
	return share, impactOf(share)
}

func overreachFinding(o *overreach) analyzer.Finding {
	var names []string
	for _, child := range o.children {
		names = append(names, child.Name)
	}
	share, impact := o.gravest()
	outcome := "when one of them drops its copy, it may delete the other's"
	if len(share.Fields) > 0 {
		outcome = fmt.Sprintf("the copies of %s differ in %s, and so change back and forth", share.Second, describeFields(share.Fields))
	}
	f := analyzer.Finding{
		Severity: impact,
		Doubts:   failingDoubts(share),
		Subject:  o.parent.ID(),
		Key:      "children",
		Message:  fmt.Sprintf("%s applies the same files as its children %s: %s", o.parent, display.And(names), outcome),
		At:       o.parent.Spec.At("spec", "path"),
		Related:  []analyzer.Related{{At: share.Second.At("metadata", "name"), Message: "both apply this"}},
		Why:      "Flux reads every directory beneath a path, unless a kustomization.yaml says what to read",
		Help:     "give its path a kustomization.yaml that lists only the files of the child Kustomizations",
		Via:      o.parent,
	}
	if o.parent.App != nil {
		f.At = o.parent.Spec.At("metadata", "name")
		f.Why = "with directory.recurse, Argo CD reads every directory beneath a path"
		f.Help = "set directory.include or directory.exclude so that it reads only the files of the child Applications"
	}
	return f
}
