package helm

import (
	"fmt"
	"regexp"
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
// are programs, so it reads their outline for the values that they mention, and
// failing that looks for the field's text among the values.
type tracer struct {
	env     *job.Env
	root    *bound
	release Release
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

// valuesBlock is where the release's values stand, or would.
func (t *tracer) valuesBlock() model.Place {
	return origin.Lazy(func() model.Site { return origin.Inexact(t.release.Values.Locate(nil)) })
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
		return origin.Inexact(origin.First(t.valuesBlock(), t.release.At).Locate())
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
	isName := s.field.HasPrefix("metadata", "name") || len(s.field) == 0
	if exact && inTemplate.File != "" && (isName || !strings.Contains(s.outline.Value, "{{") && s.want != nil && s.want.Kind == yaml.ScalarNode) {
		return inTemplate
	}
	var site model.Site
	if s.want != nil && s.want.Kind == yaml.ScalarNode {
		site = s.written(exact && inTemplate.File != "")
	} else if !isName {
		site = s.toAdd(inTemplate.File != "")
	}
	if site.File == "" {
		return inTemplate
	}
	return site
}

var valuesReference = regexp.MustCompile(`\.Values((?:\.\w+)+)`)

// references lists the values that the template reads where the field would be.
func (s *search) references() (paths []model.Path, includes bool) {
	for _, text := range append([]string{s.outline.Value}, s.outline.Actions...) {
		includes = includes || strings.Contains(text, "include ") || strings.Contains(text, "template ")
		for _, m := range valuesReference.FindAllStringSubmatch(text, -1) {
			paths = append(paths, s.prefix.Join(strings.Split(m[1][1:], ".")...))
		}
	}
	return paths, includes
}

// written finds the value that became a scalar. If the template spells the key
// out, a value that merely has the same text is a worse guess than that line.
func (s *search) written(spelled bool) model.Site {
	all := s.release.withDefaults(s.env)
	same := func(value any) bool { return value != nil && fmt.Sprint(value) == s.want.Value }
	references, _ := s.references()
	for _, reference := range references {
		path := reference.Join(s.field[s.depth:]...)
		if value, depth := descend(all.merged, path); depth == len(path) && (same(value) || len(references) == 1 && spelled) {
			if site := all.Locate(path); s.want.Tag == "!!str" && same(value) {
				return site
			} else if _, isText := value.(string); !isText {
				return site
			}
			// The template retyped or reworded it, so no edit of the value is sure to do.
			return origin.Inexact(all.Locate(path))
		}
	}
	var byText model.Path
	for path, value := range leaves(all.merged) {
		switch {
		case !same(value) || len(path) == 0:
		case path[len(path)-1] == s.field[len(s.field)-1] && !spelled:
			return origin.Inexact(all.Locate(path))
		case byText == nil && !spelled && len(s.want.Value) > len("false"):
			byText = path
		}
	}
	if byText == nil {
		return model.Site{}
	}
	return origin.Inexact(all.Locate(byText))
}

// toAdd finds where a value would supply a field that is not there.
func (s *search) toAdd(local bool) model.Site {
	section := sectionOf(s.field)
	references, includes := s.references()
	for _, reference := range references {
		name := strings.ToLower(reference[len(reference)-1])
		if section == "" && s.depth > 0 && len(references) == 1 && name == strings.ToLower(s.field[s.depth-1]) {
			return s.addValue(reference.Join(s.field[s.depth:]...))
		}
		if section != "" && strings.Contains(name, model.Section(section).Noun()) && !strings.Contains(name, "selector") {
			return s.addValue(reference.Join(s.field[slices.Index(s.field, section)+1:]...))
		}
	}
	if section == "" || !slices.Contains(s.field, "template") || local && !includes && s.depth > 0 {
		return model.Site{}
	}
	// The template hides behind helpers, so go by what charts usually call it.
	c, _, _ := s.chartOf(s.source)
	if c == nil {
		return model.Site{}
	}
	rest := s.field[slices.Index(s.field, section)+1:]
	if path := conventional(s.env, c, section); path != nil {
		return origin.Inexact(s.addValue(s.prefix.Join(path...).Join(rest...)))
	}
	return model.Site{}
}

// addValue prefers the release's own values to the chart's, which other
// releases may share.
func (s *search) addValue(path model.Path) model.Site {
	if site := s.release.Values.Locate(path); site.File != "" {
		return site
	}
	return s.release.withDefaults(s.env).Locate(path)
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
