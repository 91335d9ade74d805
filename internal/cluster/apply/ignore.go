package apply

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/model"
)

// ignoredFields is one entry of an Application's ignoreDifferences, or of the
// setting of that name in argocd-cm.
type ignoredFields struct {
	Group     string   `json:"group"`
	Kind      string   `json:"kind"`
	Name      string   `json:"name"`
	Namespace string   `json:"namespace"`
	Pointers  []string `json:"jsonPointers"`
	Queries   []string `json:"jqPathExpressions"`
}

// ignoresDifference reports whether an object's delivery leaves a field out
// when it compares the object with the cluster.
func ignoresDifference(o *model.Object, field model.Path) bool {
	d := o.Delivery
	if d.Flux != nil {
		return fluxIgnores(o, field)
	}
	if d.App == nil {
		return false
	}
	spec, _ := model.SpecOf[struct {
		Entries []ignoredFields `json:"ignoreDifferences"`
	}](d.Spec)
	entries := slices.DeleteFunc(spec.Entries, func(e ignoredFields) bool { return !e.selects(o) })
	for _, suffix := range []string{"all", strings.TrimPrefix(o.Group+"_"+o.Kind, "_")} {
		setting, _ := d.App.Instance.Setting("resource.customizations.ignoreDifferences." + suffix)
		var entry ignoredFields
		if yaml.Unmarshal([]byte(setting.Value), &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return slices.ContainsFunc(entries, func(e ignoredFields) bool { return e.covers(field) })
}

// fluxIgnores reads a Kustomization's spec.ignore, which came with Flux 2.9.
func fluxIgnores(o *model.Object, field model.Path) bool {
	spec, _ := model.SpecOf[struct {
		Ignore []struct {
			Paths  []string `json:"paths"`
			Target struct {
				Kind string `json:"kind"`
			} `json:"target"`
		} `json:"ignore"`
	}](o.Delivery.Spec)
	for _, rule := range spec.Ignore {
		// The kind is a regular expression, so one with any sign may match.
		otherKind := rule.Target.Kind != "" && rule.Target.Kind != o.Kind && !strings.ContainsAny(rule.Target.Kind, "|.*(")
		if !otherKind && (ignoredFields{Pointers: rule.Paths}).covers(field) {
			return true
		}
	}
	return false
}

func (e ignoredFields) selects(o *model.Object) bool {
	return model.Glob(e.Group, o.Group) && model.Glob(e.Kind, o.Kind) &&
		(e.Name == "" || e.Name == o.Name) && (e.Namespace == "" || e.Namespace == o.Namespace)
}

func (e ignoredFields) covers(field model.Path) bool {
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	for _, pointer := range e.Pointers {
		names := strings.Split(strings.Trim(pointer, "/"), "/")
		for i, name := range names {
			names[i] = unescape.Replace(name)
		}
		if field.HasPrefix(names...) {
			return true
		}
	}
	// A query is not run. Its keys, up to the first filter, must begin the field's.
	keys := model.Path(keysIn(strings.Join(field, ".")))
	return slices.ContainsFunc(e.Queries, func(query string) bool {
		start, _, _ := strings.Cut(query, "|")
		return keys.HasPrefix(keysIn(start)...)
	})
}

// keysIn returns the words of a path or a query, without list indices.
func keysIn(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.DeleteFunc(words, func(word string) bool {
		_, err := strconv.Atoi(word)
		return err == nil
	})
}
