package admission

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A pattern is a Kyverno pattern or patch, flattened. It follows kyverno/kyverno
// 111e07b pkg/engine/anchor and pkg/engine/pattern/pattern.go.
type pattern []leaf

// A leaf is a scalar or a list of a pattern.
type leaf struct {
	path model.Path // without anchors
	// anchors has a character for each element of path: the anchor's sign, "("
	// for a condition, or a space.
	anchors string
	value   any
	at      model.Ref
}

var anchored = regexp.MustCompile(`^([+<=X^]?)\((.+)\)$`)

func leaves(root any, at model.Ref) pattern {
	if root == nil {
		return nil
	}
	return leaf{value: root, at: at}.flatten()
}

func (l leaf) flatten() pattern {
	fields, ok := l.value.(map[string]any)
	if !ok {
		return pattern{l}
	}
	var all pattern
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		name := field
		anchor := " "
		if m := anchored.FindStringSubmatch(field); m != nil {
			name = m[2]
			anchor = field[:1]
		}
		all = append(all, leaf{l.path.Join(name), l.anchors + anchor, fields[field], l.at.At(field)}.flatten()...)
	}
	return all
}

// conditional reports whether the leaf decides if the rest applies.
func (l leaf) conditional() bool { return strings.ContainsAny(l.anchors, "(<") }

// hidesCondition reports whether the leaf is a list that holds a condition.
func (l leaf) hidesCondition() bool {
	items, _ := l.value.([]any)
	return slices.ContainsFunc(items, func(item any) bool {
		return slices.ContainsFunc(leaves(item, l.at), func(in leaf) bool { return in.conditional() || in.hidesCondition() })
	})
}

func (p pattern) concernsMetadata() bool {
	return slices.ContainsFunc(p, func(l leaf) bool { return l.isMetadata() && !l.conditional() })
}

// isMetadata reports whether the leaf is a label or an annotation, at any depth.
func (l leaf) isMetadata() bool {
	_, ok := keyAt(l.path, l.path[:max(len(l.path)-2, 0)])
	return ok
}

// want returns the condition that the leaf puts on a key of a subject.
func (l leaf) want(key cluster.Key, m *cluster.Metadata) cluster.Want {
	text := fmt.Sprint(l.value)
	w := cluster.Want{Key: key, Values: "matching " + text}
	w.Accepts = func(value string) model.Verdict { return matchPattern(text, value) }
	_, isString := l.value.(string)
	switch {
	case hasVariable(key.Name) || strings.ContainsAny(key.Name, "*?"):
		return cluster.Want{Key: cluster.Key{Section: key.Section, Name: model.Varying}}
	case strings.HasSuffix(l.anchors, "X"):
		return cluster.Want{Key: key, Forbidden: true}
	case text == "*":
		w = cluster.Want{Key: key}
	case text == "?*":
		w.Values = "with a value"
	case !isString:
		w.Accepts = func(string) model.Verdict { return model.Unknown }
	case !strings.ContainsAny(text, "*?|&!<>{$") && !numericRange.MatchString(text):
		w = cluster.WantValue(key, text)
	}
	sectionOptional := l.anchors[len(l.anchors)-2] == '=' && len(m.Section(key.Section)) == 0
	w.Optional = strings.HasSuffix(l.anchors, "=") || sectionOptional || l.value == nil
	return w
}

var numericRange = regexp.MustCompile(`^[-+]?\d[^-]*!?-[-+]?\d[^-]*$`)

func matchPattern(pattern, value string) model.Verdict {
	if hasVariable(pattern) {
		return model.Unknown
	}
	verdict := model.Fails
	for alternative := range strings.SplitSeq(pattern, "|") {
		all := model.Holds
		for condition := range strings.SplitSeq(alternative, "&") {
			condition, negated := strings.CutPrefix(strings.TrimSpace(condition), "!")
			holds := cluster.Glob(strings.TrimSpace(condition), value)
			mayBeRange := holds == model.Fails && numericRange.MatchString(condition)
			switch {
			case strings.ContainsAny(condition, "<>") || mayBeRange:
				holds = model.Unknown
			case negated:
				holds = holds.Not()
			}
			all = all.And(holds)
		}
		verdict = verdict.Or(all)
	}
	return verdict
}

// demands returns what one pattern asks of the request's metadata, and whether
// the pattern as a whole passes.
func (p pattern) demands(r request, source cluster.Source) ([]cluster.Demand, model.Verdict) {
	s, block := r.block()
	var demands []cluster.Demand
	applies := model.Holds
	passes := model.Holds
	for _, l := range p {
		key, ok := keyAt(l.path, block)
		switch {
		case l.conditional() && ok && !strings.ContainsAny(l.anchors[:len(l.anchors)-1], "=X"):
			applies = applies.And(l.want(key, s.Metadata).Check(s.Cautious()))
		case l.conditional() || l.hidesCondition():
			applies = applies.And(model.Unknown)
		case ok:
			source.At = l.at
			d := r.c.Demand(s, l.want(key, s.Metadata), source)
			demands = append(demands, d)
			passes = passes.And(d.Verdict)
		default:
			passes = passes.And(model.Unknown)
		}
	}
	if applies == model.Fails {
		return nil, model.Holds
	}
	for i, d := range demands {
		demands[i] = d.Provided(applies, unevaluated(p[0].at.Object, "has anchors that were not evaluated"))
	}
	return demands, applies.Not().Or(passes)
}

// anyPatternDemands returns the demands of the alternative that is nearest to passing.
func anyPatternDemands(policy *model.Object, patterns []pattern, r request, source cluster.Source) []cluster.Demand {
	var nearest []cluster.Demand
	fewest := 0
	undecided := false
	for _, p := range patterns {
		demands, passes := p.demands(r, source)
		if passes == model.Holds || len(patterns) == 1 {
			return demands
		}
		undecided = undecided || passes == model.Unknown
		unmet := slices.DeleteFunc(demands, func(d cluster.Demand) bool { return d.Verdict == model.Holds })
		if len(unmet) > 0 && (nearest == nil || len(unmet) < fewest) {
			nearest = unmet
			fewest = len(unmet)
		}
	}
	for i, d := range nearest {
		d.Choice = true
		nearest[i] = d.Provided(understood(!undecided), unevaluated(policy, "has an alternative that was not evaluated"))
	}
	return nearest
}
