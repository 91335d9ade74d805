package admission

import (
	"regexp"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

func (p celPolicy) effects(s *script, r request) []effect {
	var effects []effect
	for i, m := range p.Mutations {
		at := s.policy.At("spec", "mutations", model.Index(i))
		expression := m.ApplyConfiguration.Expression + m.JSONPatch.Expression
		switch result := s.run(expression, r, false).json().(type) {
		case map[string]any:
			effects = append(effects, assignments(nil, result, at)...)
		case []any:
			for _, item := range result {
				fields, _ := item.(map[string]any)
				op := patchOperation{Value: fields["value"]}
				op.Op, _ = fields["op"].(string)
				op.Path, _ = fields["path"].(string)
				effects = append(effects, op.effects(at)...)
			}
		default:
			effects = append(effects, mentioned(s.expand(expression), at)...)
		}
	}
	return effects
}

var quotedOrPointer = regexp.MustCompile(`"[^"]*"|'[^']*'|/metadata/\w+/\S+`)

// mentioned guesses the effects of a mutation that was not evaluated: it may set
// any key that appears in its text, or if none does, any key at all.
func mentioned(text string, at model.Place) []effect {
	var names []string
	for _, literal := range quotedOrPointer.FindAllString(text, -1) {
		literal = strings.Trim(literal, `"'`)
		if _, rest, ok := strings.Cut(literal, "/metadata/"); ok {
			literal = strings.Join(pointer(rest)[1:], "/")
		}
		if literal != "" && literal != "add" && literal != "replace" && !hasVariable(literal) {
			names = append(names, literal)
		}
	}
	var effects []effect
	add := func(path model.Path) { effects = append(effects, effect{path: path, at: at, unsure: true}) }
	template := model.Path{}
	if strings.Contains(text, "template") {
		template = model.Path{"spec", "template"}
	}
	for _, section := range model.Sections {
		if !strings.Contains(text, string(section)) {
			continue
		}
		for _, block := range []model.Path{{"metadata"}, template.Join("metadata")} {
			if len(names) == 0 {
				add(block.Join(string(section)))
			}
			for _, name := range names {
				add(block.Join(string(section), name))
			}
		}
	}
	if strings.Contains(text, "Object.spec") || strings.Contains(text, "/spec/") {
		add(template.Join("spec", "containers"))
	}
	return effects
}
