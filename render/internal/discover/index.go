// Package discover finds where a repository's deliveries begin.
package discover

import (
	"bytes"
	"iter"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/origin"
)

// An Index is what a glance at every YAML file of a repository shows.
type Index struct {
	env *job.Env
	// asked lists the directories that the user asked about.
	asked []string
	// files lists the YAML files outside charts' templates.
	files  []entry
	charts []string
	// kustomizations is by directory. includedBy and usedBy lead from a file or
	// a directory to the kustomizations that list it, as a resource or otherwise.
	kustomizations     map[string]*kustomize.File
	includedBy, usedBy map[string][]string
	// commentedOut holds the files and directories that a kustomization above
	// them names in a comment, which is how people switch them off.
	commentedOut map[string]bool
}

type entry struct {
	name string
	file *tree.File
	text []byte
}

func (e entry) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(e.text, []byte(word)) })
}

// NewIndex reads a repository's YAML, except the files that match ignore.
func NewIndex(env *job.Env, scope string, roots, ignore []string) *Index {
	ix := &Index{
		env: env, asked: append([]string{scope}, roots...), kustomizations: map[string]*kustomize.File{},
		includedBy: map[string][]string{}, usedBy: map[string][]string{}, commentedOut: map[string]bool{},
	}
	for _, name := range env.Tree.Paths() {
		if !manifest.IsYAML(name) && !kustomize.IsFileName(name) || tree.Matches(ignore, name) || ix.isTemplate(name) {
			continue
		}
		if path.Base(name) == "Chart.yaml" {
			ix.charts = append(ix.charts, path.Dir(name))
		} else if f, err := env.Tree.Open(name); err == nil {
			ix.files = append(ix.files, entry{name: name, file: f})
		}
	}
	ix.read()
	for _, e := range ix.files {
		if kustomize.IsFileName(e.name) && !ix.isFluxObject(e) {
			ix.addKustomization(e)
		}
	}
	return ix
}

func (ix *Index) isTemplate(name string) bool {
	for rest := "/" + name; ; {
		i := strings.LastIndex(rest, "/templates/")
		if i < 0 {
			return false
		}
		if rest = rest[:i]; ix.env.Tree.IsFile(path.Join(".", rest, "Chart.yaml")) {
			return true
		}
	}
}

// read loads the files, and parses those that will be needed, on all cores.
func (ix *Index) read() {
	var wg sync.WaitGroup
	var next atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		wg.Go(func() {
			for i := next.Add(1) - 1; int(i) < len(ix.files); i = next.Add(1) - 1 {
				e := &ix.files[i]
				data, _ := e.file.Read() // A delivery that needs the file reports the fault.
				if e.text, _ = yamldoc.Text(data); kustomize.IsFileName(e.name) {
					kustomize.Parse(ix.env, e.file)
				} else if e.mayHold(model.KustomizationKind) || e.mayHold(model.ApplicationKind) {
					manifest.Objects(ix.env, e.file)
				}
			}
		})
	}
	wg.Wait()
}

// mayHold rules out most files without parsing them. CRDs are large, and
// mention their kinds without an API version.
func (e entry) mayHold(kind model.GroupKind) bool {
	return e.mentions(kind.Kind) && (kind.Group == "" || e.mentions(kind.Group+"/v")) &&
		(!e.mentions("openAPIV3Schema") || e.mentions("apiVersion: "+kind.Group+"/v"))
}

// isFluxObject tells a Flux Kustomization that is named like Kustomize's file.
func (ix *Index) isFluxObject(e entry) bool { return len(ix.objectsIn(e, model.KustomizationKind)) > 0 }

func (ix *Index) addKustomization(e entry) {
	dir, k := path.Dir(e.name), kustomize.Parse(ix.env, e.file)
	ix.kustomizations[dir] = k
	note := func(listers map[string][]string, entries []string) {
		for _, listed := range entries {
			if name, err := ix.env.Tree.Resolve(path.Join(dir, listed)); err == nil {
				listers[name] = append(listers[name], dir)
			}
		}
	}
	note(ix.includedBy, k.Includes())
	note(ix.usedBy, k.Uses())
	for _, comment := range commentLine.FindAllString(string(e.text), -1) {
		words := strings.FieldsFunc(comment, func(r rune) bool { return strings.ContainsRune("#\"' \t\r", r) })
		for i, word := range words {
			isEntry := manifest.IsYAML(word) || i == 1 && words[0] == "-"
			if name := path.Join(dir, word); isEntry && name != dir && tree.Within(name, dir) {
				ix.commentedOut[name] = true
			}
		}
	}
}

var commentLine = regexp.MustCompile(`(?m)^[ \t]*#.*$`)

// isSwitchedOff reports whether a file or directory, or one above it, is
// commented out, unless the user asked about it.
func (ix *Index) isSwitchedOff(name string) bool {
	holds := func(asked string) bool { return tree.Within(asked, name) }
	for ; name != "." && !slices.ContainsFunc(ix.asked, holds); name = path.Dir(name) {
		if ix.commentedOut[name] && len(ix.includedBy[name]) == 0 {
			return true
		}
	}
	return false
}

// objectsIn returns a file's objects of the given kinds.
func (ix *Index) objectsIn(e entry, kinds ...model.GroupKind) []*model.Object {
	if !slices.ContainsFunc(kinds, e.mayHold) {
		return nil
	}
	return slices.DeleteFunc(manifest.Objects(ix.env, e.file), func(o *model.Object) bool { return !slices.Contains(kinds, o.GroupKind) })
}

// each yields the objects of the given kinds with their files.
func (ix *Index) each(kinds ...model.GroupKind) iter.Seq2[entry, *model.Object] {
	return func(yield func(entry, *model.Object) bool) {
		for _, e := range ix.files {
			for _, o := range ix.objectsIn(e, kinds...) {
				if !yield(e, o) {
					return
				}
			}
		}
	}
}

// builders returns the kustomizations whose builds read a file or directory.
func (ix *Index) builders(name string, alsoUses bool) []string {
	var dirs []string
	seen := map[string]bool{}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		listers := ix.includedBy[queue[0]]
		if alsoUses {
			listers = slices.Concat(listers, ix.usedBy[queue[0]])
		}
		for _, dir := range listers {
			if !seen[dir] {
				seen[dir], dirs, queue = true, append(dirs, dir), append(queue, dir)
			}
		}
	}
	return dirs
}

// isTop reports whether a kustomization is built on its own account.
func (ix *Index) isTop(dir string) bool {
	counts := func(lister string) bool { return !ix.isAside(lister) }
	return ix.kustomizations[dir].Kind != "Component" && !ix.isAside(dir) && !ix.isSwitchedOff(dir) &&
		!slices.ContainsFunc(ix.includedBy[dir], counts) && !slices.ContainsFunc(ix.usedBy[dir], counts)
}

// tops returns the kustomizations that yield a file's objects and that no other includes.
func (ix *Index) tops(name string) []string {
	return slices.DeleteFunc(ix.builders(name, false), func(dir string) bool { return !ix.isTop(dir) })
}

// isLoose reports whether no kustomization lists a file, not even in a comment.
func (ix *Index) isLoose(name string) bool {
	return len(ix.includedBy[name])+len(ix.usedBy[name]) == 0 && !ix.isSwitchedOff(name)
}

// isLeftOut reports whether a file stands beside a kustomization and none lists it.
func (ix *Index) isLeftOut(name string) bool {
	return ix.kustomizations[path.Dir(name)] != nil && ix.isLoose(name)
}

var environmentNames = []string{"prod", "production", "dev", "development", "staging", "stage", "stg"}

// isAside reports whether a directory holds material that is not deployed,
// unless the user asked about it. "test" beside "prod" is an environment.
func (ix *Index) isAside(dir string) bool {
	holds := func(asked string) bool { return tree.Within(asked, dir) }
	for ; dir != "." && !slices.ContainsFunc(ix.asked, holds); dir = path.Dir(dir) {
		base, parent := path.Base(dir), path.Dir(dir)
		isEnvironment := base == "test" && (path.Base(parent) == "clusters" ||
			slices.ContainsFunc(environmentNames, func(name string) bool { return ix.env.Tree.IsDir(path.Join(parent, name)) }))
		isChartSample := base == "example" && ix.env.Tree.IsFile(path.Join(parent, "Chart.yaml"))
		if base[0] == '.' || isChartSample || job.IsAsideName(base) && !isEnvironment || ix.isSDKInput(dir) {
			return true
		}
	}
	return false
}

// Variables returns the Ansible variable files that configure AWX's container groups.
func (ix *Index) Variables() []*model.Object {
	var documents []*model.Object
	for _, e := range ix.files {
		if !e.mentions("controller_instance_groups") || ix.isAside(path.Dir(e.name)) {
			continue
		}
		docs, _ := ix.env.Files.Docs(e.file)
		for _, doc := range docs {
			if groups, ok := doc.SearchKey("controller_instance_groups"); ok {
				documents = append(documents, variablesOf(groups))
			}
		}
	}
	return documents
}

// variablesOf returns a document that holds only the groups, which may stand
// anywhere in a playbook or an inventory.
func variablesOf(groups origin.Doc) *model.Object {
	data := slices.Concat([]byte(`{"controller_instance_groups":`), yamldoc.NodeJSON(groups.Node()), []byte("}"))
	return &model.Object{JSON: data, Origin: origin.Func(func(field model.Path) model.Site {
		return groups.At(field[min(1, len(field)):]...).Locate()
	})}
}
