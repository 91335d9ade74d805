package builtin

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/model"
)

// compareClaims takes the claim to be bound.
func compareClaims(c *comparison, old, now *corev1.PersistentVolumeClaim) {
	before := &old.Spec
	after := &now.Spec
	defaultClaim(before)
	defaultClaim(after)
	c.fixed("spec.accessModes", before.AccessModes, after.AccessModes)
	c.fixed("spec.selector", before.Selector, after.Selector)
	c.fixed("spec.volumeMode", before.VolumeMode, after.VolumeMode)
	c.fixed("spec.resources.limits", before.Resources.Limits, after.Resources.Limits)
	// A volume that is first written out may be the one that the claim is bound to.
	if before.VolumeName != "" {
		c.fixed("spec.volumeName", before.VolumeName, after.VolumeName)
	}
	switch {
	case before.StorageClassName != nil:
		c.fixed("spec.storageClassName", before.StorageClassName, after.StorageClassName)
	case after.StorageClassName != nil:
		c.refuse("spec.storageClassName", fault.Change{To: *after.StorageClassName, Detail: "cannot be changed", Depends: fault.OnDefaultClass})
	}
	compareDataSources(c, before, after)
	compareSizes(c, before, after)
}

// compareDataSources allows for the server's copying dataSource and
// dataSourceRef to each other, so that one that is removed comes back.
func compareDataSources(c *comparison, before, after *corev1.PersistentVolumeClaimSpec) {
	field := "spec.dataSource"
	if after.DataSourceRef != nil {
		field = "spec.dataSourceRef"
	}
	if after.DataSource != nil || after.DataSourceRef != nil {
		c.fixed(field, dataSourceOf(before), dataSourceOf(after))
	}
}

func compareSizes(c *comparison, before, after *corev1.PersistentVolumeClaimSpec) {
	const field = "spec.resources.requests.storage"
	oldSize, had := before.Resources.Requests[corev1.ResourceStorage]
	newSize, has := after.Resources.Requests[corev1.ResourceStorage]
	if had != has {
		if c.isUnread(model.Path{"spec", "resources", "requests", "storage"}) {
			c.refuse(field, fault.Change{Detail: "cannot shrink"})
		}
		return
	}
	sizes := fmt.Sprintf("from %s to %s", &oldSize, &newSize)
	switch newSize.Cmp(oldSize) {
	case -1:
		c.refuse(field, fault.Change{Detail: "cannot shrink " + sizes})
	case 1:
		c.refuse(field, fault.Change{Detail: "cannot grow " + sizes, Depends: fault.OnExpansion})
	}
}

func compareVolumes(c *comparison, old, now *corev1.PersistentVolume) {
	before := &old.Spec
	after := &now.Spec
	defaultPersistentSource(&before.PersistentVolumeSource)
	defaultPersistentSource(&after.PersistentVolumeSource)
	if before.CSI != nil && after.CSI != nil {
		before.CSI.ControllerExpandSecretRef = cmp.Or(before.CSI.ControllerExpandSecretRef, after.CSI.ControllerExpandSecretRef)
	}
	first := len(c.changes)
	c.fixed("spec", before.PersistentVolumeSource, after.PersistentVolumeSource)
	// The source is inlined in the spec, so its own key names the field.
	for i := first; i < len(c.changes); i++ {
		c.changes[i].Field = c.changes[i].Path[:2]
	}
	c.fixed("spec.volumeMode", ptr.Deref(before.VolumeMode, corev1.PersistentVolumeFilesystem), ptr.Deref(after.VolumeMode, corev1.PersistentVolumeFilesystem))
	if before.NodeAffinity != nil {
		c.fixed("spec.nodeAffinity", before.NodeAffinity, after.NodeAffinity)
	}
}

func compareStorageClasses(c *comparison, old, now *storagev1.StorageClass) {
	c.fixed("provisioner", old.Provisioner, now.Provisioner)
	c.fixed("parameters", old.Parameters, now.Parameters)
	c.fixed("reclaimPolicy", ptr.Deref(old.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete), ptr.Deref(now.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete))
	c.fixed("volumeBindingMode", ptr.Deref(old.VolumeBindingMode, storagev1.VolumeBindingImmediate), ptr.Deref(now.VolumeBindingMode, storagev1.VolumeBindingImmediate))
}
