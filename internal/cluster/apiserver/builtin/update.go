package builtin

import (
	"bytes"
	"cmp"
	"maps"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/model"
)

// Changes lists what the API server refuses when after is applied over before.
func Changes(before, after *model.Object) []fault.Change {
	var c comparison
	switch after.Group + "/" + after.Kind {
	case "apps/Deployment":
		compareAs(&c, before, after, compareDeployments)
	case "apps/DaemonSet":
		compareAs(&c, before, after, func(c *comparison, old, now *appsv1.DaemonSet) {
			c.fixed("spec.selector", old.Spec.Selector, now.Spec.Selector)
		})
	case "apps/ReplicaSet":
		compareAs(&c, before, after, func(c *comparison, old, now *appsv1.ReplicaSet) {
			c.fixed("spec.selector", old.Spec.Selector, now.Spec.Selector)
		})
	case "apps/StatefulSet":
		compareAs(&c, before, after, func(c *comparison, old, now *appsv1.StatefulSet) {
			compareStatefulSets(c, old, now)
			compareUpdateStrategies(c, old, now, clearsRollingUpdate(after))
		})
	case "batch/Job":
		compareAs(&c, before, after, compareJobs)
	case "/Service":
		compareAs(&c, before, after, compareServices)
	case "/PersistentVolumeClaim":
		compareAs(&c, before, after, compareClaims)
	case "/PersistentVolume":
		compareAs(&c, before, after, compareVolumes)
	case "storage.k8s.io/StorageClass":
		compareAs(&c, before, after, compareStorageClasses)
	case "/ConfigMap":
		compareAs(&c, before, after, compareConfigMaps)
	case "/Secret":
		compareAs(&c, before, after, compareSecrets)
	case "rbac.authorization.k8s.io/RoleBinding", "rbac.authorization.k8s.io/ClusterRoleBinding":
		compareAs(&c, before, after, func(c *comparison, old, now *rbacv1.RoleBinding) {
			old.RoleRef.APIGroup = cmp.Or(old.RoleRef.APIGroup, rbacv1.GroupName)
			now.RoleRef.APIGroup = cmp.Or(now.RoleRef.APIGroup, rbacv1.GroupName)
			c.fixed("roleRef", old.RoleRef, now.RoleRef)
		})
	case "scheduling.k8s.io/PriorityClass":
		compareAs(&c, before, after, func(c *comparison, old, now *schedulingv1.PriorityClass) {
			c.fixed("value", old.Value, now.Value)
			c.fixed("preemptionPolicy", ptr.Deref(old.PreemptionPolicy, corev1.PreemptLowerPriority), ptr.Deref(now.PreemptionPolicy, corev1.PreemptLowerPriority))
		})
	case "networking.k8s.io/IngressClass":
		compareAs(&c, before, after, func(c *comparison, old, now *networkingv1.IngressClass) {
			c.fixed("spec.controller", old.Spec.Controller, now.Spec.Controller)
		})
	case "node.k8s.io/RuntimeClass":
		compareAs(&c, before, after, func(c *comparison, old, now *nodev1.RuntimeClass) { c.fixed("handler", old.Handler, now.Handler) })
	case "storage.k8s.io/CSIDriver":
		compareAs(&c, before, after, compareDrivers)
	case "/ResourceQuota":
		compareAs(&c, before, after, func(c *comparison, old, now *corev1.ResourceQuota) {
			c.fixed("spec.scopes", asSet(old.Spec.Scopes), asSet(now.Spec.Scopes))
		})
	case "apiextensions.k8s.io/CustomResourceDefinition":
		compareDefinitions(&c, before, after)
	}
	return c.changes
}

// compareAs decodes both revisions as a T, which compare is free to change.
func compareAs[T any](c *comparison, before, after *model.Object, compare func(c *comparison, old, now *T)) {
	old, oldResult := decode(fault.Root(), before.JSON, reflect.TypeFor[T]())
	now, newResult := decode(fault.Root(), after.JSON, reflect.TypeFor[T]())
	if old != nil && now != nil {
		c.unread = slices.Concat(oldResult.Removed, newResult.Removed)
		compare(c, old.(*T), now.(*T))
	}
}

func asSet[T cmp.Ordered](items []T) []T { return slices.Compact(slices.Sorted(slices.Values(items))) }

func compareServices(c *comparison, old, now *corev1.Service) {
	before := &old.Spec
	after := &now.Spec
	if before.Type == corev1.ServiceTypeLoadBalancer && after.Type == corev1.ServiceTypeLoadBalancer {
		c.fixed("spec.loadBalancerClass", before.LoadBalancerClass, after.LoadBalancerClass)
	}
	mayBeAlias := func(s *corev1.ServiceSpec) bool { return s.Type == corev1.ServiceTypeExternalName || !isKnown(s.Type) }
	if mayBeAlias(before) || mayBeAlias(after) {
		return
	}
	oldIP := addressOf(before)
	newIP := addressOf(after)
	exposed := after.Type == corev1.ServiceTypeNodePort || after.Type == corev1.ServiceTypeLoadBalancer
	switch {
	case oldIP == corev1.ClusterIPNone && newIP == "" && exposed:
		c.refuse("spec.type", fault.Change{Detail: "cannot become " + string(after.Type) + ", because the Service stays headless"})
	case oldIP == "" && newIP == corev1.ClusterIPNone:
		c.refuse("spec.clusterIP", fault.Change{Detail: "cannot become None, because the Service has been given an address"})
	case oldIP != "" && newIP != "":
		// An address that is left out is kept, and one that is first written
		// out may be the one that the Service was given.
		c.fixed("spec.clusterIP", oldIP, newIP)
	}
}

func addressOf(s *corev1.ServiceSpec) string {
	if s.ClusterIP == "" && len(s.ClusterIPs) > 0 {
		return s.ClusterIPs[0]
	}
	return s.ClusterIP
}

func compareConfigMaps(c *comparison, old, now *corev1.ConfigMap) {
	if !isTrue(old.Immutable) {
		return
	}
	c.fixed("immutable", old.Immutable, now.Immutable)
	c.fixed("data", old.Data, now.Data)
	c.fixed("binaryData", old.BinaryData, now.BinaryData)
}

func compareSecrets(c *comparison, old, now *corev1.Secret) {
	c.fixed("type", cmp.Or(old.Type, corev1.SecretTypeOpaque), cmp.Or(now.Type, corev1.SecretTypeOpaque))
	if !isTrue(old.Immutable) {
		return
	}
	c.fixed("immutable", old.Immutable, now.Immutable)
	before := secretData(old)
	after := secretData(now)
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	for _, key := range asSet(keys) {
		oldValue, had := before[key]
		newValue, has := after[key]
		// A merge does not remove from data what stringData once put there.
		kept := !has && sectionOf(old, key) == "stringData"
		unchanged := had && has && bytes.Equal(oldValue, newValue)
		if kept || unchanged {
			continue
		}
		section := sectionOf(now, key)
		change := fault.Change{Path: model.Path{section, key}, Detail: "cannot be changed in an immutable Secret"}
		if model.IsUnknown(string(oldValue) + string(newValue)) {
			change.Unknown = string(oldValue) + string(newValue)
		}
		c.refuse(section, change)
		return
	}
}

func compareDrivers(c *comparison, old, now *storagev1.CSIDriver) {
	for _, s := range []*storagev1.CSIDriverSpec{&old.Spec, &now.Spec} {
		if len(s.VolumeLifecycleModes) == 0 {
			s.VolumeLifecycleModes = []storagev1.VolumeLifecycleMode{storagev1.VolumeLifecyclePersistent}
		}
	}
	c.fixed("spec.attachRequired", ptr.Deref(old.Spec.AttachRequired, true), ptr.Deref(now.Spec.AttachRequired, true))
	c.fixed("spec.volumeLifecycleModes", asSet(old.Spec.VolumeLifecycleModes), asSet(now.Spec.VolumeLifecycleModes))
}

// compareDefinitions reads no schema, as those are large.
func compareDefinitions(c *comparison, before, after *model.Object) {
	type version struct {
		Name    string `json:"name"`
		Storage bool   `json:"storage"`
	}
	type spec struct {
		Scope string `json:"scope"`
		Names struct {
			Kind string `json:"kind"`
		} `json:"names"`
		Versions []version `json:"versions"`
	}
	old, oldOK := model.SpecOf[spec](before)
	now, newOK := model.SpecOf[spec](after)
	if !oldOK || !newOK {
		return
	}
	c.fixed("spec.scope", cmp.Or(old.Scope, "Namespaced"), cmp.Or(now.Scope, "Namespaced"))
	c.fixed("spec.names.kind", old.Names.Kind, now.Names.Kind)
	for _, v := range old.Versions {
		remains := slices.ContainsFunc(now.Versions, func(other version) bool { return other.Name == v.Name })
		if v.Storage && !remains {
			c.refuse("spec.versions", fault.Change{Detail: "cannot lose " + v.Name + ", the version in which its objects are stored"})
		}
	}
}
