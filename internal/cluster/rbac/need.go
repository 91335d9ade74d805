package rbac

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// A Need is a request that a controller will make as an account.
type Need struct {
	Request
	// Why explains the request, where that is not evident.
	Why string
	// Grants is set on the Escalation for a role or binding. The request is
	// not needed if the account holds all that the object grants.
	Grants *model.Object
}

// Needs is a list of needs, in the order in which the controller has them.
type Needs []Need

// Add appends r once for each verb.
func (n *Needs) Add(r Request, why string, verbs ...string) {
	for _, r.Verb = range verbs {
		*n = append(*n, Need{Request: r, Why: why})
	}
}

// Create appends what it takes to create an object, by a server-side apply,
// which carries the name, or else by a POST.
func (n *Needs) Create(o *model.Object, serverSide bool) {
	r := On(o)
	if o.GroupKind == model.NamespaceKind {
		r.Namespace = "" // No RoleBinding can be there yet.
	}
	if !serverSide {
		r.Name = ""
	}
	n.Add(r, "", "create")
}

// Grant appends the Escalation for o, if it is a role or a binding.
func (n *Needs) Grant(o *model.Object, serverSide bool) {
	if r, ok := Escalation(o, serverSide); ok {
		why := fmt.Sprintf("%s grants more than the account holds", o.ID)
		*n = append(*n, Need{Request: r, Why: why, Grants: o})
	}
}

// On returns a request for an object, without its verb.
func On(o *model.Object) Request {
	if o.GroupKind == model.NamespaceKind {
		return OnNamespace(o.Name)
	}
	return Request{Group: o.Group, Resource: o.Resource, Namespace: o.Namespace, Name: o.Name, Guessed: o.Scope == model.ScopeGuessed}
}

// OnNamespace returns a request for a Namespace object, without its verb.
func OnNamespace(name string) Request {
	return Request{Resource: "namespaces", Namespace: name, Name: name}
}

// Review returns the needs that the account is denied, and the distinct reasons
// for which others could not be decided.
func (p *Principal) Review(needs Needs) (denied Needs, gaps []model.Gap) {
	for _, need := range needs {
		answer := p.Can(need.Request)
		if need.Grants != nil && answer.Verdict != model.Holds {
			if held := p.HoldsAll(need.Grants); held.Verdict != model.Fails {
				answer = held
			}
		}
		switch answer.Verdict {
		case model.Fails:
			denied = append(denied, need)
		case model.Unknown:
			if !slices.ContainsFunc(gaps, func(g model.Gap) bool { return g.Reason == answer.Gap.Reason }) {
				gaps = append(gaps, answer.Gap)
			}
		case model.Holds:
		}
	}
	return denied, gaps
}

// Doubt returns a delivery that was not wholly rendered and may well bind the
// account, or nil. A denial is then likely, but not proven.
func (p *Principal) Doubt() *model.Delivery {
	c := p.auth.cluster
	for _, o := range append(p.Bindings(), c.Object(p.ID())) {
		if o != nil && o.Delivery != nil && o.Delivery != p.delivery && !o.Delivery.Complete() {
			return o.Delivery
		}
	}
	for _, d := range unrendered(c) {
		if d != p.delivery && p.mayBeBoundBy(d) {
			return d
		}
	}
	return nil
}

func (p *Principal) mayBeBoundBy(d *model.Delivery) bool {
	if len(d.Charts) == 0 {
		return !p.Bound || d.Target == p.Namespace
	}
	// A chart binds accounts other than its own only if its values name them.
	return p.Name != "default" && slices.ContainsFunc(d.Charts, func(chart model.Chart) bool {
		return !chart.Rendered && (chart.Namespace == p.Namespace && chart.Release == p.Name ||
			bytes.Contains(chart.Values.JSON, []byte(strconv.Quote(p.Name))))
	})
}

// unrendered leaves out the deliveries of tenants, who cannot grant more than
// they hold.
var unrendered = cluster.Derive(func(c *cluster.Cluster) []*model.Delivery {
	return slices.DeleteFunc(slices.Clone(c.Unrendered()), func(d *model.Delivery) bool {
		spec := d.Reconciled()
		if spec == nil || spec.ServiceAccountName == "" {
			return false
		}
		p := Of(c).Principal(Account{d.Namespace, spec.ServiceAccountName})
		return p.Can(Request{Verb: "bind", Group: RoleKind.Group, Resource: "clusterroles"}).Verdict == model.Fails
	})
})

// A permission is the verbs that are needed on one resource in one scope.
type permission struct {
	group, resource, namespace string
	verbs                      []string
	name                       string // or "" for any
}

// permissions merges needs, keeping their order. Names are kept where a grant
// on every name would be a grant of the whole cluster.
func (n Needs) permissions() []*permission {
	var list []*permission
	byKey := map[Request]*permission{}
	for _, need := range n {
		key := Request{Group: need.Group, Resource: need.Resource, Namespace: need.Namespace}
		if need.Resource == "namespaces" || need.Verb == "bind" || need.Verb == "escalate" {
			key.Name = need.Name
		}
		p := byKey[key]
		if p == nil {
			p = &permission{group: key.Group, resource: key.Resource, namespace: key.Namespace, name: key.Name}
			byKey[key], list = p, append(list, p)
		}
		if !slices.Contains(p.verbs, need.Verb) {
			p.verbs = append(p.verbs, need.Verb)
		}
	}
	return list
}

// String completes "the account cannot": "get or patch deployments or services
// in namespace shop, nor create namespaces at cluster scope".
func (n Needs) String() string {
	type clause struct{ verbs, scope string }
	var clauses []clause
	resources := map[clause][]string{}
	for _, p := range n.permissions() {
		c, resource := clause{display.Or(p.verbs), p.scope()}, p.resource
		if p.name != "" {
			resource += " named " + p.name
		}
		if resources[c] == nil {
			clauses = append(clauses, c)
		}
		resources[c] = append(resources[c], resource)
	}

	const mostClauses, mostResources = 4, 5
	var parts []string
	omitted := 0
	for i, c := range clauses {
		shown := min(len(resources[c]), mostResources)
		if i >= mostClauses {
			omitted += len(resources[c])
			continue
		}
		omitted += len(resources[c]) - shown
		part := c.verbs + " " + display.Or(resources[c][:shown])
		if i+1 == min(len(clauses), mostClauses) || clauses[i+1].scope != c.scope {
			part += c.scope
		}
		parts = append(parts, part)
	}
	text := strings.Join(parts, ", nor ")
	if omitted > 0 {
		text += fmt.Sprintf(" (and %d more)", omitted)
	}
	return text
}

func (p *permission) scope() string {
	switch {
	case p.namespace == "":
		return " at cluster scope"
	case p.resource == "namespaces":
		return ""
	}
	return " in namespace " + p.namespace
}

// Why joins the first distinct explanations of the needs.
func (n Needs) Why() string {
	var reasons []string
	for _, need := range n {
		if need.Why != "" && len(reasons) < 2 && !slices.Contains(reasons, need.Why) {
			reasons = append(reasons, need.Why)
		}
	}
	return strings.Join(reasons, "; ")
}
