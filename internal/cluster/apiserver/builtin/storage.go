package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
)

func volumeChecks() []check {
	return []check{
		required[corev1.Volume]("name"),
		spelt[corev1.Volume](dnsLabel, "name"),
		on(atMostOne[corev1.VolumeSource]),
		required[corev1.HostPathVolumeSource]("path"),
		on(func(at *fault.Field, s *corev1.HostPathVolumeSource) {
			if climbs(s.Path) {
				at.In("path").Invalid(s.Path, `must not hold ".."`)
			}
		}),
		enum[corev1.HostPathType]("DirectoryOrCreate Directory FileOrCreate File Socket CharDevice BlockDevice"),
		on(func(at *fault.Field, s *corev1.EmptyDirVolumeSource) {
			if s.SizeLimit != nil {
				checkNotNegative(at.In("sizeLimit"), *s.SizeLimit)
			}
		}),
		required[corev1.SecretVolumeSource]("secretName"),
		on(func(at *fault.Field, s *corev1.SecretVolumeSource) { checkMode(at.In("defaultMode"), s.DefaultMode) }),
		required[corev1.ConfigMapVolumeSource]("name"),
		on(func(at *fault.Field, s *corev1.ConfigMapVolumeSource) { checkMode(at.In("defaultMode"), s.DefaultMode) }),
		on(func(at *fault.Field, s *corev1.DownwardAPIVolumeSource) {
			checkMode(at.In("defaultMode"), s.DefaultMode)
		}),
		on(func(at *fault.Field, s *corev1.ProjectedVolumeSource) { checkMode(at.In("defaultMode"), s.DefaultMode) }),
		required[corev1.KeyToPath]("key path"),
		spelt[corev1.KeyToPath](relativePath, "path"),
		on(func(at *fault.Field, k *corev1.KeyToPath) { checkMode(at.In("mode"), k.Mode) }),
		required[corev1.DownwardAPIVolumeFile]("path"),
		spelt[corev1.DownwardAPIVolumeFile](relativePath, "path"),
		on(func(at *fault.Field, f *corev1.DownwardAPIVolumeFile) {
			checkMode(at.In("mode"), f.Mode)
			at.Require("fieldRef", f.FieldRef != nil || f.ResourceFieldRef != nil)
		}),
		on(atMostOne[corev1.VolumeProjection]),
		required[corev1.SecretProjection]("name"),
		required[corev1.ConfigMapProjection]("name"),
		required[corev1.ServiceAccountTokenProjection]("path"),
		spelt[corev1.ServiceAccountTokenProjection](relativePath, "path"),
		atLeast[corev1.ServiceAccountTokenProjection](600, "expirationSeconds"),
		required[corev1.PersistentVolumeClaimVolumeSource]("claimName"),
		required[corev1.NFSVolumeSource]("server path"),
		on(func(at *fault.Field, s *corev1.NFSVolumeSource) { checkAbsolute(at.In("path"), s.Path) }),
		required[corev1.CSIVolumeSource]("driver"),
		required[corev1.EphemeralVolumeSource]("volumeClaimTemplate"),
	}
}

// checkMode checks file permissions. The limit is 0777.
func checkMode(at *fault.Field, mode *int32) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		at.Invalid(*mode, "must be from 0 to 511, which is 0777 in octal")
	}
}

func checkAbsolute(at *fault.Field, path string) {
	if path != "" && !strings.HasPrefix(path, "/") {
		at.Invalid(path, "must begin with a slash")
	}
}

func storageChecks() []check {
	return []check{
		enum[corev1.PersistentVolumeAccessMode]("ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod"),
		enum[corev1.PersistentVolumeMode]("Filesystem Block"),
		required[corev1.PersistentVolumeClaimSpec]("accessModes"),
		on(checkClaimSpec),
		required[corev1.TypedObjectReference]("kind name"),

		required[corev1.PersistentVolumeSpec]("accessModes"),
		spelt[corev1.PersistentVolumeSpec](dnsName, "storageClassName"),
		on(checkVolumeSpec),
		on(exactlyOne[corev1.PersistentVolumeSource]),
		enum[corev1.PersistentVolumeReclaimPolicy]("Retain Delete Recycle"),
		required[corev1.CSIPersistentVolumeSource]("driver volumeHandle"),
		on(func(at *fault.Field, s *corev1.CSIPersistentVolumeSource) {
			if s.Driver != "" && !dnsName.allows(strings.ToLower(s.Driver)) {
				at.In("driver").Invalid(s.Driver, dnsName.detail)
			}
		}),
		required[corev1.LocalVolumeSource]("path"),
		required[corev1.VolumeNodeAffinity]("required"),

		required[storagev1.StorageClass]("provisioner"),
		on(func(at *fault.Field, c *storagev1.StorageClass) {
			if c.Provisioner != "" && !qualifiedName.allows(strings.ToLower(c.Provisioner)) {
				at.In("provisioner").Invalid(c.Provisioner, qualifiedName.detail)
			}
			if c.ReclaimPolicy != nil && *c.ReclaimPolicy == corev1.PersistentVolumeReclaimRecycle {
				at.In("reclaimPolicy").OneOf(string(*c.ReclaimPolicy), "Retain", "Delete")
			}
		}),
		enum[storagev1.VolumeBindingMode]("Immediate WaitForFirstConsumer"),
		enum[storagev1.FSGroupPolicy]("ReadWriteOnceWithFSType File None"),
		enum[storagev1.VolumeLifecycleMode]("Persistent Ephemeral"),
	}
}

func checkClaimSpec(at *fault.Field, s *corev1.PersistentVolumeClaimSpec) {
	checkAccessModes(at.In("accessModes"), s.AccessModes)
	checkSize(at.In("resources", "requests"), s.Resources.Requests)
	if source := dataSourceOf(s); source != nil && s.DataSourceRef == nil {
		at.In("dataSource").Require("name", source.Name != "")
	}
	if s.StorageClassName != nil && *s.StorageClassName != "" {
		dnsName.check(at.In("storageClassName"), *s.StorageClassName)
	}
}

// dataSourceOf returns what a claim is filled from, or nil. The server drops a
// dataSource that is neither a claim nor a snapshot.
func dataSourceOf(s *corev1.PersistentVolumeClaimSpec) *corev1.TypedObjectReference {
	if s.DataSourceRef != nil || s.DataSource == nil {
		return s.DataSourceRef
	}
	source := s.DataSource
	switch ptr.Deref(source.APIGroup, "") + "/" + source.Kind {
	case "/PersistentVolumeClaim", "snapshot.storage.k8s.io/VolumeSnapshot":
		return &corev1.TypedObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name}
	}
	return nil
}

func checkVolumeSpec(at *fault.Field, s *corev1.PersistentVolumeSpec) {
	checkAccessModes(at.In("accessModes"), s.AccessModes)
	checkSize(at.In("capacity"), s.Capacity)
	at.In("capacity").Forbid(len(s.Capacity) > 1, "must hold only storage")
	at.Require("nodeAffinity", s.Local == nil || s.NodeAffinity != nil)
}

func checkAccessModes(at *fault.Field, modes []corev1.PersistentVolumeAccessMode) {
	isOther := func(mode corev1.PersistentVolumeAccessMode) bool {
		return mode != corev1.ReadWriteOncePod && isKnown(mode)
	}
	mixed := slices.Contains(modes, corev1.ReadWriteOncePod) && slices.ContainsFunc(modes, isOther)
	at.Forbid(mixed, "cannot hold ReadWriteOncePod beside another mode")
	checkNoneEmpty(at, modes)
}

// checkNoneEmpty checks a list of choices, in which "" does not mean unset.
func checkNoneEmpty[T ~string](at *fault.Field, choices []T) {
	for i, choice := range choices {
		at.Item(i).Forbid(choice == "", "must not be empty")
	}
}

func checkSize(at *fault.Field, list corev1.ResourceList) {
	size, ok := list[corev1.ResourceStorage]
	at.Require("storage", ok)
	if ok && size.Sign() <= 0 {
		at.In("storage").Invalid(size.String(), "must be more than zero")
	}
}
