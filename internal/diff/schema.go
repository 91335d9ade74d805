package diff

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/display"
)

// namedPerSchema bounds each list of fields in the summary of a schema.
const namedPerSchema = 5

// takeSchemas removes the schemas from two versions of a CustomResourceDefinition,
// and returns a summary of each that both have and that differs.
func (d *Diff) takeSchemas(before, after cluster.Document) []field {
	old := removeSchemas(before)
	now := removeSchemas(after)
	var fields []field
	for _, version := range keysOf(old, now) {
		if old[version] == nil || now[version] == nil || reflect.DeepEqual(old[version], now[version]) {
			continue
		}
		var changes schemaChanges
		changes.compare("", old[version], now[version])
		summary := changes.lines()
		if summary == nil {
			d.addNoise("descriptions in its schema")
			continue
		}
		at := path{}.key("spec").key("versions").item(version).key("schema")
		fields = append(fields, field{path: at, summary: summary})
	}
	return fields
}

func removeSchemas(crd cluster.Document) map[string]cluster.Document {
	schemas := map[string]cluster.Document{}
	spec, _ := crd["spec"].(cluster.Document)
	versions, _ := spec["versions"].([]any)
	for _, item := range versions {
		version, _ := item.(cluster.Document)
		name, _ := version["name"].(string)
		schema, _ := version["schema"].(cluster.Document)
		if root, ok := schema["openAPIV3Schema"].(cluster.Document); ok {
			schemas[name] = root
			delete(version, "schema")
		}
	}
	return schemas
}

// schemaChanges lists the fields of a custom kind that come, go, or get other
// types, defaults or rules. A field counts once, with all beneath it.
type schemaChanges struct {
	added, removed, altered []string
}

func (c *schemaChanges) compare(at string, before, after cluster.Document) {
	altered := false
	for _, keyword := range keysOf(before, after) {
		old, wasSchema := before[keyword].(cluster.Document)
		now, isSchema := after[keyword].(cluster.Document)
		describesMembers := keyword == "items" || keyword == "additionalProperties"
		switch {
		case keyword == "description":
		case keyword == "properties":
			c.compareProperties(at, old, now)
		case describesMembers && wasSchema && isSchema:
			c.compare(at+"[]", old, now)
		case !reflect.DeepEqual(before[keyword], after[keyword]):
			altered = true
		}
	}
	if altered && at == "" {
		c.altered = append(c.altered, "the top level")
	} else if altered {
		c.altered = append(c.altered, at)
	}
}

func (c *schemaChanges) compareProperties(at string, before, after cluster.Document) {
	for _, name := range keysOf(before, after) {
		old, had := before[name].(cluster.Document)
		now, has := after[name].(cluster.Document)
		property := strings.TrimPrefix(at+"."+name, ".")
		switch {
		case had && has:
			c.compare(property, old, now)
		case had:
			c.removed = append(c.removed, property)
		case has:
			c.added = append(c.added, property)
		}
	}
}

// lines returns the summary, or nil if only descriptions differ.
func (c *schemaChanges) lines() []Line {
	if len(c.added)+len(c.removed)+len(c.altered) == 0 {
		return nil
	}
	counts := fmt.Sprintf("%s removed, %d added, %d altered", display.Count(len(c.removed), "field"), len(c.added), len(c.altered))
	lines := []Line{{Context, counts}}
	list := func(op Op, names []string) {
		for i, name := range names {
			if i == namedPerSchema {
				lines = append(lines, Line{op, fmt.Sprintf("and %d more", len(names)-i)})
				return
			}
			lines = append(lines, Line{op, name})
		}
	}
	list(Removed, c.removed)
	list(Added, c.added)
	list(Altered, c.altered)
	return lines
}
