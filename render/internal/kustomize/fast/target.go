package fast

import (
	"errors"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
)

// A pattern is a field of a patch's target: a regular expression for the whole
// text, or empty for any text.
type pattern struct {
	literal  string
	compiled *regexp.Regexp
}

var compiledPatterns memo[string, *regexp.Regexp]

func newPattern(source string) (pattern, error) {
	if regexp.QuoteMeta(source) == source {
		return pattern{literal: source}, nil
	}
	compiled, err := compiledPatterns.get(source, func() (*regexp.Regexp, error) { return regexp.Compile("^(?:" + source + ")$") })
	return pattern{compiled: compiled}, err
}

func (p pattern) matches(text string) bool {
	if p.compiled != nil {
		return p.compiled.MatchString(text)
	}
	return p.literal == "" || p.literal == text
}

// Matches reports whether a field of a target, such as its name, matches a text.
// An invalid one matches none.
func Matches(field, text string) bool {
	p, err := newPattern(field)
	return err == nil && p.matches(text)
}

// A selector is a patch's target, ready to be matched.
type selector struct {
	group, version, kind, name, namespace pattern
	labels, annotations                   labels.Selector
}

func newSelector(target *types.Selector) (*selector, error) {
	if strings.Contains(target.AnnotationSelector, konfig.ConfigAnnoDomain) {
		return nil, errors.New("a target selects by Kustomize's own annotations")
	}
	var s selector
	var errs [7]error
	s.group, errs[0] = newPattern(target.Group)
	s.version, errs[1] = newPattern(target.Version)
	s.kind, errs[2] = newPattern(target.Kind)
	s.name, errs[3] = newPattern(target.Name)
	s.namespace, errs[4] = newPattern(target.Namespace)
	s.labels, errs[5] = labels.Parse(target.LabelSelector)
	s.annotations, errs[6] = labels.Parse(target.AnnotationSelector)
	return &s, errors.Join(errs[:]...)
}

// selects matches the name and the namespace against the current and the
// original id, but not against those between.
func (s *selector) selects(o *object) bool {
	if !s.kind.matches(o.id.kind) || !s.group.matches(o.id.group) || !s.version.matches(o.id.version) {
		return false
	}
	original := o.original()
	named := s.name.matches(o.id.name) || s.name.matches(original.name)
	placed := s.namespace.matches(o.id.namespace) || s.namespace.matches(original.namespace)
	return named && placed && selectsSection(s.labels, o, "labels") && selectsSection(s.annotations, o, "annotations")
}

func selectsSection(selector labels.Selector, o *object, section string) bool {
	if selector.Empty() {
		return true
	}
	set := labels.Set{}
	if entries := get(o.root, "metadata", section); entries != nil {
		for i := 0; i < len(entries.Content); i += 2 {
			set[entries.Content[i].Value] = entries.Content[i+1].Value
		}
	}
	return selector.Matches(set)
}

// selectTarget returns the positions of the objects that a target selects.
func (ix *index) selectTarget(target *types.Selector) ([]int, error) {
	s, err := newSelector(target)
	if err != nil {
		return nil, err
	}
	var selected []int
	consider := func(i int) {
		if o := ix.objects[i]; o != nil && s.selects(o) {
			selected = append(selected, i)
		}
	}
	if s.name.literal != "" {
		for _, i := range ix.byName[s.name.literal] {
			consider(i)
		}
		return selected, nil
	}
	for i := range ix.objects {
		consider(i)
	}
	return selected, nil
}
