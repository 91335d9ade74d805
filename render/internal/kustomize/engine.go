package kustomize

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provenance"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/worker"
)

// Task is the kind of the worker task that builds a kustomization.
const Task = "kustomize"

type request struct {
	Dir string
}

// Handler returns the worker's side of Build.
func Handler() worker.Handler { return worker.Handle(build) }

func build(r request, ask worker.Host) *worker.Result {
	// An openapi field replaces the process's schema and outlives its build.
	// Parsing the built-in one again is too slow to do after every build.
	standard := openapi.GetSchemaVersion()
	defer func() {
		if openapi.GetSchemaVersion() != standard {
			openapi.ResetOpenAPI()
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone // The plan has checked them.
	built, err := krusty.MakeKustomizer(options).Run(&hostFS{ask: ask, known: map[string]worker.Answer{}}, r.Dir)
	if err != nil {
		return worker.Failed(err)
	}
	result := &worker.Result{}
	for _, resource := range built.Resources() {
		data, err := yamldoc.Marshal(resource.YNode())
		if err != nil {
			return worker.Failed(err)
		}
		result.Docs = append(result.Docs, worker.Doc{Data: bytes.ReplaceAll(data, ownVersion, anyVersion)})
	}
	return result
}

// The option managedByLabel writes Kustomize's version, which as a library it lacks.
var (
	ownVersion = []byte(`"kustomize-` + provenance.GetProvenance().Semver() + `"`)
	anyVersion = []byte(`"kustomize-` + model.Varying + `"`)
)

// hostFS is a read-only file system whose content comes from the parent.
type hostFS struct {
	ask   worker.Host
	known map[string]worker.Answer
}

func (h *hostFS) stat(name string) (worker.Answer, error) {
	name = path.Clean("/" + filepath.ToSlash(name))
	a, ok := h.known[name]
	// A directory's answer lists its kustomization files, so the others need no question.
	dir := h.known[path.Dir(name)]
	knownAbsent := dir.IsDir && IsFileName(name) && !slices.Contains(dir.Names, path.Base(name))
	if !ok && !knownAbsent {
		a = h.ask(worker.Query{Op: worker.Path, Name: name})
		h.known[name] = a
	}
	if !a.Found {
		return a, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return a, nil
}

func (h *hostFS) Exists(name string) bool {
	_, err := h.stat(name)
	return err == nil
}

func (h *hostFS) IsDir(name string) bool {
	a, _ := h.stat(name)
	return a.IsDir
}

func (h *hostFS) ReadFile(name string) ([]byte, error) {
	a, err := h.stat(name)
	if a.IsDir {
		return nil, &fs.PathError{Op: "read", Path: name, Err: errors.New("is a directory")}
	}
	return a.Data, err
}

func (h *hostFS) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	a, err := h.stat(name)
	if err != nil || a.IsDir {
		return filesys.ConfirmedDir(filepath.FromSlash(a.Path)), "", err
	}
	return filesys.ConfirmedDir(filepath.FromSlash(path.Dir(a.Path))), path.Base(a.Path), nil
}

// A build needs none of the rest.

func (*hostFS) Create(string) (filesys.File, error)  { return nil, errors.ErrUnsupported }
func (*hostFS) Open(string) (filesys.File, error)    { return nil, errors.ErrUnsupported }
func (*hostFS) Mkdir(string) error                   { return errors.ErrUnsupported }
func (*hostFS) MkdirAll(string) error                { return errors.ErrUnsupported }
func (*hostFS) RemoveAll(string) error               { return errors.ErrUnsupported }
func (*hostFS) ReadDir(string) ([]string, error)     { return nil, errors.ErrUnsupported }
func (*hostFS) Glob(string) ([]string, error)        { return nil, errors.ErrUnsupported }
func (*hostFS) WriteFile(string, []byte) error       { return errors.ErrUnsupported }
func (*hostFS) Walk(string, filepath.WalkFunc) error { return errors.ErrUnsupported }
