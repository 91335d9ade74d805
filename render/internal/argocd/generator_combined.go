package argocd

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/gotemplate"
	"github.com/synclint/synclint/render/internal/origin"
	"github.com/synclint/synclint/render/internal/worker"
)

// maxParamSets bounds a matrix, which multiplies.
const maxParamSets = 50_000

// A combination is a matrix or a merge generator.
type combination struct {
	Generators []json.RawMessage `json:"generators"`
	MergeKeys  []string          `json:"mergeKeys"`
}

// child runs one of a combination's generators. named lists the cluster names
// that its siblings mention.
func (s *set) child(raw json.RawMessage, named []string, at origin.Doc) []paramSet {
	g, ok := s.decode(raw, at)
	if !ok {
		return nil
	}
	g.named = named
	return s.generate(g, at)
}

func (s *set) matrix(g *combination, at origin.Doc) []paramSet {
	if len(g.Generators) != 2 {
		s.Fail(at.At("generators"), "nest one matrix in another to combine three", "a matrix takes exactly two generators, not %d", len(g.Generators))
		return nil
	}
	firsts := s.child(g.Generators[0], nil, at.At("generators", "0"))
	secondAt := at.At("generators", "1")
	interpolated, ok := s.interpolate(g.Generators[1], firsts, secondAt)
	if !ok {
		return nil
	}
	var sets []paramSet
	seconds := map[string][]paramSet{} // by the text of the generator
	for i, first := range firsts {
		text := string(interpolated[i])
		if _, ok := seconds[text]; !ok {
			seconds[text] = s.child(interpolated[i], nil, secondAt)
		}
		for _, second := range seconds[text] {
			if clash := s.clash(first, second); clash != "" {
				s.Fail(at, "set goTemplate: true, or give one generator a pathParamPrefix", "both generators of a matrix set the parameter %s", clash)
				return nil
			}
			sets = append(sets, second.add(first))
		}
		if len(sets) > maxParamSets {
			s.Gap(at, worker.BeyondLimits, "its matrix exceeds the limit of %d Applications", maxParamSets)
			return nil
		}
	}
	return sets
}

// interpolate fills each parameter set of a matrix's first generator into the
// second. One of the second's values that needs a parameter which the first
// lacks is left for the second to fill in (applicationset/utils/utils.go,
// RenderGeneratorParams).
func (s *set) interpolate(second json.RawMessage, firsts []paramSet, at origin.Doc) ([]json.RawMessage, bool) {
	rest, kind, values := withoutValues(second)
	generators, ok := s.fill(rest, firsts, at)
	if !ok || values == nil {
		return generators, ok
	}
	resolved, ok := s.fillWhatIsKnown(values, firsts, at.At(kind, "values"))
	if !ok {
		return nil, false
	}
	for i := range generators {
		var fields generatorFields
		_ = json.Unmarshal(generators[i], &fields) // It is rest with other strings.
		fields[kind]["values"] = resolved[i]
		generators[i], _ = json.Marshal(fields) // It came from JSON.
	}
	return generators, true
}

// generatorFields holds the fields of a generator's kind and of its selector.
type generatorFields map[string]map[string]json.RawMessage

// withoutValues takes the values out of a generator, if it has any.
func withoutValues(raw json.RawMessage) (rest json.RawMessage, kind string, values json.RawMessage) {
	var fields generatorFields
	if json.Unmarshal(raw, &fields) != nil {
		return raw, "", nil
	}
	for _, kind := range []string{"git", "clusters", "scmProvider", "pullRequest", "plugin", "clusterDecisionResource"} {
		if values := fields[kind]["values"]; values != nil {
			delete(fields[kind], "values")
			rest, _ = json.Marshal(fields) // It came from JSON.
			return rest, kind, values
		}
	}
	return raw, "", nil
}

// clash returns a parameter to which two sets give different values, or "".
// Only without goTemplate is that a fault.
func (s *set) clash(a, b paramSet) string {
	if s.spec.GoTemplate || a.symbolic || b.symbolic {
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(a.values)) {
		if other, ok := b.values[key]; ok && fmt.Sprint(other) != fmt.Sprint(a.values[key]) {
			return key
		}
	}
	return ""
}

// merge follows applicationset/generators/merge.go: the first generator fixes
// the sets, and each later one overrides those with the same merge keys.
func (s *set) merge(g *combination, at origin.Doc) []paramSet {
	if len(g.Generators) < 2 || len(g.MergeKeys) == 0 {
		s.Fail(at, "add the second generator and mergeKeys", "a merge takes mergeKeys and at least two generators")
		return nil
	}
	mark := s.Mark()
	var later []paramSet
	for i := 1; i < len(g.Generators); i++ {
		sets := s.child(g.Generators[i], nil, at.At("generators", model.Index(i)))
		s.checkKeysDiffer(g, sets, "a later generator", at)
		later = append(later, sets...)
	}
	if !s.CompleteSince(mark) {
		return nil // Unknown parameters may override any.
	}
	overrides := map[string][]paramSet{}
	for _, p := range later {
		key := g.keyOf(p)
		overrides[key] = append(overrides[key], p)
	}

	sets := s.child(g.Generators[0], g.clusterNames(later), at.At("generators", "0"))
	if !s.checkKeysDiffer(g, sets, "the first generator", at) {
		return nil
	}
	for i, base := range sets {
		for _, override := range overrides[g.keyOf(base)] {
			sets[i] = sets[i].add(override)
		}
	}
	return sets
}

// keyOf returns the values of a set's merge keys, as JSON. A key names a whole
// parameter, which may be a map: under goTemplate, a dot in it leads nowhere.
func (g *combination) keyOf(p paramSet) string {
	var values []any
	for _, key := range g.MergeKeys {
		value := p.values[key]
		if texts, ok := value.(gotemplate.Strings); ok {
			value = anyValues(texts)
		}
		values = append(values, value)
	}
	text, _ := json.Marshal(values) // Parameters come from JSON.
	return string(text)
}

// checkKeysDiffer fails if two sets of one generator have the same merge keys.
func (s *set) checkKeysDiffer(g *combination, sets []paramSet, generator string, at origin.Doc) bool {
	seen := map[string]bool{}
	for _, p := range sets {
		key := g.keyOf(p)
		if p.symbolic || model.IsUnknown(key) || !seen[key] {
			seen[key] = true
			continue
		}
		help := "add a key that tells them apart"
		var texts []string
		for _, name := range g.MergeKeys {
			value, ok := p.values[name]
			if !ok {
				value = ""
			}
			if !ok && s.spec.GoTemplate && strings.Contains(name, ".") {
				help = "merge on a top-level parameter: under goTemplate, Argo CD finds no nested one such as " + name
			}
			texts = append(texts, fmt.Sprint(value))
		}
		s.Fail(at.At("mergeKeys"), help, "%s of a merge gives the keys %q twice", generator, strings.Join(texts, ", "))
		return false
	}
	return true
}

// clusterNames lists the clusters that sets name, if the merge goes by name.
func (g *combination) clusterNames(sets []paramSet) []string {
	var names []string
	for _, p := range sets {
		for _, key := range []string{"name", "nameNormalized"} {
			value, ok := p.values[key]
			if !ok || p.symbolic || !slices.Contains(g.MergeKeys, key) {
				continue
			}
			if name := fmt.Sprint(value); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
