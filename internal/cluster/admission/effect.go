package admission

import (
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// An effect is a change that a mutator makes to one field of an object.
type effect struct {
	path model.Path
	// value is nil if the field, or anything beneath it, gets an unknown value.
	value    *string
	at       model.Place
	ifAbsent bool
	// unsure is true if the change may not happen.
	unsure bool
	// removes is true if the field goes, which supplies nothing.
	removes bool
}

// keyAt returns the label or annotation that a path leads to, if it lies in
// the given metadata block.
func keyAt(path, block model.Path) (cluster.Key, bool) {
	if len(path) != len(block)+2 || !path.HasPrefix(block...) {
		return cluster.Key{}, false
	}
	key := cluster.Key{Section: model.Section(path[len(block)]), Name: path[len(block)+1]}
	return key, key.Section == model.Labels || key.Section == model.Annotations
}

func (e effect) apply(r request, policy *model.Object) {
	s, block := r.block()
	if spec := block[:len(block)-1].Join("spec"); s.AsPod != nil && (e.path.HasPrefix(spec...) || spec.HasPrefix(e.path...)) {
		s.AsPod.SpecMutator = policy
	}
	gap := unevaluated(policy, "may set it in a way that was not evaluated")
	key, ok := keyAt(e.path, block)
	if e.removes {
		if ok && s.Has(key) {
			s.Leave(key, unevaluated(policy, "may remove it"))
		}
		return
	}
	if !ok {
		covers := func(section model.Section) bool { return block.Join(string(section)).HasPrefix(e.path...) }
		if s.Unknown == nil && (covers(model.Labels) || covers(model.Annotations)) {
			s.Unknown = &gap
		}
		return
	}

	old, present := s.Lookup(key)
	_, open := s.Open[key]
	entry := cluster.Entry{Value: model.Value{Text: model.Varying}, At: e.at, Writer: policy.String()}
	sameValue := e.value != nil && *e.value == old.Text
	mayYield := e.ifAbsent && (open || s.Unknown != nil) // Something unseen may set the key first.
	switch {
	case present && (e.ifAbsent || sameValue):
	case e.unsure:
		s.Leave(key, gap)
	case e.value == nil || mayYield:
		s.Set(key, entry)
		s.Leave(key, gap)
	default:
		entry.Text = *e.value
		s.Set(key, entry)
		delete(s.Open, key)
	}
}

// A patchOperation is one step of a JSON patch.
type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func (op patchOperation) effects(at model.Place) []effect {
	path := pointer(op.Path)
	switch op.Op {
	case "add":
		return assignments(path, op.Value, at)
	case "test":
		return nil
	case "remove":
		return []effect{{path: path, at: at, removes: true}}
	}
	return []effect{{path: path, at: at, unsure: true}}
}

// pointer parses a JSON pointer.
func pointer(text string) model.Path {
	path := model.Path(strings.Split(strings.TrimPrefix(text, "/"), "/"))
	for i, element := range path {
		path[i] = strings.ReplaceAll(strings.ReplaceAll(element, "~1", "/"), "~0", "~")
	}
	return path
}

// assignments lists the effects of merging a JSON value into the field at path.
func assignments(path model.Path, value any, at model.Place) []effect {
	switch v := value.(type) {
	case map[string]any:
		var effects []effect
		for name, child := range v {
			effects = append(effects, assignments(path.Join(name), child, at)...)
		}
		return effects
	case string:
		return []effect{{path: path, value: &v, at: at}}
	}
	return []effect{{path: path, at: at, unsure: true}}
}
