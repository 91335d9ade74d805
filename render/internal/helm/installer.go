package helm

import (
	"bytes"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// A chart that is installed from outside the repository, as by Terraform, may
// get values there. This file finds the signs of that.

const installerRemedy = "put the installer's values in a values-NAME.yaml beside the chart"

// AddInstallers gives a placeholder to each value that the chart prints without
// a condition or a default, and that nothing sets. The result is false, with a
// gap, if the chart hands all its values on and has none.
func (v *Values) AddInstallers(j *job.Job, c *Chart, at model.Place) bool {
	known := Release{Chart: c, Values: v}.withDefaults(j.Env).merged
	var nulls []model.Path
	hasValues := false
	for field, leaf := range leaves(known) {
		if leaf == nil {
			nulls = append(nulls, field)
		} else {
			hasValues = true
		}
	}

	var printed []model.Path
	// tolerant holds the actions that allow for a value that is not set.
	var tolerant []action
	for _, a := range evaluatedActions(j.Env, c, known) {
		field := a.plainlyPrinted()
		meansHEAD := bytes.HasSuffix(a.before, []byte("targetRevision: "))
		switch {
		case a.printsAllValues() && !hasValues:
			j.Gap(at, installerRemedy, "the chart hands on the values of whoever installs it, and the repository has none")
			return false
		case a.printsAllValues():
			printed = append(printed, nulls...)
		case meansHEAD || a.isControl() || a.calls("default", "coalesce", "or", "and", "empty", "ternary", "required"):
			tolerant = append(tolerant, a)
		case field != nil:
			printed = append(printed, field)
		}
	}

	for _, field := range printed {
		if !isUnset(known, field) {
			continue
		}
		rooted := model.Path{"Values"}.Join(field...)
		if !slices.ContainsFunc(tolerant, func(a action) bool { return a.mentions(rooted...) }) {
			name := field.String()
			token := j.Placeholders.New("<"+name+">", "the value "+name+" comes from whoever installs chart "+c.Name(), installerRemedy)
			_ = v.Set(name+"="+token, true, origin.First(at)) // A name that Helm cannot parse stays unset.
		}
	}
	return true
}

// evaluatedActions returns the actions of a chart's templates and, if one of them
// calls tpl, those in the strings among its values.
func evaluatedActions(env *job.Env, c *Chart, values map[string]any) []action {
	var actions []action
	for _, t := range (&bound{Chart: c}).templates() {
		actions = append(actions, actionsIn(env, t.file)...)
	}
	if !slices.ContainsFunc(actions, func(a action) bool { return a.calls("tpl") }) {
		return actions
	}
	for _, leaf := range leaves(values) {
		if text, _ := leaf.(string); strings.Contains(text, "{{") {
			actions = append(actions, actionsIn(env, tree.Bytes("", []byte(text)))...)
		}
	}
	return actions
}

// isUnset reports whether a value is null, or is absent from a map that exists.
func isUnset(values map[string]any, field model.Path) bool {
	value, depth := descend(values, field)
	if depth == len(field) {
		return value == nil
	}
	_, inMap := value.(map[string]any)
	return depth == len(field)-1 && inMap
}

// valuePath returns the path within the values that a word such as .Values.a.b
// selects. The second result is false for any other word.
func valuePath(word parse.Node) (model.Path, bool) {
	fields := fieldNames(word)
	if len(fields) == 0 || fields[0] != "Values" {
		return nil, false
	}
	return fields[1:], true
}

// plainlyPrinted returns the value that an action prints, at most with quotes, or nil.
// It may be selected by fields, or by index with one key.
func (a action) plainlyPrinted() model.Path {
	if a.node.Type() != parse.NodeAction || a.assigns() {
		return nil
	}
	for _, command := range a.pipe.Cmds[1:] {
		if name := functionName(command.Args[0]); name != "quote" && name != "squote" {
			return nil
		}
	}
	args := a.pipe.Cmds[0].Args
	var key []string
	if len(args) == 3 && functionName(args[0]) == "index" {
		key = []string{literal(args[2])}
		args = args[1:2]
	}
	field, _ := valuePath(args[0])
	isPlainKey := len(key) == 0 || (key[0] != "" && !strings.Contains(key[0], "."))
	if len(args) > 1 || len(field) == 0 || !isPlainKey {
		return nil
	}
	return field.Join(key...)
}

// printsAllValues reports whether an action hands .Values itself to toYaml.
func (a action) printsAllValues() bool {
	var previous parse.Node
	for word := range a.words {
		isArgument := functionName(previous) == "toYaml" && isAllValues(word)
		isPiped := isAllValues(previous) && functionName(word) == "toYaml"
		if isArgument || isPiped {
			return true
		}
		previous = word
	}
	return false
}

func isAllValues(word parse.Node) bool {
	field, isValue := valuePath(word)
	return isValue && len(field) == 0
}
