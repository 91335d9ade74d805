// Package olm predicts what the Operator Lifecycle Manager makes of a bundle.
//
// It follows pkg/controller/install/deployment.go in
// operator-framework/operator-lifecycle-manager 992bb09 for OLM v0, and the
// registryv1 generators of operator-framework/operator-controller df2c201 for v1.
package olm

import (
	"cmp"
	"encoding/json"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// The annotations of a CSV that the OpenShift console reads, and OLM does not.
const (
	SuggestedNamespace = "operatorframework.io/suggested-namespace"
	SuggestedTemplate  = "operatorframework.io/suggested-namespace-template"
)

// A Bundle is one version of an operator.
type Bundle struct {
	*model.Delivery
	CSV         *model.Object
	Version     string
	Deployments []*Deployment
	// Installs are those of the bundle's package in this cluster.
	Installs []*Install
	// Suggested is the namespace that the CSV suggests, if any.
	Suggested Suggestion

	modes []installMode
}

// A Suggestion is a namespace that a CSV asks to be installed in.
type Suggestion struct {
	Name string
	model.Meta
	// At is the annotation that names it, or would.
	At model.Ref
}

type installMode struct {
	Type      Mode `json:"type"`
	Supported bool `json:"supported"`
}

// Bundles lists the bundles that are checked in a cluster.
func Bundles(c *cluster.Cluster) []*Bundle { return bundles(c) }

var bundles = cluster.Derive(func(c *cluster.Cluster) []*Bundle {
	byPackage := map[string][]*Install{}
	for _, install := range Installs(c) {
		byPackage[install.Package] = append(byPackage[install.Package], install)
	}
	var found []*Bundle
	for _, d := range c.Deliveries {
		if d.Kind == model.Bundle && d.Spec != nil && d.Bundle != nil {
			b := readBundle(d)
			b.Installs = slices.DeleteFunc(slices.Clone(byPackage[d.Bundle.Package]), func(in *Install) bool {
				return in.Pinned != "" && in.Pinned != b.CSV.Name
			})
			found = append(found, b)
		}
	}
	return found
})

func readBundle(d *model.Delivery) *Bundle {
	// A field of the wrong type hides no other.
	spec, _ := model.SpecOf[struct {
		Version      string        `json:"version"`
		InstallModes []installMode `json:"installModes"`
		Install      struct {
			Spec struct {
				Deployments []json.RawMessage `json:"deployments"`
			} `json:"spec"`
		} `json:"install"`
	}](d.Spec)
	b := &Bundle{Delivery: d, CSV: d.Spec, Version: spec.Version, Suggested: suggestion(d.Spec), modes: spec.InstallModes}
	for i, entry := range spec.Install.Spec.Deployments {
		b.Deployments = append(b.Deployments, b.readDeployment(entry, b.CSV.At("spec", "install", "spec", "deployments", model.Index(i))))
	}
	return b
}

// suggestion follows operator-hub-subscribe.tsx in openshift/console da1f132.
func suggestion(csv *model.Object) Suggestion {
	annotations := csv.At("metadata", "annotations")
	s := Suggestion{Name: csv.Annotation(SuggestedNamespace), At: annotations.At(SuggestedNamespace)}
	if template, err := model.ParseObject([]byte(csv.Annotation(SuggestedTemplate))); err == nil {
		s.Meta = template.Meta
		if template.Name != "" {
			s.Name = template.Name
			s.At = annotations.At(SuggestedTemplate)
		}
	}
	return s
}

// Placements lists the installs or, if the repository has none, a stand-in
// without an Object: one into the suggested namespace, which may be "".
func (b *Bundle) Placements() []*Install {
	if len(b.Installs) > 0 {
		return b.Installs
	}
	return []*Install{{Package: b.Bundle.Package, Namespace: b.Suggested.Name}}
}

// A Dependency is a binding that reaches the operator only in some namespaces.
type Dependency struct {
	Binding *model.Object
	Account string
	// Namespaces are those in which the binding names the account, and At the
	// first of them.
	Namespaces []string
	At         model.Ref
}

// Dependencies lists the bundle's bindings that name an account which its
// deployments run as. OLM does not rewrite the namespaces of their subjects.
func (b *Bundle) Dependencies() []Dependency {
	runsAs := map[string]bool{}
	for _, d := range b.Deployments {
		runsAs[cmp.Or(d.template.Spec.ServiceAccountName, d.template.Spec.ServiceAccount, "default")] = true
	}
	var found []Dependency
	for _, o := range b.Objects {
		if o.Group == "rbac.authorization.k8s.io" && (o.Kind == "RoleBinding" || o.Kind == "ClusterRoleBinding") {
			found = append(found, dependenciesOf(o, runsAs)...)
		}
	}
	return slices.DeleteFunc(found, b.grantsAnyway)
}

// grantsAnyway reports whether the CSV's own permissions, which follow the
// operator, cover all that a binding of a bundled role gives.
func (b *Bundle) grantsAnyway(d Dependency) bool {
	type grant struct {
		Account string              `json:"serviceAccountName"`
		Rules   []rbacv1.PolicyRule `json:"rules"`
	}
	spec, _ := model.SpecOf[struct {
		Install struct {
			Spec struct {
				Local   []grant `json:"permissions"`
				Cluster []grant `json:"clusterPermissions"`
			} `json:"spec"`
		} `json:"install"`
	}](b.CSV)
	grants := spec.Install.Spec.Cluster
	if d.Binding.Kind == "RoleBinding" {
		grants = append(grants, spec.Install.Spec.Local...)
	}
	var held []rbacv1.PolicyRule
	for _, g := range grants {
		if g.Account == d.Account {
			held = append(held, g.Rules...)
		}
	}
	var binding rbacv1.RoleBinding
	_ = d.Binding.Decode(&binding) // A malformed one names no role.
	return slices.ContainsFunc(b.Objects, func(o *model.Object) bool {
		var role rbacv1.Role
		if o.Kind != binding.RoleRef.Kind || o.Name != binding.RoleRef.Name || o.Decode(&role) != nil || len(role.Rules) == 0 {
			return false
		}
		covered, _ := validation.Covers(held, role.Rules)
		return covered
	})
}

func dependenciesOf(binding *model.Object, runsAs map[string]bool) []Dependency {
	var doc struct {
		Subjects []struct {
			Kind      string `json:"kind"`
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
		} `json:"subjects"`
	}
	_ = binding.Decode(&doc) // A malformed subject names no account.
	var found []Dependency
	for i, subject := range doc.Subjects {
		if subject.Kind != "ServiceAccount" || !runsAs[subject.Name] {
			continue
		}
		at := slices.IndexFunc(found, func(d Dependency) bool { return d.Account == subject.Name })
		if at < 0 {
			at = len(found)
			found = append(found, Dependency{Binding: binding, Account: subject.Name, At: binding.At("subjects", model.Index(i), "namespace")})
		}
		found[at].Namespaces = append(found[at].Namespaces, subject.Namespace)
	}
	// A subject without a namespace follows its RoleBinding wherever that goes.
	return slices.DeleteFunc(found, func(d Dependency) bool { return slices.Contains(d.Namespaces, "") })
}
