package admission

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A watched map tells an evaluation what an expression reads, so that reading
// something unknown spoils the result instead of proving one.
type watched struct {
	traits.Mapper
	// read is called for a key that is looked up, and readAll for any use of
	// the whole map.
	read    func(name string, value bool)
	readAll func()
}

func (w watched) note(key ref.Val, value bool) {
	name, _ := key.Value().(string)
	w.read(name, value)
}

func (w watched) Contains(key ref.Val) ref.Val     { w.note(key, false); return w.Mapper.Contains(key) }
func (w watched) Get(key ref.Val) ref.Val          { w.note(key, true); return w.Mapper.Get(key) }
func (w watched) Find(key ref.Val) (ref.Val, bool) { w.note(key, true); return w.Mapper.Find(key) }
func (w watched) Iterator() traits.Iterator        { w.readAll(); return w.Mapper.Iterator() }
func (w watched) Size() ref.Val                    { w.readAll(); return w.Mapper.Size() }
func (w watched) Equal(other ref.Val) ref.Val {
	if other != types.NullValue {
		w.readAll()
	}
	return w.Mapper.Equal(other)
}

func mapOf(fields map[string]any) traits.Mapper {
	return types.NewStringInterfaceMap(types.DefaultTypeAdapter, fields)
}

// partial returns a map of which only some fields are known. A nil field is
// known to be absent.
func (e *evaluation) partial(fields map[string]any) ref.Val {
	present := map[string]any{}
	for name, value := range fields {
		if value != nil {
			present[name] = value
		}
	}
	return watched{
		Mapper: mapOf(present),
		read: func(name string, _ bool) {
			value, known := fields[name]
			text, _ := value.(string)
			e.tainted = e.tainted || !known || model.IsUnknown(text)
		},
		readAll: func() { e.tainted = true },
	}
}

// section returns a subject's labels or annotations, or nil if it has none.
// Keys that are read are recorded if the subject is the one in question.
func (e *evaluation) section(c *cluster.Cluster, m *cluster.Metadata, section model.Section, record bool) any {
	values := map[string]any{}
	for name, entry := range m.Section(section) {
		values[name] = entry.Text
	}
	open := m.Unknown != nil
	for key := range m.Open {
		open = open || key.Section == section
	}
	if len(values) == 0 && !open && !e.withMaps {
		return nil
	}
	return watched{
		Mapper: mapOf(values),
		read: func(name string, value bool) {
			w := cluster.Want{Key: cluster.Key{Section: section, Name: name}}
			if value {
				w.Accepts = func(text string) model.Verdict { return understood(!model.IsUnknown(text)) }
			}
			if record {
				e.keys = append(e.keys, w.Key)
			}
			if w.Check(m) == model.Unknown {
				gap := c.WhyUnknown(m, w)
				e.tainted = true
				e.gap = &gap
			}
		},
		readAll: func() { e.tainted = e.tainted || open },
	}
}

func (e *evaluation) metadata(c *cluster.Cluster, m *cluster.Metadata, record bool) map[string]any {
	return map[string]any{
		"labels":      e.section(c, m, model.Labels, record),
		"annotations": e.section(c, m, model.Annotations, record),
	}
}

// bind gives the variables of k8s.io/apiserver pkg/admission/plugin/cel. Of the
// object only the identity and metadata are known: the rest lacks its defaults.
func (e *evaluation) bind(r request) map[string]any {
	version, resource := r.versionAndResource()
	metadata := e.metadata(r.c, r.Metadata, r.template == nil)
	metadata["name"] = r.name()
	request := map[string]any{
		"operation": "CREATE", "name": r.name(),
		"kind":     map[string]any{"group": r.Kind.Group, "version": version, "kind": r.Kind.Kind},
		"resource": map[string]any{"group": r.Kind.Group, "version": version, "resource": resource},
	}
	inputs := map[string]any{"oldObject": types.NullValue, "namespaceObject": types.NullValue}
	if n := r.namespace(); n != nil {
		request["namespace"] = n.Name
		if r.AsNamespace == nil {
			metadata["namespace"] = n.Name
			around := e.metadata(r.c, n.Subject().Cautious(), false)
			around["name"] = n.Name
			inputs["namespaceObject"] = e.partial(map[string]any{"metadata": e.partial(around)})
		}
	}

	object := map[string]any{"kind": r.Kind.Kind, "metadata": e.partial(metadata)}
	if s, block := r.block(); r.template != nil && len(block) > 1 {
		inner := e.partial(e.metadata(r.c, s.Metadata, true))
		for i := len(block) - 1; i > 0; i-- {
			inner = e.partial(map[string]any{block[i]: inner})
		}
		object[block[0]] = inner
	}
	inputs["object"] = e.partial(object)
	inputs["request"] = e.partial(request)
	inputs["variables"] = e.variables()
	inputs["params"] = e.params
	return inputs
}

// variables evaluates each of the policy's variables when it is first read.
func (e *evaluation) variables() ref.Val {
	values := map[string]any{}
	read := func(name string, _ bool) {
		if _, done := values[name]; done {
			return
		}
		values[name] = types.NullValue // ends a cycle
		for _, v := range e.script.variables {
			if v.Name == name {
				values[name] = e.eval(v.Expression)
				return
			}
		}
		e.tainted = true
	}
	return watched{Mapper: mapOf(values), read: read, readAll: func() { e.tainted = true }}
}

func (e *evaluation) params() ref.Val {
	var fields map[string]any
	o := e.script.params
	// The values of a Secret must not reach a message by way of a key's name.
	if o == nil || o.GroupKind == model.SecretKind || model.IsUnknown(string(o.JSON)) || o.Decode(&fields) != nil {
		e.tainted = true
	}
	return mapOf(fields)
}
