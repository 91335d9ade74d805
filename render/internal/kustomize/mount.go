package kustomize

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/worker"
)

// Kustomize sees each tree as a directory beneath "/", and nothing else. The
// names are ones that no relative path would hit upon.
const (
	mountPrefix   = "synclint-mount-"
	checkoutMount = mountPrefix + "source"
)

// A location is a path in a mounted tree.
type location struct {
	mount string
	tree  *tree.Tree
	name  string
}

func (p *plan) mount(name string, t *tree.Tree) location {
	p.mounts[name] = t
	return location{name, t, "."}
}

func (l location) join(rel string) location {
	if path.IsAbs(rel) {
		l.name = rel // No tree resolves it.
	} else {
		l.name = path.Clean(l.name + "/" + rel)
	}
	return l
}

// path returns the location as Kustomize knows it.
func (l location) path() string { return path.Clean("/" + l.mount + "/" + l.name) }

// answer is the worker's file system.
func (p *plan) answer(q worker.Query) worker.Answer {
	f := p.overlay[q.Name]
	if f != nil {
		data, _ := f.Read() // It is in memory.
		return worker.Answer{Found: true, Path: q.Name, Data: data, Digest: f.Digest()}
	}
	mount, name, _ := strings.Cut(strings.TrimPrefix(q.Name, "/"), "/")
	at := location{mount, p.mounts[mount], path.Clean(name)}
	if at.tree == nil {
		p.absent = q.Name
		return worker.Answer{}
	}
	resolved, err := at.tree.Resolve(at.name)
	if err == nil {
		at.name = resolved
		f = at.tree.Entry(resolved)
	}
	if err == nil && f == nil {
		return worker.Answer{Found: true, Path: at.path(), IsDir: true, Names: p.kustomizationFiles(at)}
	}
	var data []byte
	if err == nil {
		data, err = f.Read()
	}
	if err == nil {
		err = withinLimits(p.job.Env, f, data)
	}
	switch {
	case err == nil:
		p.job.Read(f)
		return worker.Answer{Found: true, Path: at.path(), Data: data, Digest: f.Digest()}
	case errors.Is(err, fs.ErrNotExist):
		p.absent = q.Name
	default:
		p.wasRefused = true
		if !p.refused[q.Name] {
			p.job.FileError(nil, "file", at.name, f, err)
		}
		p.refused[q.Name] = true
	}
	return worker.Answer{}
}

// kustomizationFiles is all that Kustomize wants to know of a directory. To say
// more would make a cached build depend on unrelated files.
func (p *plan) kustomizationFiles(dir location) []string {
	var names []string
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		file := dir.join(name)
		if p.overlay[file.path()] != nil || dir.tree.IsFile(file.name) {
			names = append(names, name)
		}
	}
	return names
}

type limitKey struct{ file *tree.File }

func withinLimits(env *job.Env, f *tree.File, data []byte) error {
	return job.Memo(env, limitKey{f}, func() error { return yamldoc.Check(data) })
}
