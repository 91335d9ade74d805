package diff

import (
	"slices"
	"strings"
)

// A Highlight is a changed field in a few words.
type Highlight struct {
	// Field is the end of the field's path.
	Field string
	// Before and After are its values if both are short, and otherwise empty.
	Before, After string
	// Op is Added or Removed if only one version has the field, and otherwise Altered.
	Op Op
}

// leadingFields are what a reviewer looks for first.
var leadingFields = []string{"image", "tag", "version", "targetRevision", "replicas"}

// Highlights returns one for each field, those that matter most first.
func (d *Diff) Highlights() []Highlight {
	var leading, others, metadata []Highlight
	for _, f := range d.fields {
		switch {
		case f.path.has("metadata"):
			metadata = append(metadata, d.highlight(f))
		case slices.Contains(leadingFields, f.path.fromEnd(0)):
			leading = append(leading, d.highlight(f))
		default:
			others = append(others, d.highlight(f))
		}
	}
	return slices.Concat(leading, others, metadata)
}

func (d *Diff) highlight(f field) Highlight {
	const shortValue = 48
	tail := f.path[max(len(f.path)-2, 0):]
	if len(tail) < len(f.path) && tail[0].isItem {
		tail = f.path[len(f.path)-3:]
	}
	h := Highlight{Field: d.show(tail.String()), Op: Altered}
	switch {
	case f.summary != nil:
		return h
	case f.before == nil:
		h.Op = Added
		return h
	case f.after == nil:
		h.Op = Removed
		return h
	case !isScalar(f.before) || !isScalar(f.after):
		return h
	}
	before := shortenDigests(strings.TrimSuffix(d.text(f.before), "\n"))
	after := shortenDigests(strings.TrimSuffix(d.text(f.after), "\n"))
	if f.path.fromEnd(0) == "image" || f.path.fromEnd(0) == "tag" {
		h.Field = f.path.fromEnd(0)
		before, after = imageVersions(before, after)
	}
	fits := max(len(before), len(after)) <= shortValue && !strings.Contains(before+after, "\n")
	if fits && before != after {
		h.Before = before
		h.After = after
	}
	return h
}

func isScalar(value any) bool {
	switch value.(type) {
	case string, bool, int64, float64:
		return true
	}
	return false
}

// imageVersions drops the registry that two images share, and their digests if
// their tags tell them apart.
func imageVersions(before, after string) (string, string) {
	oldName, _, _ := strings.Cut(before, "@")
	newName, _, _ := strings.Cut(after, "@")
	if oldName != newName {
		before = oldName
		after = newName
	}
	registry := oldName[:strings.LastIndex(oldName, "/")+1]
	if !strings.HasPrefix(after, registry) {
		return before, after
	}
	return before[len(registry):], after[len(registry):]
}
