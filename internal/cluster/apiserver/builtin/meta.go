package builtin

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/model"
)

// Labels and annotations are the subject of the package validation.
func metaChecks() []check {
	return []check{
		on(func(at *fault.Field, s *metav1.LabelSelector) { checkLabels(at.In("matchLabels"), s.MatchLabels) }),
		required[metav1.LabelSelectorRequirement]("key operator"),
		spelt[metav1.LabelSelectorRequirement](qualifiedName, "key"),
		enum[metav1.LabelSelectorOperator]("In NotIn Exists DoesNotExist"),
		on(func(at *fault.Field, r *metav1.LabelSelectorRequirement) {
			checkOperands(at, string(r.Operator), r.Values)
			labelValue.checkEach(at.In("values"), r.Values)
		}),
	}
}

// checkOperands checks that a selector's operator has the values that it needs.
func checkOperands(at *fault.Field, operator string, values []string) {
	switch operator {
	case "In", "NotIn":
		at.Require("values", len(values) > 0)
	case "Exists", "DoesNotExist":
		at.In("values").Forbid(len(values) > 0, "must be empty for the operator "+operator)
	case "Gt", "Lt":
		at.In("values").Forbid(len(values) != 1, "must hold one value for the operator "+operator)
	}
}

func checkMeta(root *fault.Field, kind model.GroupKind, object any) {
	meta, ok := object.(metav1.Object)
	if !ok {
		return
	}
	CheckIdentity(root, kind, meta)
	for i, finalizer := range meta.GetFinalizers() {
		standard := finalizer == "kubernetes" || finalizer == metav1.FinalizerOrphanDependents || finalizer == metav1.FinalizerDeleteDependents
		if kind.Group == "" && !standard && !strings.Contains(finalizer, "/") {
			root.In("metadata", "finalizers").Item(i).Invalid(finalizer, "must begin with a domain and a slash")
		}
	}
}

// CheckIdentity checks the metadata of an object of any kind, apart from its
// labels and annotations.
func CheckIdentity(root *fault.Field, kind model.GroupKind, meta metav1.Object) {
	at := root.In("metadata")
	if meta.GetName() != "" {
		checkName(at.In("name"), kind, meta.GetName())
	}
	qualifiedName.checkEach(at.In("finalizers"), meta.GetFinalizers())
	uniqueServerSide(at.In("finalizers"), meta.GetFinalizers(), "", itself)
	for i, owner := range meta.GetOwnerReferences() {
		item := at.In("ownerReferences").Item(i)
		item.Require("apiVersion", owner.APIVersion != "")
		item.Require("kind", owner.Kind != "")
		item.Require("name", owner.Name != "")
		item.Require("uid", owner.UID != "")
	}
}

// CheckNamespace checks the namespace of an object that lives in one.
func CheckNamespace(o *model.Object) []fault.Fault {
	if o.Scope != model.Namespaced || o.Namespace == "" || dnsLabel.allows(o.Namespace) {
		return nil
	}
	root := fault.Root()
	dnsLabel.check(root.In("metadata", "namespace"), o.Namespace)
	return root.Faults()
}

func checkName(at *fault.Field, kind model.GroupKind, name string) {
	switch kind.Group + "/" + kind.Kind {
	case "/Namespace", "apps/StatefulSet":
		dnsLabel.check(at, name)
	case "/Service":
		dnsLabel.check(at, name)
		if '0' <= name[0] && name[0] <= '9' {
			at.Add(fault.Fault{Value: name, Detail: "must begin with a letter", AcceptedFrom: 36})
		}
	case "batch/CronJob":
		dnsName.check(at, name)
		checkLength(at, name, 52)
	case "rbac.authorization.k8s.io/Role", "rbac.authorization.k8s.io/ClusterRole",
		"rbac.authorization.k8s.io/RoleBinding", "rbac.authorization.k8s.io/ClusterRoleBinding",
		"policy/PodDisruptionBudget", "/Event", "networking.k8s.io/IPAddress":
		pathSegment.check(at, name)
	case "storage.k8s.io/CSIDriver":
		dnsName.check(at, strings.ToLower(name))
	default:
		dnsName.check(at, name)
	}
}

func checkLength(at *fault.Field, name string, limit int) {
	if len(name) > limit {
		at.Invalid(name, fmt.Sprintf("must have at most %d characters, not %d", limit, len(name)))
	}
}
