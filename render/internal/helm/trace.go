package helm

import (
	"fmt"
	"slices"
	"strings"
	"sync"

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

	once    sync.Once
	helpers map[string]program
	printed sync.Map // *tree.File to map[int]operand
}

// template returns the file that the engine knows by a name, and its chart's
// path within the values.
func (t *tracer) template(name string) (*tree.File, model.Path) {
	c, subcharts, file := t.chartOf(name)
	if c == nil {
		return nil, subcharts
	}
	return c.files[file], subcharts
}

func (t *tracer) chartOf(name string) (c *bound, subcharts model.Path, file string) {
	subcharts, file = splitSource(name)
	c = t.root
	for _, sub := range subcharts {
		if c = c.child(sub); c == nil {
			break
		}
	}
	return c, subcharts, file
}

// printedBy returns what each line of a template prints.
func (t *tracer) printedBy(f *tree.File) map[int]operand {
	t.once.Do(func() { t.helpers = helpersOf(t.env, t.root, map[string]program{}) })
	lines, ok := t.printed.Load(f)
	if !ok {
		lines, _ = t.printed.LoadOrStore(f, printedBy(programsIn(t.env, f)[""], t.helpers))
	}
	return lines.(map[int]operand)
}

// valuesBlock is where the release's values stand, or would.
func (t *tracer) valuesBlock() model.Place {
	return origin.Lazy(func() model.Site {
		site := origin.Inexact(origin.First(t.release.Values.Locate(nil), t.release.At).Locate())
		site.InValues, site.Value = true, nil
		return site
	})
}

// valuesAlong returns the release's values, laid over the defaults of its chart
// and of each subchart that a path leads through.
func (t *tracer) valuesAlong(path model.Path) *Values {
	all := t.release.withDefaults(t.env)
	for c, depth := t.root, 1; depth <= len(path); depth++ {
		if c = c.child(path[depth-1]); c == nil {
			break
		}
		f := c.files["values.yaml"]
		if f == nil {
			continue
		}
		defaults, _ := readValues(t.env, f) // Loading the chart has checked it.
		for _, name := range slices.Backward(path[:depth]) {
			defaults = map[string]any{name: defaults}
		}
		from := origin.Func(func(field model.Path) model.Site {
			if !field.HasPrefix(path[:depth]...) {
				return model.Site{}
			}
			return t.env.Files.Doc(f, 1).At(field[depth:]...).Locate()
		})
		all.merged, all.layers = merge(defaults, all.merged), slices.Insert(all.layers, 0, layer{defaults, from})
	}
	return all
}

func (t *tracer) origin(o *model.Object, source string) model.Origin {
	rendered, id := origin.Untraced(o.JSON), o.ID
	return origin.Func(func(field model.Path) model.Site {
		s := search{tracer: t, source: source, field: field, want: rendered.At(field...).Node()}
		s.file, s.prefix = t.template(source)
		s.findOutline(id)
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
	var site model.Site
	switch {
	case exact && local && (isName || isScalar && !strings.Contains(s.outline.Value, "{{")):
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
		if depth < len(path) || !s.isWanted(value) && (len(references) > 1 || !spelled) {
			continue
		}
		if _, isText := value.(string); !isText || s.want.Tag == "!!str" && s.isWanted(value) {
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

// inHelpers finds the scalar in a helper that spells its key out, or in the
// value that the helper prints.
func (s *search) inHelpers(all *Values, references []model.Path) model.Site {
	// Further up, a helper prints whole objects, in which a key can mean anything.
	if s.depth == 0 || s.depth < len(s.field)-1 {
		return model.Site{}
	}
	for _, helper := range s.prints().helpers {
		line, text := helper.spells(s.field[len(s.field)-1])
		if line == 0 || text != "" && text != s.want.Value {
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

// toAdd finds where a value would supply a field that is not there.
func (s *search) toAdd(local bool) model.Site {
	all := s.valuesAlong(s.prefix)
	references, section := s.references(all), sectionOf(s.field)
	if section == "" {
		if s.depth > 0 && len(references) == 1 && strings.EqualFold(lastOf(references[0]), s.field[s.depth-1]) {
			return s.addValue(references[0].Join(s.field[s.depth:]...))
		}
		return model.Site{}
	}
	at := slices.Index(s.field, section)
	ofPod, rest := slices.Contains(s.field[:at], "template"), s.field[at+1:]
	references = slices.DeleteFunc(references, func(path model.Path) bool { return !takesKeys(all, path, section) })
	forPods := slices.DeleteFunc(slices.Clone(references), func(path model.Path) bool {
		return !ofPod || !strings.Contains(strings.ToLower(path.String()), "pod")
	})
	// Short of the metadata block, a helper prints other blocks' keys as well.
	reachesBlock := s.depth >= at
	switch {
	case len(forPods) == 1 || len(forPods) > 1 && reachesBlock:
		return s.addValue(narrowest(forPods).Join(rest...))
	case len(references) > 0 && reachesBlock:
		return s.addValue(narrowest(references).Join(rest...))
	case !ofPod || local && reachesBlock:
		return model.Site{}
	}
	// The template hides behind helpers, so go by what charts usually call it.
	if c, _, _ := s.chartOf(s.source); c != nil {
		if path := conventional(s.env, c, section); path != nil {
			return origin.Inexact(s.addValue(s.prefix.Join(path...).Join(rest...)))
		}
	}
	return model.Site{}
}

func lastOf(path model.Path) string { return path[len(path)-1] }

// takesKeys reports whether a value is a map of more labels, or annotations. A
// selector's are left alone, since it cannot be changed.
func takesKeys(all *Values, path model.Path, section string) bool {
	name := strings.ToLower(lastOf(path))
	value, depth := descend(all.merged, path)
	_, isMap := value.(map[string]any)
	return strings.Contains(name, section) && !strings.Contains(name, "selector") && !strings.Contains(name, "match") &&
		(isMap || value == nil || depth < len(path))
}

// narrowest returns the first value that is not meant for all of a chart's
// objects, or else the first.
func narrowest(paths []model.Path) model.Path {
	i := slices.IndexFunc(paths, func(path model.Path) bool {
		return !slices.Contains(path, "global") && !strings.HasPrefix(lastOf(path), "common")
	})
	return paths[max(i, 0)]
}

// addValue prefers the release's own values to the chart's, which other
// releases may share.
func (t *tracer) addValue(path model.Path) model.Site {
	site := t.release.Values.Locate(path)
	if site.File == "" {
		site = t.release.withDefaults(t.env).Locate(path)
	}
	site.InValues, site.Value = true, path
	return site
}

// sectionOf returns "labels" or "annotations" if a field is or lies in one.
func sectionOf(field model.Path) string {
	for i := 1; i < len(field); i++ {
		if field[i-1] == "metadata" && (field[i] == string(model.Labels) || field[i] == string(model.Annotations)) {
			return field[i]
		}
	}
	return ""
}

// conventional returns the value in which a chart takes its pods' labels or
// annotations, if it has a usual name.
func conventional(env *job.Env, c *bound, section string) model.Path {
	usual := "pod" + strings.ToUpper(section[:1]) + section[1:]
	if f := c.files["values.yaml"]; f != nil {
		defaults, _ := readValues(env, f)
		if _, ok := defaults[usual]; ok {
			return model.Path{usual}
		}
	}
	if c.Name() == "app-template" {
		return model.Path{"defaultPodOptions", section}
	}
	return nil
}
