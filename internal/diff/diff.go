// Package diff compares two versions of an object field by field, for a person
// to read. It sets noise apart, summarises schemas, and masks the values of Secrets.
package diff

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A Diff is how two versions of an object differ. The order of keys is no difference.
type Diff struct {
	// Noise names the kinds of change that are not among the fields, such as
	// "chart labels".
	Noise []string
	// Restarts is true if some of the noise lies in a pod template, so that the
	// pods are replaced all the same.
	Restarts bool

	fields []field
	// show masks secret values and spells out placeholders.
	show func(string) string
}

// A field is one place where the versions differ. Either value may be nil.
type field struct {
	path          path
	before, after any
	// summary stands in for values that are too large to show.
	summary []Line
}

// Objects compares two versions of an object. show prepares text from either
// revision for output.
func Objects(before, after *model.Object, show func(string) string) *Diff {
	d := &Diff{show: show}
	old := prepare(before)
	now := prepare(after)
	// Two generated objects that differ by the hash in their names can be compared too.
	if before.Name != after.Name {
		for _, doc := range []cluster.Document{old, now} {
			metadata, _ := doc["metadata"].(cluster.Document)
			delete(metadata, "name")
		}
	}
	var schemas []field
	if after.GroupKind == model.CRDKind {
		schemas = d.takeSchemas(old, now)
	}
	d.walk(nil, old, now)
	d.fields = append(d.fields, schemas...)
	return d
}

func prepare(o *model.Object) cluster.Document {
	doc := cluster.Applied(o)
	delete(doc, "status")
	delete(doc, "sops") // Flux removes it, and it changes with each encryption.
	conceal(doc)
	return doc
}

// IsEmpty reports whether the two versions mean the same.
func (d *Diff) IsEmpty() bool { return len(d.fields) == 0 && len(d.Noise) == 0 }

// Key is equal for two diffs that change the same fields in the same way.
func (d *Diff) Key() string {
	sum := sha256.New()
	encoder := json.NewEncoder(sum)
	for _, f := range d.fields {
		_ = encoder.Encode([]any{f.path.String(), f.before, f.after, f.summary}) // All of it came from JSON.
	}
	return fmt.Sprintf("%x %v %v", sum.Sum(nil), d.Noise, d.Restarts)
}

func (d *Diff) walk(at path, before, after any) {
	oldMap, wasMap := before.(cluster.Document)
	newMap, isMap := after.(cluster.Document)
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	metadataGoes := at.isMetadata() && wasMap && after == nil
	metadataComes := at.isMetadata() && isMap && before == nil
	switch {
	case reflect.DeepEqual(before, after):
	case wasMap && isMap, metadataGoes, metadataComes:
		for _, key := range keysOf(oldMap, newMap) {
			d.walk(at.key(key), oldMap[key], newMap[key])
		}
	case wasList && isList:
		d.walkLists(at, oldList, newList)
	default:
		d.add(field{path: at, before: before, after: after})
	}
}

func keysOf[V any](a, b map[string]V) []string {
	keys := slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// itemKeys are the fields that tell the items of a list apart, the likeliest first.
var itemKeys = []string{"name", "mountPath", "host", "path", "key", "secretKey", "alert", "containerPort", "port"}

// walkLists pairs the items of two lists by a key that all have or, failing that,
// by their positions. Lists that allow neither are compared as text.
func (d *Diff) walkLists(at path, before, after []any) {
	for _, key := range itemKeys {
		oldNames, ok := namesBy(before, key)
		newNames, alsoOK := namesBy(after, key)
		if ok && alsoOK {
			d.walkNamed(at, named{oldNames, before}, named{newNames, after})
			return
		}
	}
	if len(before) != len(after) || slices.ContainsFunc(before, isScalar) {
		d.add(field{path: at, before: before, after: after})
		return
	}
	for i := range before {
		d.walk(at.item(model.Index(i)), before[i], after[i])
	}
}

// named is a list with the name of each item.
type named struct {
	names []string
	items []any
}

func (n named) item(name string) any {
	if i := slices.Index(n.names, name); i >= 0 {
		return n.items[i]
	}
	return nil
}

// sharedWith lists the names that another list has too, in this one's order.
func (n named) sharedWith(other named) []any {
	var shared []any
	for _, name := range n.names {
		if slices.Contains(other.names, name) {
			shared = append(shared, name)
		}
	}
	return shared
}

func (d *Diff) walkNamed(at path, before, after named) {
	for _, name := range before.names {
		d.walk(at.item(name), before.item(name), after.item(name))
	}
	for _, name := range after.names {
		if before.item(name) == nil {
			d.walk(at.item(name), nil, after.item(name))
		}
	}
	// The order matters for init containers, and for variables that use others.
	oldOrder := before.sharedWith(after)
	newOrder := after.sharedWith(before)
	if !slices.Equal(oldOrder, newOrder) {
		d.add(field{path: at.item("order"), before: oldOrder, after: newOrder})
	}
}

// namesBy returns each item's value of a key, if all have one and no two the same.
func namesBy(items []any, key string) ([]string, bool) {
	names := make([]string, 0, len(items))
	seen := map[string]bool{}
	for _, item := range items {
		fields, _ := item.(cluster.Document)
		var name string
		switch value := fields[key].(type) {
		case string:
			name = value
		case int64:
			name = fmt.Sprint(value)
		}
		if name == "" || seen[name] {
			return nil, false
		}
		seen[name] = true
		names = append(names, name)
	}
	return names, true
}

// A path leads to a field through keys and the items of lists.
type path []step

type step struct {
	name   string
	isItem bool
}

func (p path) key(name string) path  { return append(slices.Clip(p), step{name: name}) }
func (p path) item(name string) path { return append(slices.Clip(p), step{name, true}) }

// fromEnd returns the name of the n-th last step, counting from 0, or "".
func (p path) fromEnd(n int) string {
	if n >= len(p) {
		return ""
	}
	return p[len(p)-1-n].name
}

func (p path) has(name string) bool {
	return slices.ContainsFunc(p, func(s step) bool { return s.name == name && !s.isItem })
}

// isMetadata reports whether p is a map of labels or annotations, whose keys are
// shown one by one even if the whole map is new.
func (p path) isMetadata() bool {
	section := model.Section(p.fromEnd(0))
	return p.fromEnd(1) == "metadata" && slices.Contains(model.Sections, section)
}

// String returns the form spec.containers[main].image.
func (p path) String() string {
	var b strings.Builder
	for i, s := range p {
		switch {
		case s.isItem:
			b.WriteString("[" + s.name + "]")
		case i > 0:
			b.WriteString("." + s.name)
		default:
			b.WriteString(s.name)
		}
	}
	return b.String()
}
