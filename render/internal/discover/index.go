// Package discover searches a repository's files for candidates for roots, and
// renders a candidate. Package roots decides which of them are applied.
package discover

import (
	"bytes"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/parallel"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/roots"
)

// An Index is what a glance at every YAML file of a repository shows. Only
// Render may be called concurrently.
type Index struct {
	env    *job.Env
	ignore []string
	// asked lists the directories that the user asked about.
	asked []string
	// files lists the YAML files outside charts' templates, in order.
	files []entry
	// charts lists the directories of charts, in order.
	charts []string
	// kustomizations is by directory. includedBy and usedBy lead from a file or
	// a directory to the kustomizations that list it, as a resource or otherwise.
	kustomizations     map[string]*kustomize.File
	includedBy, usedBy map[string][]string
	// commentedOut leads from a file or directory to the kustomization above it
	// that names it in a comment, which is how people switch it off.
	commentedOut map[string]string
	// commentedOutBeside does the same for a kustomization that does not lie above it, which says less.
	commentedOutBeside map[string]string

	// These keep what has been worked out.
	declarations       map[model.GroupKind][]declaration
	notSearched        map[string]bool
	bootstraps         func() []*roots.Candidate
	argoCD             func() []*roots.Candidate
	unrenderable       func() []*roots.Candidate
	instructions       func() map[string]instruction
	instructedProjects func() []*model.Object
	installers         func() []installer
}

// An entry is a YAML file.
type entry struct {
	name string
	file *tree.File
	*content
}

// content is a file's text, or why it cannot be read.
type content struct {
	text []byte
	err  error
	// hasSchema is true if the file may hold CRDs.
	hasSchema bool
	// apiVersions holds what follows each "apiVersion: " in such a file, on its line.
	apiVersions []string
}

// A declaration is an object in a plain file. The object is shared, and must not be changed.
type declaration struct {
	entry
	object *model.Object
}

func (c *content) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(c.text, []byte(word)) })
}

// hasLine reports whether a line of the file begins with prefix.
func (c *content) hasLine(prefix string) bool {
	return bytes.HasPrefix(c.text, []byte(prefix)) || c.mentions("\n"+prefix)
}

// mayHold rules out most files without parsing them. CRDs are large, and
// mention their kinds without an API version.
func (c *content) mayHold(kind model.GroupKind) bool {
	switch {
	case kind.Group == "":
		return !c.hasSchema && c.mentions(kind.Kind)
	case c.hasSchema:
		isInGroup := func(apiVersion string) bool { return strings.HasPrefix(apiVersion, kind.Group+"/v") }
		return slices.ContainsFunc(c.apiVersions, isInGroup) && c.mentions(kind.Kind)
	}
	return c.mentions(kind.Group+"/v") && c.mentions(kind.Kind)
}

// NewIndex reads a repository's YAML, except the files that match ignore. asked
// lists the directories that the user asked about.
func NewIndex(env *job.Env, asked, ignore []string) *Index {
	ix := &Index{
		env:                env,
		ignore:             ignore,
		asked:              asked,
		kustomizations:     map[string]*kustomize.File{},
		includedBy:         map[string][]string{},
		usedBy:             map[string][]string{},
		commentedOut:       map[string]string{},
		commentedOutBeside: map[string]string{},
		declarations:       map[model.GroupKind][]declaration{},
		notSearched:        map[string]bool{},
	}
	ix.bootstraps = sync.OnceValue(ix.findBootstraps)
	ix.instructions = sync.OnceValue(ix.findInstructions)
	ix.instructedProjects = sync.OnceValue(ix.findInstructedProjects)
	ix.installers = sync.OnceValue(ix.findInstallers)
	ix.argoCD = sync.OnceValue(ix.findArgoCD)
	ix.unrenderable = sync.OnceValue(ix.findUnrenderable)
	for _, name := range env.Tree.Paths() {
		isYAML := manifest.IsYAML(name) || kustomize.IsFileName(name)
		if !isYAML || tree.Matches(ignore, name) || ix.isTemplate(name) {
			continue
		}
		if path.Base(name) == "Chart.yaml" {
			ix.charts = append(ix.charts, path.Dir(name))
		} else if f, err := env.Tree.Open(name); err == nil {
			ix.files = append(ix.files, entry{name: name, file: f})
		}
	}
	ix.readAll()
	for _, e := range ix.files {
		if kustomize.IsFileName(e.name) && !ix.isFluxObject(e) {
			ix.addKustomization(e)
		}
	}
	return ix
}

// isTemplate reports whether a file lies among a chart's templates.
func (ix *Index) isTemplate(name string) bool {
	for rest := "/" + name; ; {
		i := strings.LastIndex(rest, "/templates/")
		if i < 0 {
			return false
		}
		rest = rest[:i]
		if ix.env.Tree.IsFile(path.Join(".", rest, "Chart.yaml")) {
			return true
		}
	}
}

// readAll loads the files on all cores.
func (ix *Index) readAll() {
	parallel.For(len(ix.files), runtime.GOMAXPROCS(0), func(i int) {
		e := &ix.files[i]
		e.content = job.Memo(ix.env, contentKey{e.file}, func() *content { return ix.read(e.name, e.file) })
	})
}

type contentKey struct{ file *tree.File }

// read loads a file, and parses it already if the search is sure to need it.
func (ix *Index) read(name string, f *tree.File) *content {
	data, err := f.Read()
	c := &content{err: err}
	c.text, _ = yamldoc.Text(data) // A delivery that needs the file reports the fault.
	c.hasSchema = c.mentions("openAPIV3Schema")
	if c.hasSchema {
		for _, rest := range bytes.Split(c.text, []byte("apiVersion: "))[1:] {
			apiVersion, _, _ := bytes.Cut(rest, []byte("\n"))
			c.apiVersions = append(c.apiVersions, string(apiVersion))
		}
	}
	if kustomize.IsFileName(name) {
		kustomize.Parse(ix.env, f)
	} else if c.mayHold(model.KustomizationKind) || c.mayHold(model.ApplicationKind) {
		manifest.Objects(ix.env, f)
	}
	return c
}

// entry returns the indexed file of a name.
func (ix *Index) entry(name string) (entry, bool) {
	i, found := slices.BinarySearchFunc(ix.files, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	if !found {
		return entry{}, false
	}
	return ix.files[i], true
}

// entriesIn returns the indexed files directly in a directory.
func (ix *Index) entriesIn(dir string) []entry {
	var entries []entry
	for _, base := range ix.env.Tree.ReadDir(dir) {
		if e, ok := ix.entry(path.Join(dir, base)); ok {
			entries = append(entries, e)
		}
	}
	return entries
}

func namesOf(entries []entry) []string {
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.name
	}
	return names
}

// isFluxObject tells a Flux Kustomization that is named like Kustomize's file.
func (ix *Index) isFluxObject(e entry) bool { return len(ix.objectsIn(e, model.KustomizationKind)) > 0 }

// objectsIn returns fresh copies of a file's objects of the given kinds.
func (ix *Index) objectsIn(e entry, kinds ...model.GroupKind) []*model.Object {
	if !slices.ContainsFunc(kinds, e.mayHold) {
		return nil
	}
	return slices.DeleteFunc(manifest.Objects(ix.env, e.file), func(o *model.Object) bool { return !slices.Contains(kinds, o.GroupKind) })
}

// declared returns the objects of a kind in all plain files.
func (ix *Index) declared(kind model.GroupKind) []declaration {
	list, known := ix.declarations[kind]
	if known {
		return list
	}
	for _, e := range ix.files {
		for _, o := range ix.objectsIn(e, kind) {
			list = append(list, declaration{e, o})
		}
	}
	ix.declarations[kind] = list
	return list
}

func clone(o *model.Object) *model.Object {
	copied := *o
	return &copied
}

// isManifest reports whether a file holds Kubernetes objects, or plainly is meant to.
func (ix *Index) isManifest(e entry) bool {
	if !e.mentions("apiVersion") || kustomize.IsFileName(e.name) {
		return false
	}
	if len(manifest.Objects(ix.env, e.file)) > 0 {
		return true
	}
	return manifest.LooksLikeOne(e.text) && !e.mentions("{{", "{%") && e.hasLine("kind:")
}

// holdsAsked reports whether the user asked about a path, or about something beneath it.
func (ix *Index) holdsAsked(name string) bool {
	return slices.ContainsFunc(ix.asked, func(asked string) bool { return tree.Within(asked, name) })
}

// isNotSearched reports whether a directory, or one above it, holds material
// that is not deployed, unless the user asked about it.
func (ix *Index) isNotSearched(dir string) bool {
	if dir == "." {
		return false
	}
	answer, known := ix.notSearched[dir]
	if !known {
		answer = !ix.holdsAsked(dir) && (ix.holdsNoRoots(dir) || ix.isNotSearched(path.Dir(dir)))
		ix.notSearched[dir] = answer
	}
	return answer
}

func (ix *Index) holdsNoRoots(dir string) bool {
	base := path.Base(dir)
	parent := path.Dir(dir)
	switch {
	case base[0] == '.':
		return !ix.hidesOnlyApplications(dir)
	case ix.isSDKInput(dir):
		return true
	case base == "example":
		return ix.env.Tree.IsFile(path.Join(parent, "Chart.yaml"))
	case base == "test":
		hasSibling := func(name string) bool { return ix.env.Tree.IsDir(path.Join(parent, name)) }
		isEnvironment := path.Base(parent) == "clusters" || slices.ContainsFunc(roots.Environments, hasSibling)
		return !isEnvironment && !ix.isChartLikeSiblings(dir)
	}
	return roots.IsNotSearched(base)
}

// isChartLikeSiblings reports whether a directory is a chart of Applications,
// as at least two beside it are. They are then one for each cluster.
func (ix *Index) isChartLikeSiblings(dir string) bool {
	if !slices.Contains(ix.charts, dir) || !ix.makesApplications(dir) {
		return false
	}
	alike := 0
	for _, other := range ix.charts {
		if other != dir && path.Dir(other) == path.Dir(dir) && ix.makesApplications(other) {
			alike++
		}
	}
	return alike >= 2
}

// hidesOnlyApplications reports whether a hidden directory holds all of the
// repository's Applications, and one of them reads this repository. People hide
// an ApplicationSet so that its own generator passes over its directory.
func (ix *Index) hidesOnlyApplications(dir string) bool {
	isInside := func(e entry) bool { return tree.Within(e.name, dir) && e.mayHold(model.ApplicationKind) }
	if !slices.ContainsFunc(ix.files, isInside) {
		return false
	}
	readsCheckout := false
	for _, e := range ix.files {
		if !e.mayHold(model.ApplicationKind) || len(ix.applicationsIn(e)) == 0 {
			continue
		}
		if !tree.Within(e.name, dir) {
			return false
		}
		for _, m := range repoURLValue.FindAllSubmatch(e.text, -1) {
			// A repository keeps its name when it is forked or moves to another owner.
			hasName := func(own string) bool { return path.Base(own) == path.Base(job.NormalizeURL(string(m[1]))) }
			readsCheckout = readsCheckout || slices.ContainsFunc(ix.env.URLs, hasName)
		}
	}
	return readsCheckout
}

var repoURLValue = regexp.MustCompile(`repoURL:[ \t]*["']?([^\s"',}]+)`)
