package helm

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// A tracer finds the line that decides a field of a release's object. Templates
// are programs, so it reads their outline for the values that they print, and
// failing that looks for the field's text among the values.
type tracer struct {
	env     *job.Env
	root    *bound
	release Release
}

// template returns the file that the engine knows by a name, and its chart's
// path within the values.
func (t *tracer) template(name string) (*tree.File, model.Path) {
	c, subcharts, file := t.root.chartOf(name)
	if c == nil {
		return nil, subcharts
	}
	return c.files[file], subcharts
}

// chartOf returns the chart, or nil, that holds the file which the engine knows by a name.
func (b *bound) chartOf(name string) (c *bound, subcharts model.Path, file string) {
	subcharts, file = splitSource(name)
	c = b
	for _, sub := range subcharts {
		c = c.child(sub)
		if c == nil {
			break
		}
	}
	return c, subcharts, file
}

// printedKey identifies a template, and the charts whose helpers it can call.
type printedKey struct {
	file   *tree.File
	charts string
}

// printedBy returns what each line of a template prints.
func (t *tracer) printedBy(f *tree.File) map[int]operand {
	return job.Memo(t.env, printedKey{f, t.root.identity()}, func() map[int]operand {
		return printedBy(programsIn(t.env, f)[""], helpersOf(t.env, t.root, map[string]program{}))
	})
}

// identity tells a chart with its dependencies from any other, even one of equal
// content in other files.
func (b *bound) identity() string {
	id := fmt.Sprintf("%p", b.Chart)
	for _, dep := range b.deps {
		id += "(" + dep.identity() + ")"
	}
	return id
}

// valuesBlock is where the release's values stand, or would.
func (t *tracer) valuesBlock() model.Place {
	return origin.Lazy(func() model.Site {
		site := origin.Inexact(origin.First(t.release.Values.Locate(nil), t.release.At).Locate())
		site.InValues = true
		site.Value = nil
		return site
	})
}

// valuesAlong returns the release's values, laid over the defaults of its chart
// and of each subchart that a path leads through.
func (t *tracer) valuesAlong(path model.Path) *Values {
	all := t.release.withDefaults(t.env)
	for c, depth := t.root, 1; depth <= len(path); depth++ {
		c = c.child(path[depth-1])
		if c == nil {
			break
		}
		f := c.files["values.yaml"]
		if f == nil {
			continue
		}
		defaults := c.defaults(t.env).merged
		for _, name := range slices.Backward(path[:depth]) {
			defaults = map[string]any{name: defaults}
		}
		from := origin.Func(func(field model.Path) model.Site {
			if !field.HasPrefix(path[:depth]...) {
				return model.Site{}
			}
			return t.env.Files.Doc(f, 1).At(field[depth:]...).Locate()
		})
		all.merged = merge(defaults, all.merged)
		all.layers = slices.Insert(all.layers, 0, layer{values: defaults, origin: from})
	}
	return all
}

func (t *tracer) origin(o *model.Object, source string) model.Origin {
	rendered := origin.Untraced(o.JSON)
	id := o.ID
	return origin.Func(func(field model.Path) model.Site {
		s := t.searchFor(id, source, field)
		s.want = rendered.At(field...).Node()
		if site := s.inWholeValue(id); site.File != "" {
			return site
		}
		if site := s.locate(); site.File != "" {
			return site
		}
		return t.valuesBlock().Locate()
	})
}

// A search traces one field.
type search struct {
	*tracer
	source string
	field  model.Path
	want   *yaml.Node // nil if the object lacks the field

	file   *tree.File
	prefix model.Path
	// outline is the template's last key on the way to the field, depth along it.
	outline *origin.Outline
	depth   int
	// document is the outline of the whole object, or nil.
	document *origin.Outline
}

// searchFor finds the place of an object's field in the template called source.
func (t *tracer) searchFor(id model.ID, source string, field model.Path) *search {
	s := &search{tracer: t, source: source, field: field}
	s.file, s.prefix = t.template(source)
	s.findOutline(id)
	return s
}

type outlineKey struct{ file *tree.File }

func (s *search) findOutline(id model.ID) {
	s.outline = &origin.Outline{Line: 1}
	if s.file == nil {
		return
	}
	docs := job.Memo(s.env, outlineKey{s.file}, func() []*origin.Outline {
		data, _ := s.file.Read() // The chart has been loaded.
		return origin.Outlines(yamldoc.Lines(data))
	})
	literal := func(doc *origin.Outline, path ...string) string {
		if found, depth := doc.Find(path); depth == len(path) {
			return strings.Trim(found.Value, `"' `)
		}
		return ""
	}
	best := -1
	for _, doc := range docs {
		score := 0
		if literal(doc, "kind") == id.Kind {
			score += 2
		}
		if literal(doc, "metadata", "name") == id.Name {
			score++
		}
		if score > best {
			best = score
			s.document = doc
			s.outline, s.depth = doc.Find(s.field)
		}
	}
}

func (s *search) locate() model.Site {
	exact := s.depth == len(s.field)
	inTemplate := s.outline.Narrow(s.env.Files.Line(s.file, s.outline.Line).Locate(), exact)
	local := inTemplate.File != ""
	isName := s.field.HasPrefix("metadata", "name") || len(s.field) == 0
	isScalar := s.want != nil && s.want.Kind == yaml.ScalarNode
	isLiteral := isScalar && !strings.Contains(s.outline.Value, "{{")
	var site model.Site
	switch {
	case exact && local && (isName || isLiteral):
	case isScalar:
		site = s.written(exact && local)
	case !isName:
		site = s.toAdd(local)
	}
	if site.File == "" {
		return inTemplate
	}
	return site
}

// prints returns what the template prints where the field is, or would be.
func (s *search) prints() (all operand) {
	if s.file != nil {
		lines := s.printedBy(s.file)
		for _, line := range append([]int{s.outline.Line}, s.outline.Actions...) {
			all.add(lines[line])
		}
	}
	return all
}

// references returns the paths, in the release's values, of those that the
// template prints. A parent's globals override a subchart's.
func (s *search) references(all *Values) []model.Path {
	paths := s.prints().values()
	for i, path := range paths {
		if path[0] != "global" || !all.Has(path...) {
			paths[i] = s.prefix.Join(path...)
		}
	}
	return paths
}

// written finds the value that became a scalar. If the template spells the key
// out, a value that merely has the same text is a worse guess than that line.
func (s *search) written(spelled bool) model.Site {
	all := s.valuesAlong(s.prefix)
	references := s.references(all)
	for _, reference := range references {
		path := reference.Join(s.field[s.depth:]...)
		value, depth := descend(all.merged, path)
		isOnlyCandidate := len(references) == 1 && spelled
		isLikely := s.isWanted(value) || isOnlyCandidate
		if depth < len(path) || !isLikely {
			continue
		}
		_, isText := value.(string)
		if !isText || s.isPrintedAsIs(value) {
			return all.Locate(path)
		}
		// The template retyped or reworded it, so no edit of the value is sure to do.
		return origin.Inexact(all.Locate(path))
	}
	if spelled {
		return model.Site{}
	}
	return origin.Inexact(origin.First(s.inHelpers(all, references), s.byText(all)).Locate())
}

func (s *search) isWanted(value any) bool { return value != nil && fmt.Sprint(value) == s.want.Value }

// isPrintedAsIs reports whether a text among the values became the same text.
func (s *search) isPrintedAsIs(value any) bool { return s.want.Tag == "!!str" && s.isWanted(value) }

// inHelpers finds the scalar in a helper that spells its key out, or in the
// value that the helper prints.
func (s *search) inHelpers(all *Values, references []model.Path) model.Site {
	// Further up, a helper prints whole objects, in which a key can mean anything.
	if s.depth == 0 || s.depth < len(s.field)-1 {
		return model.Site{}
	}
	for _, helper := range s.prints().helpers {
		line, text := helper.spells(s.field[len(s.field)-1])
		spellsAnother := text != "" && text != s.want.Value
		if line == 0 || spellsAnother {
			continue
		}
		for _, path := range references {
			if value, depth := descend(all.merged, path); text == "" && depth == len(path) && s.isWanted(value) {
				return all.Locate(path)
			}
		}
		return s.env.Files.Line(helper.file, line).Locate()
	}
	return model.Site{}
}

// byText finds a value with the scalar's text: under the same key or, if the
// text is too long to be there by chance, under any.
func (s *search) byText(all *Values) model.Place {
	return origin.Lazy(func() model.Site {
		var found model.Path
		for path, value := range leaves(all.merged) {
			switch {
			case !s.isWanted(value) || len(path) == 0:
			case path[len(path)-1] == s.field[len(s.field)-1]:
				return all.Locate(path)
			case found == nil && len(s.want.Value) > len("false"):
				found = path
			}
		}
		if found == nil {
			return model.Site{}
		}
		return all.Locate(found)
	})
}
