package rules

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/readers"
	"github.com/synclint/synclint/internal/cluster/requirements"
	"github.com/synclint/synclint/internal/cluster/selectors"
	"github.com/synclint/synclint/internal/model"
)

//go:embed selector-mismatch.md
var selectorMismatchDoc string

var selectorMismatch = &analyzer.Rule{
	Name: "selector-mismatch",
	Doc:  selectorMismatchDoc,
	Run:  checkSelectorMismatch,
}

func checkSelectorMismatch(p *analyzer.Pass) {
	for _, m := range selectors.Mismatches(p.Cluster) {
		owner := m.At.Object
		if m.Gap != nil {
			what := fmt.Sprintf("the %s of %s for %s", m.Unmet[0], m.Target, owner.ID)
			p.CannotCheck(owner.ID, what, model.Gap{At: m.At, Reason: m.Gap.Reason, Remedy: m.Gap.Remedy})
			continue
		}
		impact := model.Warning
		target := m.Target.String()
		if m.Effect == selectors.Refused {
			impact = model.Error
			target = "its own pods"
		}
		f := analyzer.Finding{Severity: impact, Subject: owner.ID, At: m.At.Key(), Via: owner.Delivery}
		f.Message = fmt.Sprintf("%s does not select %s%s: %s", owner.ID, target, unmetClause(m), effectClause(m))
		f.Help = "change the selector"
		if len(m.Unmet) > 0 {
			pointAtLabel(p, m, &f)
		} else if owner.Delivery == nil { // What exists is never faulted.
			f.Subject = m.Target.ID()
			f.At = m.Target.Object.At("metadata", "name")
			f.Via = m.Target.Delivery()
		}
		p.Report(f)
	}
}

func effectClause(m selectors.Mismatch) string {
	field := m.At.Path[len(m.At.Path)-1]
	switch m.Effect {
	case selectors.Refused:
		return "it will be refused"
	case selectors.NoEndpoints:
		return "it will have no endpoints"
	case selectors.NoTraffic:
		return "the rule will match no traffic"
	case selectors.NoTargets:
		return "it will have no targets"
	case selectors.NoIdentity:
		return fmt.Sprintf("with no other binding for %s they will get no Azure identity", m.Target.Entry(readers.PodIdentityBinding).Text)
	case selectors.NoSelector:
		return fmt.Sprintf("without %s it loads no %s", field, m.Monitor.Kind)
	case selectors.NoNamespaceSelector:
		return fmt.Sprintf("without %s it looks only in its own namespace", field)
	default:
		return "no Prometheus will load " + m.Monitor.String()
	}
}

// unmetClause says which of the selector's conditions the target fails.
func unmetClause(m selectors.Mismatch) string {
	var parts []string
	for _, w := range m.Unmet {
		part := "the " + w.String()
		if w.Forbidden {
			part = "no " + w.Key.String()
		} else if entry, ok := m.Target.Labels[w.Key.Name]; ok {
			part += " (not " + entry.Text + ")"
		}
		parts = append(parts, part)
	}
	if parts == nil {
		return ""
	}
	return ", as it wants " + strings.Join(parts, " and ")
}

func pointAtLabel(p *analyzer.Pass, m selectors.Mismatch, f *analyzer.Finding) {
	key := m.Unmet[0].Key
	for _, w := range m.Unmet {
		f.Causes = append(f.Causes, analyzer.Cause{Object: m.Target.ID(), Key: w.Key})
	}
	f.Key = key.String()
	f.Help = "make the selector and the labels agree"
	label := placeOfKey(m.Target, key)
	f.Related = relatedAt(label, "the labels of "+m.Target.String())
	if m.Blame && label != nil {
		f.Subject = m.Target.ID()
		f.At = label
		f.Via = m.Target.Delivery()
		f.Related = relatedAt(m.At, "the selector of "+m.At.Object.String())
	}
	if seen, ok := requirements.Elsewhere(p.Cluster, m.Target, key); ok && !m.Target.Has(key) {
		f.Why = fmt.Sprintf("%s stands %s, where the selector does not look", key.Name, seen.Where)
	}
}
