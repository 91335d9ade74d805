package cluster

import (
	"maps"
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// An Entry is a predicted label or annotation.
type Entry struct {
	model.Value
	// At is where the value was written, or nil if no line of the repository did.
	At model.Place
	// Writer names what sets it: "Application shop", "the API server".
	Writer string
	// Overrode is the entry that this one replaced, if any.
	Overrode *Entry
}

// AddedBy returns the entry of a value that a program adds, and no line gives.
func AddedBy(writer, text string) Entry { return Entry{Value: model.Value{Text: text}, Writer: writer} }

// Metadata is the predicted labels and annotations of a namespace, a pod or
// another object.
type Metadata struct {
	Labels, Annotations map[string]Entry
	// AddAt is the block that holds labels and annotations where a new key
	// would really arrive. Its Object is nil if there is no such block.
	AddAt model.Ref
	// Unknown is set if keys beyond these may well be there.
	Unknown *model.Gap
	// Doubt is set if a source that was not rendered could add keys. A key
	// that is absent is then likely to be missing, but that is not proven.
	Doubt *model.Gap
	// Open holds keys that something may set in a way that was not evaluated.
	Open map[Key]model.Gap
}

// A Key names a label or an annotation.
type Key struct {
	Section model.Section
	Name    string
}

// String returns the form that messages use: "label team".
func (k Key) String() string { return k.Section.Noun() + " " + k.Name }

// Label returns the Key of a label.
func Label(name string) Key { return Key{model.Labels, name} }

// Annotation returns the Key of an annotation.
func Annotation(name string) Key { return Key{model.Annotations, name} }

// Section returns one of the two maps.
func (m *Metadata) Section(s model.Section) map[string]Entry {
	if s == model.Labels {
		return m.Labels
	}
	return m.Annotations
}

// Keys lists the keys that are set: labels, then annotations, each in order.
func (m *Metadata) Keys() []Key {
	var keys []Key
	for _, s := range model.Sections {
		for _, name := range slices.Sorted(maps.Keys(m.Section(s))) {
			keys = append(keys, Key{s, name})
		}
	}
	return keys
}

// Lookup returns a key's entry as it is set, whatever else may be unknown.
func (m *Metadata) Lookup(key Key) (Entry, bool) {
	entry, ok := m.Section(key.Section)[key.Name]
	return entry, ok
}

// Entry is Lookup for callers to whom an absent key is an empty one.
func (m *Metadata) Entry(key Key) Entry { return m.Section(key.Section)[key.Name] }

// Get says whether a key will be present. The value of one that is may still
// be unknown.
func (m *Metadata) Get(key Key) (Entry, model.Verdict) {
	entry, ok := m.Lookup(key)
	_, open := m.Open[key]
	mayBeUnseen := !ok && m.Unknown != nil
	if open || mayBeUnseen {
		return entry, model.Unknown
	}
	return entry, model.VerdictOf(ok)
}

// Set writes a key, remembering the value that it replaces.
func (m *Metadata) Set(key Key, entry Entry) {
	section := &m.Labels
	if key.Section == model.Annotations {
		section = &m.Annotations
	}
	if *section == nil {
		*section = map[string]Entry{}
	}
	if old, ok := (*section)[key.Name]; ok && old.Value != entry.Value {
		entry.Overrode = &old
	}
	(*section)[key.Name] = entry
}

// Write sets every key of meta, which stands in the block at.
func (m *Metadata) Write(meta model.Meta, at model.Ref, writer string) {
	for _, s := range model.Sections {
		for name, value := range meta.Section(s) {
			m.Set(Key{s, name}, Entry{Value: value, At: at.At(string(s), name), Writer: writer})
			if model.IsWhollyUnknown(name) {
				m.Unknown = &model.Gap{At: at.At(string(s)), Reason: "one of its keys is not known", Remedy: "give the variable under substitute in the configuration"}
			}
		}
	}
}

// MetadataOf returns an object's own metadata as its delivery applies it.
func MetadataOf(o *model.Object) Metadata {
	m := Metadata{AddAt: o.At("metadata")}
	m.Write(o.Meta, m.AddAt, WriterOf(o))
	return m
}

// WriterOf names what applies an object.
func WriterOf(o *model.Object) string {
	if o.Delivery == nil {
		return "the existing cluster"
	}
	return o.Delivery.String()
}

// Leave records that something may set a key in a way that was not evaluated.
func (m *Metadata) Leave(key Key, gap model.Gap) {
	if m.Open == nil {
		m.Open = map[Key]model.Gap{}
	}
	m.Open[key] = gap
}

// Has reports whether a key is set.
func (m *Metadata) Has(key Key) bool {
	_, ok := m.Lookup(key)
	return ok
}
