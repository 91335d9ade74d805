// Package kustomize builds kustomizations with Kustomize's own library, as a
// controller has edited them, and traces the result back to files and patches.
package kustomize

import (
	"crypto/sha256"
	"path"
	"slices"
	"strings"
	"sync"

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
	mark, charts := j.Mark(), len(j.Charts)
	p := newPlan(j, opts)
	p.markPatched(j.Charts[charts:])
	if p.top == nil || p.hopeless || j.FailedSince(mark) {
		return nil
	}
	partial := !j.CompleteSince(mark)

	var objects []*model.Object
	trace := newTrace(p)
	mark = j.Mark()
	for _, result := range p.runAll(p.pieces()) {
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

// runAll builds each of the top kustomizations, at once.
func (p *plan) runAll(tops [][]byte) []*worker.Result {
	if len(tops) == 1 {
		return []*worker.Result{p.run(tops[0])}
	}
	results := make([]*worker.Result, len(tops))
	inputs := len(p.job.Inputs)
	var wg sync.WaitGroup
	for i, top := range tops {
		wg.Go(func() { results[i] = p.run(top) })
	}
	wg.Wait()
	slices.Sort(p.job.Inputs[inputs:]) // They were read in any order.
	return results
}

func (p *plan) run(top []byte) *worker.Result {
	task := worker.NewTask(Task, request{Dir: p.top.path()})
	// Tasks that differ in their edits are cached apart, so that they neither
	// wait for nor evict each other.
	task.Variant = top
	topFile := path.Join(p.top.path(), p.top.fileName)
	return p.job.Run(task, func(q worker.Query) worker.Answer {
		if top != nil && q.Name == topFile {
			return worker.Answer{Found: true, Path: topFile, Data: top, Digest: sha256.Sum256(top)}
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.answer(q)
	})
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
