package rbac

import (
	"fmt"
	"slices"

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
			if held := p.holdsAll(need.Grants); held.Verdict != model.Fails {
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
