package change

import (
	"bytes"
	"path"
	"slices"

	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/model"
)

// A Keeper is another cluster that had what a deletion starts from, and keeps
// it only through a line that the change adds. The cluster that loses it was
// probably forgotten.
type Keeper struct {
	Cluster string
	// Object is what it keeps, and File is where the new line stands.
	Object *model.Object
	File   string
}

// Keeper returns the sign that the deletion's cluster was forgotten, or nil.
func (x *Diff) Keeper(deletion *Deletion) *Keeper {
	var loserReads []string
	if loser := x.Successor(deletion.Dropped.Delivery); loser != nil {
		loserReads = loser.Inputs
	}
	for _, lost := range lostWith(deletion) {
		for _, former := range x.base.Rendering.Clusters {
			if former == lost.Delivery.Cluster {
				continue
			}
			kept := x.keptIn(former, lost)
			if kept == nil || len(kept.Delivery.Top().Doubts) > 0 {
				continue
			}
			if file := x.addedRoute(kept); file != "" && !slices.Contains(loserReads, file) {
				return &Keeper{Cluster: kept.Delivery.Cluster.Name, Object: kept, File: file}
			}
		}
	}
	return nil
}

// lostWith lists the dropped object, the deleted one, and the specs of the
// deliveries between the two, in that order.
func lostWith(deletion *Deletion) []*model.Object {
	lost := []*model.Object{deletion.Object}
	for d := deletion.Object.Delivery; lost[0] != deletion.Dropped && d != nil; d = d.Parent {
		if d.Spec == nil || d.Spec.Delivery == nil {
			break
		}
		lost = slices.Insert(lost, 0, d.Spec)
	}
	return lost
}

// keptIn returns the head's version of what another cluster of the base has in
// place of lost, or nil. An overlay may have given that another name or
// namespace, so an object that is written on the same line counts too.
func (x *Diff) keptIn(former *model.Cluster, lost *model.Object) *model.Object {
	head := x.inHead(former)
	if head == nil {
		return nil
	}
	writtenAt := lost.At().Locate().Position
	for _, o := range x.base.Peer(former).OfKind(lost.GroupKind) {
		kept := head.Object(o.ID)
		if o.Delivery == nil || kept == nil || kept.Delivery == nil {
			continue
		}
		// All of a set's Applications are written on one line, and are not the same.
		sharesFile := o.Delivery.Kind != model.ApplicationSet && slices.Contains(o.Delivery.Inputs, writtenAt.File)
		if o.ID == lost.ID || (sharesFile && o.At().Locate().Position == writtenAt) {
			return kept
		}
	}
	return nil
}

// addedRoute returns the file with a new line through which an object of the
// head is delivered, or "" if it arrives the way that it did.
func (x *Diff) addedRoute(o *model.Object) string {
	for d := o.Delivery; d != nil && o != nil; d = d.Parent {
		file := o.At().Locate().File
		prior := x.Predecessor(d)
		if prior == nil && d.Spec != nil {
			return d.Spec.At().Locate().File
		}
		if prior == nil || file == "" {
			return ""
		}
		if kustomization := x.addedEntry(d, file); kustomization != "" {
			return kustomization
		}
		// A directory without a kustomization delivers whatever is put into it.
		if !x.base.Rendering.Beside.Exists(file) {
			return file
		}
		o = d.Spec
	}
	return ""
}

// addedEntry returns a kustomization of d that gains an entry which leads to a
// file, or "". One that the base has too is preferred, as a moved one is all new.
func (x *Diff) addedEntry(d *model.Delivery, file string) string {
	before := x.base.Rendering.Beside
	after := x.head.Rendering.Beside
	found := ""
	for _, kustomization := range d.Inputs {
		for _, entry := range after.Lists(kustomization) {
			if slices.Contains(before.Lists(kustomization), entry) || !leadsTo(after, d, entry, file, map[string]bool{}) {
				continue
			}
			if before.Exists(kustomization) {
				return kustomization
			}
			found = kustomization
		}
	}
	return found
}

// leadsTo reports whether an entry of a kustomization is a file, or a directory
// whose kustomization leads to it.
func leadsTo(beside *model.Beside, d *model.Delivery, entry, file string, seen map[string]bool) bool {
	if entry == file {
		return true
	}
	if seen[entry] {
		return false
	}
	seen[entry] = true
	for _, input := range d.Inputs {
		if path.Dir(input) != entry {
			continue
		}
		for _, inner := range beside.Lists(input) {
			if leadsTo(beside, d, inner, file, seen) {
				return true
			}
		}
	}
	return false
}

// EmptiedGenerator returns the head's ApplicationSet generator that starts a
// deletion by no longer matching anything, although the files remain. A mistyped
// glob or label does that.
func (x *Diff) EmptiedGenerator(deletion *Deletion) (model.Ref, bool) {
	app := deletion.Dropped
	prior := app.Delivery
	if prior == nil || prior.Kind != model.ApplicationSet {
		return model.Ref{}, false
	}
	next := x.Successor(prior)
	stillGenerates := func(o *model.Object) bool { return o.Generator == app.Generator }
	if next == nil || slices.ContainsFunc(next.Objects, stillGenerates) {
		return model.Ref{}, false
	}
	if narrowedOnPurpose(prior.Spec, next.Spec) {
		return model.Ref{}, false
	}
	for d := deletion.Object.Delivery; d != prior.Parent; d = d.Parent {
		isGone := func(file string) bool { return !x.head.Rendering.Beside.Exists(file) }
		if slices.ContainsFunc(d.Inputs, isGone) {
			return model.Ref{}, false
		}
		// An unchanged set matches less only if a cluster's Secret changes.
		// Otherwise it is synclint's own configuration that has changed.
		if d.Spec == app && bytes.Equal(prior.Spec.JSON, next.Spec.JSON) && !x.staysRegistered(d) {
			return model.Ref{}, false
		}
	}
	return next.Spec.At("spec", "generators", model.Index(max(app.Generator-1, 0))), true
}

func (x *Diff) staysRegistered(app *model.Delivery) bool {
	home := x.inHead(app.Home)
	return home != nil && argocd.Registers(home, app)
}

// A generator is the part of an ApplicationSet's generator that names things
// one by one.
type generator struct {
	List struct {
		Elements []struct{} `json:"elements"`
	} `json:"list"`
	Git struct {
		Directories []gitPattern `json:"directories"`
		Files       []gitPattern `json:"files"`
	} `json:"git"`
	Matrix generators `json:"matrix"`
	Merge  generators `json:"merge"`
}

type generators struct {
	Generators []generator `json:"generators"`
}

type gitPattern struct {
	Exclude bool `json:"exclude"`
}

// narrowedOnPurpose reports whether a set loses a generator or an element of a
// list, or gains an exclusion. None of those is a pattern that fails to match.
func narrowedOnPurpose(before, after *model.Object) bool {
	old, _ := model.SpecOf[generators](before)
	now, _ := model.SpecOf[generators](after)
	return now.breadth() < old.breadth()
}

// breadth counts generators and list elements, less exclusions.
func (g generators) breadth() int {
	n := len(g.Generators)
	for _, member := range g.Generators {
		n += len(member.List.Elements) + member.Matrix.breadth() + member.Merge.breadth()
		for _, pattern := range slices.Concat(member.Git.Directories, member.Git.Files) {
			if pattern.Exclude {
				n--
			}
		}
	}
	return n
}
