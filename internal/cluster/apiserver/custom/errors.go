package custom

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/cluster/apiserver/shape"
	"github.com/synclint/synclint/internal/model"
)

// record turns the library's errors into faults of a kind, except for those
// that an unknown value may have caused.
func (r *request) record(root *fault.Field, errs field.ErrorList, kind fault.Kind) {
	// A failed anyOf or oneOf comes with the errors of one alternative, which
	// need not be the one that was meant. Its own error has no path.
	var choices []model.Path
	for _, err := range errs {
		if path, ok := r.failedChoice(err); ok {
			choices = append(choices, path)
		}
	}
	for _, err := range errs {
		path, value := r.locate(err.Field)
		f := fault.Fault{Kind: kind, Value: shape.Text(value), Detail: detailOf(err, kind)}
		choice, isChoice := r.failedChoice(err)
		switch {
		case isChoice:
			path, value = r.locate(fault.Spell(choice))
			f = fault.Fault{Kind: kind, Value: shape.Text(value), Detail: "fits none, or several, of the forms that its schema allows"}
		case slices.ContainsFunc(choices, func(choice model.Path) bool { return path.HasPrefix(choice...) }):
			continue
		case strings.HasPrefix(err.Detail, "rule compile error") || strings.HasPrefix(err.Detail, "rule compiler"):
			continue // The server would have refused the definition.
		case kind != fault.BrokenRule && err.Type == field.ErrorTypeRequired:
			continue // The check of the shape reports these.
		case err.Type == field.ErrorTypeDuplicate && kind != fault.BrokenRule:
			f.Kind = fault.Repeated
		}
		if !r.restsOnUnknown(path) {
			root.In(path...).Add(f)
		}
	}
}

// failedChoice returns the field of an error about anyOf, oneOf, allOf or not,
// which the library gives only as the start of the error's text.
func (r *request) failedChoice(err *field.Error) (model.Path, bool) {
	quoted, unquotable := strconv.QuotedPrefix(err.Detail)
	if unquotable != nil || !strings.HasPrefix(err.Detail[len(quoted):], " must ") || !strings.Contains(err.Detail, "validate") {
		return nil, false
	}
	name, _ := strconv.Unquote(quoted)
	path, _ := r.locate(name)
	return path, true
}

func (r *request) restsOnUnknown(path model.Path) bool {
	return slices.ContainsFunc(r.Unknown, func(unknown model.Path) bool { return unknown.HasPrefix(path...) })
}

func detailOf(err *field.Error, kind fault.Kind) string {
	if kind == fault.BrokenRule {
		return "breaks a rule of its definition: " + err.Detail
	}
	if err.Type == field.ErrorTypeDuplicate {
		return "repeats an earlier item"
	}
	if err.Type == field.ErrorTypeNotSupported {
		return "is not among the " + err.Detail
	}
	_, detail, found := strings.Cut(err.Detail, " in body ")
	if !found {
		detail = err.Detail
	}
	if rest, ok := strings.CutPrefix(detail, "should "); ok {
		return "must " + rest
	}
	return detail
}

// locate reads a path as the library spells it, "spec.hosts[0].a.b", in which
// a key may hold dots. It returns the path and the value there.
func (r *request) locate(spelt string) (model.Path, any) {
	var path model.Path
	var value any = r.fields
	if spelt == "<nil>" {
		spelt = ""
	}
	for spelt = strings.TrimPrefix(spelt, "."); spelt != ""; spelt = strings.TrimPrefix(spelt, ".") {
		var name string
		name, spelt = nextKey(spelt, value)
		path = append(path, name)
		value = member(value, name)
	}
	return path, value
}

// nextKey splits the first key from a spelt path, preferring the longest key
// that the value has.
func nextKey(spelt string, value any) (key, rest string) {
	if inner, ok := strings.CutPrefix(spelt, "["); ok {
		key, rest, _ = strings.Cut(inner, "]")
		return key, rest
	}
	fields, _ := value.(map[string]any)
	end := len(spelt)
	if first := strings.IndexAny(spelt, ".["); first > 0 {
		end = first
	}
	for name := range fields {
		after, ok := strings.CutPrefix(spelt, name)
		whole := ok && (after == "" || after[0] == '.' || after[0] == '[')
		if whole && len(name) > end {
			end = len(name)
		}
	}
	return spelt[:end], spelt[end:]
}

// member returns a mapping's value or a list's item, or nil.
func member(value any, name string) any {
	switch value := value.(type) {
	case map[string]any:
		return value[name]
	case []any:
		if i, err := strconv.Atoi(name); err == nil && 0 <= i && i < len(value) {
			return value[i]
		}
	}
	return nil
}
