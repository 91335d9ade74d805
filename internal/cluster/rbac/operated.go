package rbac

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// An operatedGrant is an object from which an operator makes bindings. Which
// bindings it makes, and where, is not predicted.
type operatedGrant struct {
	object *model.Object
	// subjects may have "*" for any part of a name or a namespace.
	subjects []rbacv1.Subject
	// clusterWide is false if all the bindings lie within namespaces.
	clusterWide bool
	// createsNamespaces is true if the subjects may create namespaces as well.
	createsNamespaces bool
}

// grantReaders lists the kinds from which operators make bindings.
var grantReaders = []struct {
	kind model.GroupKind
	read func(*model.Object) []operatedGrant
}{
	{model.GroupKind{Group: "capsule.clastix.io", Kind: "Tenant"}, capsuleTenant},
	{model.GroupKind{Group: "capsule.clastix.io", Kind: "TenantOwner"}, capsuleOwner},
	{model.GroupKind{Group: "rbacmanager.reactiveops.io", Kind: "RBACDefinition"}, rbacDefinition},
	{model.GroupKind{Group: "kyverno.io", Kind: "ClusterPolicy"}, kyvernoRules},
	{model.GroupKind{Group: "kyverno.io", Kind: "Policy"}, kyvernoRules},
	{model.GroupKind{Group: "policies.kyverno.io", Kind: "GeneratingPolicy"}, kyvernoExpressions},
}

func operatedGrants(c *cluster.Cluster) []operatedGrant {
	var grants []operatedGrant
	for _, reader := range grantReaders {
		for _, o := range c.OfKind(reader.kind) {
			grants = append(grants, reader.read(o)...)
		}
	}
	return grants
}

// mayBeOperated reports whether an operator's bindings could allow a request.
func (p *Principal) mayBeOperated(r Request) (model.Gap, bool) {
	for _, g := range p.auth.operated {
		// What the delivery itself applies is not there for its first sync.
		if p.Delivery != nil && !p.Delivery.AppliedByHand() && p.auth.cluster.OnlyFrom(p.Delivery, g.object.ID) {
			continue
		}
		if g.covers(r) && slices.ContainsFunc(g.subjects, p.isAmong) {
			return model.Gap{
				Kind:   model.Outside,
				Reason: fmt.Sprintf("an operator may bind the account because of %s", g.object.ID),
				Remedy: "list the bindings that the operator makes under existing in the configuration",
			}, true
		}
	}
	return model.Gap{}, false
}

func (g operatedGrant) covers(r Request) bool {
	onNamespaces := r.Group == "" && r.Resource == "namespaces"
	if onNamespaces && g.createsNamespaces {
		return true
	}
	return g.clusterWide || r.Namespace != "" || r.Guessed
}

// isAmong reports whether a subject, whose names are globs, may stand for the account.
func (a Account) isAmong(s rbacv1.Subject) bool {
	matches := func(pattern, name string) bool { return cluster.Glob(pattern, name) != model.Fails }
	switch s.Kind {
	case rbacv1.ServiceAccountKind:
		byName := matches(s.Name, a.Name) && matches(cmp.Or(s.Namespace, "*"), a.Namespace)
		// Capsule names an account as the API server does.
		return byName || matches(s.Name, a.User())
	case rbacv1.GroupKind:
		groups := []string{"system:serviceaccounts:" + a.Namespace, "system:serviceaccounts", "system:authenticated"}
		return slices.ContainsFunc(groups, func(group string) bool { return matches(s.Name, group) })
	}
	return matches(s.Name, a.User())
}

// anyone stands for the subjects of a binding that cannot be read.
var anyone = []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "*"}}

// capsuleTenant reads a Tenant. Capsule lets its owners create namespaces, and
// binds them and the subjects of additionalRoleBindings in each.
func capsuleTenant(o *model.Object) []operatedGrant {
	spec, _ := model.SpecOf[struct {
		Owners     []rbacv1.Subject `json:"owners"`
		Additional []body           `json:"additionalRoleBindings"`
	}](o)
	grants := []operatedGrant{{object: o, subjects: spec.Owners, createsNamespaces: true}}
	for _, binding := range spec.Additional {
		grants = append(grants, operatedGrant{object: o, subjects: binding.Subjects})
	}
	return grants
}

func capsuleOwner(o *model.Object) []operatedGrant {
	owner, _ := model.SpecOf[rbacv1.Subject](o)
	return []operatedGrant{{object: o, subjects: []rbacv1.Subject{owner}, createsNamespaces: true}}
}

// rbacDefinition reads the resource of RBAC Manager, which has no spec.
func rbacDefinition(o *model.Object) []operatedGrant {
	var definition struct {
		Bindings []struct {
			Subjects    []rbacv1.Subject `json:"subjects"`
			ClusterWide []struct{}       `json:"clusterRoleBindings"`
		} `json:"rbacBindings"`
	}
	_ = o.Decode(&definition) // A field of the wrong type grants nothing.
	var grants []operatedGrant
	for _, binding := range definition.Bindings {
		grants = append(grants, operatedGrant{object: o, subjects: binding.Subjects, clusterWide: len(binding.ClusterWide) > 0})
	}
	return grants
}

// A generation is the generate block of a Kyverno rule, or an item of its foreach.
type generation struct {
	Kind      string `json:"kind"`
	Data      *body  `json:"data"`
	CloneList struct {
		Kinds []string `json:"kinds"` // as in rbac.authorization.k8s.io/v1/RoleBinding
	} `json:"cloneList"`
	ForEach []generation `json:"foreach"`
}

var kyvernoVariable = regexp.MustCompile(`\{\{.*?\}\}`)

func kyvernoRules(o *model.Object) []operatedGrant {
	spec, _ := model.SpecOf[struct {
		Rules []struct {
			Generate generation `json:"generate"`
		} `json:"rules"`
	}](o)
	var grants []operatedGrant
	for _, rule := range spec.Rules {
		for _, g := range append(rule.Generate.ForEach, rule.Generate) {
			kinds := strings.Join(append(g.CloneList.Kinds, g.Kind), " ")
			if strings.Contains(kinds, RoleBindingKind.Kind) {
				grants = append(grants, operatedGrant{object: o, subjects: g.subjects(), clusterWide: g.Kind == ClusterRoleBindingKind.Kind})
			}
		}
	}
	return grants
}

// subjects returns those of a generated binding, with "*" for each variable.
func (g generation) subjects() []rbacv1.Subject {
	if g.Data == nil || len(g.Data.Subjects) == 0 {
		return anyone // It is cloned, or a variable gives the whole list.
	}
	subjects := slices.Clone(g.Data.Subjects)
	for i, s := range subjects {
		subjects[i].Name = kyvernoVariable.ReplaceAllString(s.Name, "*")
		subjects[i].Namespace = kyvernoVariable.ReplaceAllString(s.Namespace, "*")
	}
	return subjects
}

// kyvernoExpressions reads a policy that generates objects in CEL, which is not
// evaluated. To make a binding, it has to name the API group.
func kyvernoExpressions(o *model.Object) []operatedGrant {
	text := bytes.ToLower(o.JSON)
	if !bytes.Contains(text, []byte(rbacv1.GroupName)) || !bytes.Contains(text, []byte("rolebinding")) {
		return nil
	}
	return []operatedGrant{{object: o, subjects: anyone, clusterWide: bytes.Contains(text, []byte("clusterrolebinding"))}}
}
