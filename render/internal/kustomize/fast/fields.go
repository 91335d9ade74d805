package fast

import (
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// Kustomize's filters are public, but the lists of fields that it runs them on
// are not. TestFieldsAgreeWithKustomize holds these to its own.

// fields returns a spec for each path in objects of one kind.
func fields(kind resid.Gvk, paths ...string) types.FsSlice {
	specs := make(types.FsSlice, len(paths))
	for i, path := range paths {
		specs[i] = types.FieldSpec{Gvk: kind, Path: path}
	}
	return specs
}

// created returns a spec for each kind, for a field that is made if it is absent.
func created(path string, kinds ...resid.Gvk) types.FsSlice {
	specs := make(types.FsSlice, len(kinds))
	for i, kind := range kinds {
		specs[i] = types.FieldSpec{Gvk: kind, Path: path, CreateIfNotPresent: true}
	}
	return specs
}

// anyGroup matches a kind in every API group.
func anyGroup(kind string) resid.Gvk { return resid.Gvk{Kind: kind} }

// inGroup matches a kind in every version of an API group.
func inGroup(group, kind string) resid.Gvk { return resid.Gvk{Group: group, Kind: kind} }

// v1 matches a kind in version v1 of every API group.
func v1(kind string) resid.Gvk { return resid.Gvk{Version: "v1", Kind: kind} }

var (
	anyKind               = resid.Gvk{}
	deployment            = anyGroup("Deployment")
	replicaSet            = anyGroup("ReplicaSet")
	daemonSet             = anyGroup("DaemonSet")
	statefulSet           = anyGroup("StatefulSet")
	replicationController = anyGroup("ReplicationController")
	appsStatefulSet       = inGroup("apps", "StatefulSet")
	apiService            = inGroup("apiregistration.k8s.io", "APIService")
)

// metadataFields lists an object's labels or annotations, and those of its templates.
func metadataFields(section string, statefulSets resid.Gvk) types.FsSlice {
	cronJob := inGroup("batch", "CronJob")
	return slices.Concat(
		created("metadata/"+section, anyKind),
		created("spec/template/metadata/"+section,
			v1("ReplicationController"), deployment, replicaSet, daemonSet, statefulSets, inGroup("batch", "Job")),
		created("spec/jobTemplate/metadata/"+section, cronJob),
		created("spec/jobTemplate/spec/template/metadata/"+section, cronJob),
	)
}

func selectorFields() types.FsSlice {
	const matchLabels = "/labelSelector/matchLabels"
	scheduling := []string{"spec/template/spec/topologySpreadConstraints" + matchLabels}
	for _, affinity := range []string{"podAffinity", "podAntiAffinity"} {
		prefix := "spec/template/spec/affinity/" + affinity
		scheduling = append(scheduling,
			prefix+"/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm"+matchLabels,
			prefix+"/requiredDuringSchedulingIgnoredDuringExecution"+matchLabels)
	}
	return slices.Concat(
		created("spec/selector", v1("Service"), v1("ReplicationController")),
		created("spec/selector/matchLabels", deployment, replicaSet, daemonSet, appsStatefulSet),
		fields(inGroup("apps", "Deployment"), scheduling...),
		fields(appsStatefulSet, scheduling...),
		fields(inGroup("batch", "Job"), "spec/selector/matchLabels"),
		fields(inGroup("batch", "CronJob"), "spec/jobTemplate/spec/selector/matchLabels"),
		fields(inGroup("policy", "PodDisruptionBudget"), "spec/selector/matchLabels"),
		fields(inGroup("networking.k8s.io", "NetworkPolicy"),
			"spec/podSelector/matchLabels", "spec/ingress/from/podSelector/matchLabels", "spec/egress/to/podSelector/matchLabels"),
	)
}

var (
	ownLabelFields      = created("metadata/labels", anyKind)
	templateLabelFields = metadataFields("labels", appsStatefulSet)
	commonLabelFields   = slices.Concat(selectorFields(), templateLabelFields,
		created("spec/volumeClaimTemplates[]/metadata/labels", appsStatefulSet))
	annotationFields = metadataFields("annotations", statefulSet)

	namespaceFields = slices.Concat(
		created("metadata/name", anyGroup("Namespace")),
		created("spec/service/namespace", apiService),
		fields(inGroup("apiextensions.k8s.io", "CustomResourceDefinition"), "spec/conversion/webhook/clientConfig/service/namespace"),
	)
	nameField     = types.FieldSpec{Path: "metadata/name"}
	replicaFields = created("spec/replicas", deployment, replicationController, replicaSet, statefulSet)
	imageFields   = listImageFields()
)

func listImageFields() types.FsSlice {
	const volumeImage = "volumes[]/image/reference"
	specs := created("spec/jobTemplate/spec/template/spec/"+volumeImage, anyKind)
	for _, pod := range []string{"spec/", "spec/template/spec/"} {
		for _, image := range []string{"containers[]/image", "initContainers[]/image", volumeImage} {
			specs = append(specs, created(pod+image, anyKind)...)
		}
	}
	return specs
}

// fieldsOf returns those of the specs that apply to an object.
func fieldsOf(o *object, specs types.FsSlice) types.FsSlice {
	var own types.FsSlice
	for _, spec := range specs {
		if o.id.isOf(spec.Gvk) {
			own = append(own, spec)
		}
	}
	return own
}
