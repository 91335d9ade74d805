package render

import (
	"bytes"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
)

// A change is how the files of the base and the head differ. Its paths are the tree's.
type change struct {
	*run
	// touched holds each file that differs, and every directory above one.
	touched map[string]bool
	// relisted holds the directories beneath which a file is added or removed.
	relisted map[string]bool
}

// compareWithHead returns how the base differs from the head. It returns nil if
// no render of the head can be trusted to hold for the base.
func (r *run) compareWithHead() *change {
	head := r.repo.Head
	if head == nil || head.journal == nil || !sameSettings(r.repo, head.journal.repo) {
		return nil
	}
	c := &change{run: r, touched: map[string]bool{}, relisted: map[string]bool{}}
	before := r.repo.Tree
	after := head.journal.repo.Tree
	for _, name := range slices.Concat(before.Paths(), after.Paths()) {
		old := before.Entry(name)
		current := after.Entry(name)
		isInBoth := old != nil && current != nil
		if old == current || c.touched[name] || (isInBoth && sameFile(old, current)) {
			continue
		}
		if mayAffectAny(name, old) || mayAffectAny(name, current) {
			return nil
		}
		markUpwards(c.touched, name)
		if !isInBoth {
			markUpwards(c.relisted, name)
		}
	}
	if slices.ContainsFunc(indirectInputs(after), func(name string) bool { return c.touched[name] }) {
		return nil
	}
	return c
}

// sameSettings reports whether the configuration tells the renderers the same in two revisions.
func sameSettings(a, b Repository) bool {
	sameFacts := func(x, y ClusterFacts) bool {
		// Existing objects reach a render only as answers, which are checked.
		x.Existing = nil
		y.Existing = nil
		return reflect.DeepEqual(x, y)
	}
	return len(a.AtHand)+len(b.AtHand) == 0 && slices.Equal(a.URLs, b.URLs) && slices.Equal(a.Branches, b.Branches) &&
		reflect.DeepEqual(a.Controllers, b.Controllers) && sameFacts(a.Common, b.Common) && slices.EqualFunc(a.Clusters, b.Clusters, sameFacts)
}

func sameFile(a, b *tree.File) bool { return a.IsLink() == b.IsLink() && a.Digest() == b.Digest() }

func markUpwards(set map[string]bool, name string) {
	for ; !set[name]; name = path.Dir(name) {
		set[name] = true
	}
}

// mayAffectAny reports whether a file, which may be nil, can bear on a delivery
// that does not list it as an input. Those are a link, a file of a submodule, a
// packaged chart, a hidden file such as .sourceignore or a workflow, the
// definition of a plugin, and a file with a suppression comment, which has to
// stay on its line.
func mayAffectAny(name string, f *tree.File) bool {
	if f == nil {
		return false
	}
	data, err := f.Read()
	isHidden := strings.Contains("/"+name, "/.")
	inSubmodule := f.Source == ""
	isArchive := bytes.HasPrefix(data, []byte("\x1f\x8b")) // gzip
	return err != nil || f.IsLink() || isHidden || inSubmodule || isArchive ||
		bytes.Contains(data, []byte("generate:")) || bytes.Contains(data, []byte("synclint:"))
}

var localDependency = regexp.MustCompile(`file://([^\s"',}]+)`)

// indirectInputs lists what a chart can read outside its own directory, which
// stands for all of it among a delivery's inputs: the targets of links, and
// local dependencies.
func indirectInputs(t *tree.Tree) []string {
	var names []string
	for _, name := range t.Paths() {
		base := path.Base(name)
		if t.Entry(name).IsLink() {
			target, _ := t.Entry(name).Read()
			resolved, _ := t.Resolve(name)
			names = append(names, resolved, path.Join(path.Dir(name), string(target)))
		}
		if base != "Chart.yaml" && base != "requirements.yaml" {
			continue
		}
		text, _ := t.ReadFile(name)
		for _, m := range localDependency.FindAllSubmatch(text, -1) {
			names = append(names, path.Join(path.Dir(name), string(m[1])))
		}
	}
	return names
}

// touchesAny reports whether any of a delivery's inputs differs.
func (c *change) touchesAny(inputs []string) bool {
	return c != nil && slices.ContainsFunc(inputs, func(name string) bool { return c.touched[c.inTree(name)] })
}

// mayAffect reports whether a render could come out differently in the other revision.
func (c *change) mayAffect(spec *model.Object, out job.Output) bool {
	// A render that stops early has not listed all the files that it would read.
	stoppedEarly := len(out.Failures) > 0 || slices.ContainsFunc(out.Gaps, func(gap model.Gap) bool { return gap.Kind != model.NotFetched })
	inOwnPath := slices.ContainsFunc(out.Claims, func(claim job.Claim) bool { return c.touched[claim.Path] })
	if stoppedEarly || inOwnPath || c.touchesAny(out.Inputs) {
		return true
	}
	if len(c.relisted) == 0 {
		return false
	}
	// A render also depends on which files there are, and on those that it
	// looked for in vain. Inputs lists neither.
	mayLackFiles := bytes.Contains(spec.JSON, []byte(`"ignoreMissing`)) || bytes.Contains(spec.JSON, []byte("*"))
	if mayLackFiles || spec.GroupKind == model.ApplicationSetKind || len(out.Claims) == 0 {
		return true
	}
	return slices.ContainsFunc(out.Claims, func(claim job.Claim) bool { return !claim.Exists }) ||
		slices.ContainsFunc(out.Inputs, func(name string) bool { return c.relisted[path.Dir(c.inTree(name))] })
}
