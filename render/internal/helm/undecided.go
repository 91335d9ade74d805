package helm

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"sync"
	"text/template/parse"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// A placeholder passes through a template like any text, but it is also true,
// and equal to nothing. Where a chart branches on one, or on what lookup finds,
// the branch that was taken proves nothing. This file finds that output.

// A templateFile is a template of a chart or of one of its dependencies.
type templateFile struct {
	name string
	file *tree.File
}

func (t templateFile) text() []byte {
	data, _ := t.file.Read() // Loading the chart has read it.
	return data
}

func (b *bound) templates() []templateFile {
	var all []templateFile
	for _, f := range b.content {
		if strings.HasPrefix(f.Name, "templates/") && !strings.HasSuffix(f.Name, "NOTES.txt") {
			all = append(all, templateFile{f.Name, b.files[f.Name]})
		}
	}
	for _, dep := range b.deps {
		all = append(all, dep.templates()...)
	}
	return all
}

// templateOf returns the template that the engine calls source.
func (b *bound) templateOf(source string) (templateFile, bool) {
	c, _, name := b.chartOf(source)
	if c == nil || c.files[name] == nil || isCRDFile(source) {
		return templateFile{}, false
	}
	return templateFile{name, c.files[name]}, true
}

// undecided returns a test for the objects that rest on something unknown, and
// records the gaps.
func undecided(j *job.Job, r Release, root *bound) func(o *model.Object, source string) bool {
	var branching []templateFile
	everything := false
	templates := sync.OnceValue(root.templates)
	defaults := sync.OnceValue(func() map[string]any {
		return Release{Chart: r.Chart, Defaults: r.Defaults, Values: &Values{}}.withDefaults(j.Env).merged
	})
	for field, text := range unknownLeaves(r.Values.merged) {
		found, anywhere := branchesOn(j.Env, templates(), field, isSwitch(defaults(), field))
		branching = append(branching, found...)
		everything = everything || anywhere
		if anywhere || found != nil {
			why := j.Placeholders.Why(text)
			j.Gap(origin.First(r.Values.Locate(field), r.At), why.Remedy, "what the chart makes depends on its value %s, and %s", field, why.Reason)
		}
	}
	mayLookUp := r.mayLookUp()
	return func(o *model.Object, source string) bool {
		if everything {
			return true
		}
		if branching == nil && !mayLookUp {
			return false
		}
		t, ok := root.templateOf(source)
		if ok && mayLookUp && looksUp(j.Env, t, o) {
			j.Gap(o.At(), "check it by other means", "%s depends on what its chart looks up in the cluster", o.ID)
			return true
		}
		return slices.Contains(branching, t)
	}
}

// unknownLeaves yields each value that is wholly unknown with its path, in order.
func unknownLeaves(values map[string]any) iter.Seq2[model.Path, string] {
	isUnknown := func(leaf any) bool {
		text, _ := leaf.(string)
		return model.IsWhollyUnknown(text)
	}
	return func(yield func(model.Path, string) bool) {
		if !anyScalar(values, isUnknown) {
			return
		}
		for field, leaf := range leaves(values) {
			if isUnknown(leaf) && !yield(field, leaf.(string)) {
				return
			}
		}
	}
}

// isSwitch reports whether a value is evidently a boolean.
func isSwitch(defaults map[string]any, field model.Path) bool {
	value, depth := descend(defaults, field)
	_, isBool := value.(bool)
	hasBoolDefault := isBool && depth == len(field)
	return hasBoolDefault || slices.Contains([]string{"enabled", "enable", "create"}, lastOf(field))
}

// spoilers are the functions that compare a placeholder, or after which it is
// not recognised any more.
var spoilers = strings.Fields(`eq ne lt le gt ge has contains hasPrefix hasSuffix regexMatch semverCompare ternary
	int int64 atoi float64 add add1 sub mul div title substr urlParse`)

// spoils reports whether an action calls a spoiler, or cuts a placeholder short.
func (a action) spoils() bool {
	for command := range a.commands {
		if functionName(command.Args[0]) != "trunc" || len(command.Args) < 2 {
			continue
		}
		length, isNumber := command.Args[1].(*parse.NumberNode)
		if isNumber && length.Int64 >= 0 && length.Int64 < int64(len(model.Varying)) {
			return true
		}
	}
	return a.calls(spoilers...)
}

// branchesOn lists the templates whose shape a value decides: those that
// compare or convert it, and those that test it, if it is a switch or is never printed.
// anywhere is true if that cannot be narrowed down.
func branchesOn(env *job.Env, templates []templateFile, field model.Path, isSwitch bool) (found []templateFile, anywhere bool) {
	// A template may reach the value through a variable, so only the last two keys count.
	rooted := model.Path{"Values"}.Join(field...)
	lastTwo := rooted[len(rooted)-2:]
	var testing []templateFile
	printed := false
	for _, t := range templates {
		if !bytes.Contains(t.text(), []byte(lastTwo.String())) {
			continue
		}
		for _, a := range actionsIn(env, t.file) {
			switch {
			case !a.mentions(lastTwo...):
			case a.spoils():
				found = append(found, t)
			case a.node.Type() == parse.NodeIf:
				testing = append(testing, t)
			default:
				printed = true
			}
		}
	}
	if isSwitch || !printed {
		found = append(found, testing...)
	}
	inHelper := slices.ContainsFunc(found, func(t templateFile) bool { return isHelper(t.name) })
	isUnseenSwitch := isSwitch && found == nil && !printed
	return found, inHelper || isUnseenSwitch
}

// looksUp reports whether the document that prints an object branches on lookup.
// Charts commonly do so to keep stored data, on which no rule depends.
func looksUp(env *job.Env, t templateFile, o *model.Object) bool {
	storesData := o.GroupKind == model.SecretKind || o.GroupKind == model.ConfigMapKind || o.Kind == "PersistentVolumeClaim"
	if storesData || !bytes.Contains(t.text(), []byte("lookup")) {
		return false
	}
	return slices.ContainsFunc(actionsIn(env, t.file), func(a action) bool {
		steers := a.isControl() || a.assigns()
		return steers && a.calls("lookup") && kindAround(t.text(), int(a.node.Position())) == o.Kind
	})
}

// kindAround returns the kind of the template's document that holds an offset.
func kindAround(text []byte, offset int) string {
	separator := []byte("\n---")
	start := bytes.LastIndex(text[:offset], separator) + 1
	document, _, _ := bytes.Cut(text[start:], separator)
	for _, outline := range origin.Outlines(yamldoc.Lines(document)) {
		if kind, depth := outline.Find(model.Path{"kind"}); depth == 1 {
			return strings.TrimSpace(kind.Value)
		}
	}
	return ""
}
