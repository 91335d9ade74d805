// Package kustomize builds kustomizations with Kustomize's own library, as a
// controller has edited them, and traces the result back to files and patches.
package kustomize

import (
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
	"github.com/synclint/synclint/render/internal/worker"
)

// Options describe a build.
type Options struct {
	Tree *tree.Tree
	Dir  string
	// Edits may be nil.
	Edits *Edits
	// Flux writes a kustomization where there is none, and ignores the fields
	// of the top one that it does not know.
	Flux bool
	// Forbids, if set, returns what forbids a feature, or "". It is asked only
	// about those that the build uses.
	Forbids    func(Feature) string
	Kubernetes model.Version
	// MayBeAbsent, if set, tells the files that are made before a build.
	MayBeAbsent func(name string) bool
}

// A Feature is something that a controller's settings may forbid.
type Feature uint8

// The features.
const (
	FilesAbove Feature = iota // files outside a kustomization's directory
	HelmCharts
	RemoteBases
)

func (p *plan) forbids(f Feature) string {
	if p.opts.Forbids == nil {
		return ""
	}
	return p.opts.Forbids(f)
}

// Edits are what a controller writes into the top kustomization. Names and the
// namespace replace its own; lists and maps extend them.
type Edits struct {
	types.Kustomization
	// Doc is the block that spells them, and NamespaceKey its name for the namespace.
	Doc          origin.Doc
	NamespaceKey string
}

// Build returns the objects of a kustomization, and records in j what went wrong.
func Build(j *job.Job, opts Options) []*model.Object {
	mark := j.Mark()
	p := newPlan(j, opts)
	if p.top == nil || p.hopeless || j.FailedSince(mark) {
		return nil
	}
	partial := !j.CompleteSince(mark)

	var objects []*model.Object
	trace := newTrace(p)
	mark = j.Mark()
	for _, top := range p.pieces() {
		result := p.run(top)
		if result.Problem != nil {
			// What was left out may be what a patch is for.
			if !partial && j.CompleteSince(mark) {
				p.diagnose(result.Problem)
			}
			return nil
		}
		for i := range result.Docs {
			o, err := result.Object(i)
			trace.attach(o)
			if j.Valid(o, err) {
				objects = append(objects, o)
			}
		}
	}
	if !j.Unique(objects) {
		return nil
	}
	p.warnOfUTF16()
	return objects
}

func (p *plan) run(top []byte) *worker.Result {
	task := worker.NewTask(Task, request{Dir: p.top.path()})
	if top != nil {
		p.overlay[path.Join(p.top.path(), p.top.fileName)] = tree.Bytes("", top)
	}
	// Tasks that differ only in their overlay are cached apart, so that they
	// neither wait for nor evict each other.
	task.Variant = top
	return p.job.Run(task, p.answer)
}

// FileIn returns the name of a directory's kustomization file, or "".
func FileIn(t *tree.Tree, dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if t.IsFile(path.Join(dir, name)) {
			return name
		}
	}
	return ""
}

// IsFileName reports whether a path is that of a kustomization file.
func IsFileName(name string) bool {
	base := name[strings.LastIndexByte(name, '/')+1:]
	return base == "kustomization.yaml" || base == "kustomization.yml" || base == "Kustomization"
}
