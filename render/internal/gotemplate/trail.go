package gotemplate

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/template"
)

// A Trail follows the values of Secrets through a template's functions, so that
// what b64enc, upper, trunc or any other makes of one can be masked as well.
// A nil *Trail follows nothing.
type Trail struct {
	// lines holds each line of the Secrets' values, and of what was made of them.
	lines []string
	given int
}

// The shortest text that is worth masking, and the most lines that are followed.
const (
	minSecretLength = 4
	maxTrailLines   = 10_000
)

// NewTrail returns a Trail for the given values, or nil if there are none.
func NewTrail(secrets []string) *Trail {
	if len(secrets) == 0 {
		return nil
	}
	t := &Trail{}
	for _, secret := range secrets {
		t.add(secret)
	}
	t.given = len(t.lines)
	return t
}

func (t *Trail) add(text string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if len(line) >= minSecretLength && len(t.lines) < maxTrailLines && !slices.Contains(t.lines, line) {
			t.lines = append(t.lines, line)
		}
	}
}

// Derived lists what functions have made of the values.
func (t *Trail) Derived() []string {
	if t == nil {
		return nil
	}
	return t.lines[t.given:]
}

// Watch replaces each function by one that also extends the trail.
func (t *Trail) Watch(functions template.FuncMap) {
	if t == nil {
		return
	}
	// These are built into text/template.
	functions["printf"] = fmt.Sprintf
	functions["urlquery"] = template.URLQueryEscaper
	functions["html"] = template.HTMLEscaper
	functions["js"] = template.JSEscaper
	for name, function := range functions {
		if name != "typeOf" && name != "kindOf" {
			functions[name] = t.watched(name, reflect.ValueOf(function))
		}
	}
}

func (t *Trail) watched(name string, function reflect.Value) any {
	// Other functions take a map or a list to pick something out of it.
	printsCollections := strings.HasPrefix(name, "to") || strings.HasPrefix(name, "mustTo") || name == "printf"
	call := function.Call
	if function.Type().IsVariadic() {
		call = function.CallSlice
	}
	return reflect.MakeFunc(function.Type(), func(args []reflect.Value) []reflect.Value {
		results := call(args)
		var inputs []string
		for i, arg := range args {
			depth := 0
			if function.Type().IsVariadic() && i == len(args)-1 {
				depth = 1
			}
			if printsCollections {
				depth = maxDepth
			}
			inputs = appendTexts(inputs, arg, depth)
		}
		t.follow(inputs, results[0])
		return results
	}).Interface()
}

// follow adds a function's result to the trail if a Secret went in and does not
// come out as it was.
func (t *Trail) follow(inputs []string, result reflect.Value) {
	var used []string
	for _, line := range t.lines {
		if slices.ContainsFunc(inputs, func(input string) bool { return strings.Contains(input, line) }) {
			used = append(used, line)
		}
	}
	if used == nil {
		return
	}
	if text, isText := result.Interface().(string); isText {
		wasChanged := slices.ContainsFunc(used, func(line string) bool { return !strings.Contains(text, line) })
		// A function such as default returns one of its arguments.
		if wasChanged && !slices.Contains(inputs, text) {
			t.add(text)
		}
		return
	}
	// A function such as splitList returns pieces.
	for _, piece := range appendTexts(nil, result, 1) {
		if slices.ContainsFunc(used, func(line string) bool { return strings.Contains(line, piece) }) {
			t.add(piece)
		}
	}
}

// maxDepth keeps appendTexts from following a map that holds itself for ever.
const maxDepth = 12

// appendTexts adds the strings and numbers in a value, down to a depth of maps and lists.
func appendTexts(texts []string, v reflect.Value, depth int) []string {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return append(texts, v.String())
	case kind == reflect.Int64:
		return append(texts, strconv.FormatInt(v.Int(), 10))
	case kind == reflect.Float64:
		return append(texts, strconv.FormatFloat(v.Float(), 'f', -1, 64))
	case depth > 0 && (kind == reflect.Slice || kind == reflect.Map):
		for _, item := range v.Seq2() {
			texts = appendTexts(texts, item, depth-1)
		}
	}
	return texts
}
