package admission

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// gatekeeperMatch follows open-policy-agent/gatekeeper dd8507e pkg/mutation/match/match.go.
type gatekeeperMatch struct {
	Kinds []struct {
		APIGroups []string `json:"apiGroups"`
		Kinds     []string `json:"kinds"`
	} `json:"kinds"`
	Scope              string           `json:"scope"`
	Source             string           `json:"source"`
	Name               string           `json:"name"`
	Namespaces         []string         `json:"namespaces"`
	ExcludedNamespaces []string         `json:"excludedNamespaces"`
	LabelSelector      cluster.Selector `json:"labelSelector"`
	NamespaceSelector  cluster.Selector `json:"namespaceSelector"`
}

func (m gatekeeperMatch) matches(r request) model.Verdict {
	kind := len(m.Kinds) == 0
	for _, k := range m.Kinds {
		kindFits := len(k.Kinds) == 0 || listed(k.Kinds, r.Kind.Kind)
		groupFits := len(k.APIGroups) == 0 || listed(k.APIGroups, r.Kind.Group)
		if kindFits && groupFits {
			kind = true
		}
	}
	if !kind || !r.inScope(m.Scope) {
		return model.Fails
	}
	verdict := r.selects(m.LabelSelector, m.NamespaceSelector)
	if m.Name != "" {
		verdict = verdict.And(gatekeeperGlob([]string{m.Name}, r.name()))
	}
	if n := r.namespace(); n != nil {
		verdict = verdict.And(gatekeeperGlob(m.ExcludedNamespaces, n.Name).Not())
		if len(m.Namespaces) > 0 {
			verdict = verdict.And(gatekeeperGlob(m.Namespaces, n.Name))
		}
	}
	if m.Source == "Generated" { // only what an ExpansionTemplate derives
		verdict = verdict.And(model.Unknown)
	}
	return verdict
}

// gatekeeperGlob matches patterns in which "*" works only at either end.
func gatekeeperGlob(patterns []string, name string) model.Verdict {
	inert := func(pattern string) bool { return strings.ContainsAny(strings.Trim(pattern, "*"), "*?") }
	return cluster.AnyGlob(slices.DeleteFunc(slices.Clone(patterns), inert), name)
}

// gatekeeperSees returns a test for whether one of Gatekeeper's processes is
// shown a request at all.
func gatekeeperSees(c *cluster.Cluster, process string) func(request) model.Verdict {
	excluded := []string{"gatekeeper-system"}
	for _, o := range c.OfKind(model.GroupKind{Group: "config.gatekeeper.sh", Kind: "Config"}) {
		config, _ := model.SpecOf[struct {
			Match []struct {
				ExcludedNamespaces []string `json:"excludedNamespaces"`
				Processes          []string `json:"processes"`
			} `json:"match"`
		}](o)
		for _, m := range config.Match {
			if listed(m.Processes, process) {
				excluded = append(excluded, m.ExcludedNamespaces...)
			}
		}
	}
	return func(r request) model.Verdict {
		n := r.namespace()
		if n == nil {
			return model.Holds
		}
		return gatekeeperGlob(excluded, n.Name).Not().And(model.VerdictOf(!n.Has(cluster.Label("admission.gatekeeper.sh/ignore"))))
	}
}

const constraintGroup = "constraints.gatekeeper.sh"

// metadataConstraints are the kinds of constraint that are evaluated.
var metadataConstraints = []string{"K8sRequiredLabels", "K8sRequiredAnnotations"}

// gatekeeperEnforcement is the part of a constraint that says what a violation leads to.
type gatekeeperEnforcement struct {
	Action string             `json:"enforcementAction"`
	Scoped []gatekeeperAction `json:"scopedEnforcementActions"`
}

type gatekeeperAction struct {
	Action string `json:"action"`
}

func (e gatekeeperEnforcement) denies() bool {
	if e.Action == "scoped" {
		return slices.Contains(e.Scoped, gatekeeperAction{"deny"})
	}
	return e.Action == "" || e.Action == "deny"
}

func gatekeeperRules(c *cluster.Cluster) []rule {
	var rules []rule
	add := func(process, group, kind string, parse func(*model.Object) rule) {
		sees := gatekeeperSees(c, process)
		// Gatekeeper applies mutators in the order of their names.
		byName := func(a, b *model.Object) int { return strings.Compare(a.Name, b.Name) }
		for _, o := range slices.SortedStableFunc(slices.Values(c.OfKind(model.GroupKind{Group: group, Kind: kind})), byName) {
			r := parse(o)
			match := r.match
			r.match = func(q request) model.Verdict {
				if verdict := match(q); verdict != model.Fails {
					return verdict.And(sees(q))
				}
				return model.Fails
			}
			rules = append(rules, r)
		}
	}
	for _, kind := range []string{"Assign", "AssignMetadata", "ModifySet"} {
		add("mutation-webhook", "mutations.gatekeeper.sh", kind, gatekeeperMutator)
	}
	for _, kind := range metadataConstraints {
		add("webhook", constraintGroup, kind, func(o *model.Object) rule { return gatekeeperConstraint(o, isRewritten(c, kind)) })
	}
	return rules
}

// isRewritten reports whether the repository's template for a kind of constraint
// looks into the object's spec, which the library's does not.
func isRewritten(c *cluster.Cluster, kind string) bool {
	template := c.Object(model.GroupKind{Group: "templates.gatekeeper.sh", Kind: "ConstraintTemplate"}.ID("", strings.ToLower(kind)))
	return template != nil && bytes.Contains(template.JSON, []byte("object.spec."))
}

var locationElement = regexp.MustCompile(`"[^"]*"|'[^']*'|\[[^\]]*\]|[^.\["'\s]+`)

func location(text string) model.Path {
	path := model.Path(locationElement.FindAllString(text, -1))
	for i, element := range path {
		path[i] = strings.Trim(element, `"'`)
	}
	return path
}

func gatekeeperMutator(o *model.Object) rule {
	spec, ok := model.SpecOf[struct {
		Match   gatekeeperMatch `json:"match"`
		ApplyTo []struct {
			Groups []string `json:"groups"`
			Kinds  []string `json:"kinds"`
		} `json:"applyTo"`
		Location   string `json:"location"`
		Parameters struct {
			Assign struct {
				Value any `json:"value"`
			} `json:"assign"`
			PathTests []json.RawMessage `json:"pathTests"`
		} `json:"parameters"`
	}](o)
	path := location(spec.Location)
	at := o.At("spec", "parameters", "assign", "value")
	effects := []effect{{path: path, at: at}} // from fromMetadata or externalData
	if value := spec.Parameters.Assign.Value; value != nil {
		effects = assignments(path, value, at)
	}
	for i := range effects {
		effects[i].ifAbsent = o.Kind == "AssignMetadata"
		effects[i].unsure = effects[i].unsure || !ok || len(spec.Parameters.PathTests) > 0
	}
	return rule{
		policy: o,
		match: func(r request) model.Verdict {
			applies := len(spec.ApplyTo) == 0
			for _, to := range spec.ApplyTo {
				if slices.Contains(to.Groups, r.Kind.Group) && slices.Contains(to.Kinds, r.Kind.Kind) {
					applies = true
				}
			}
			return model.VerdictOf(applies).And(spec.Match.matches(r))
		},
		mutate: func(request) []effect { return effects },
	}
}

// A requiredKey is a parameter of either of the two templates in use: a plain
// string, or a key with a regular expression.
type requiredKey struct {
	Key          string `json:"key"`
	AllowedRegex string `json:"allowedRegex"`
}

func (k *requiredKey) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &k.Key)
	}
	type plain requiredKey
	return json.Unmarshal(data, (*plain)(k))
}

func (k requiredKey) want(section model.Section) cluster.Want {
	key := cluster.Key{Section: section, Name: k.Key}
	if k.AllowedRegex == "" {
		return cluster.Want{Key: key}
	}
	return cluster.WantRegexp(key, k.AllowedRegex)
}

// gatekeeperConstraint follows open-policy-agent/gatekeeper-library 5c441fb
// src/general/requiredlabels/src.rego.
func gatekeeperConstraint(o *model.Object, rewritten bool) rule {
	spec, ok := model.SpecOf[struct {
		Match gatekeeperMatch `json:"match"`
		gatekeeperEnforcement
		Parameters struct {
			Message     string        `json:"message"`
			Labels      []requiredKey `json:"labels"`
			Annotations []requiredKey `json:"annotations"`
		} `json:"parameters"`
	}](o)
	section := model.Labels
	keys := spec.Parameters.Labels
	if o.Kind == "K8sRequiredAnnotations" {
		section = model.Annotations
		keys = spec.Parameters.Annotations
	}
	wants := make([]cluster.Want, len(keys))
	for i, k := range keys {
		wants[i] = k.want(section)
	}
	return rule{
		policy: o,
		match: func(r request) model.Verdict {
			return model.VerdictOf(r.template == nil).And(spec.Match.matches(r)).And(understood(ok && !rewritten))
		},
		demand: func(r request) []cluster.Demand {
			demands := make([]cluster.Demand, len(wants))
			for i, w := range wants {
				at := o.At("spec", "parameters", string(section), model.Index(i))
				demands[i] = r.c.Demand(r.Subject, w, enforcement(o, at, spec.denies(), spec.Parameters.Message))
			}
			return demands
		},
	}
}

// understood keeps a policy that was read only in part from proving anything.
func understood(whole bool) model.Verdict { return model.VerdictOf(whole).Or(model.Unknown) }
