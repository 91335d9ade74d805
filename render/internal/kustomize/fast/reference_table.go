package fast

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/utils"
	k8syaml "sigs.k8s.io/yaml"
)

// A reference is a field that names another object, and follows its renaming.
type reference struct {
	target resid.Gvk
	field  types.FieldSpec
	path   []string
}

func referencesTo(target resid.Gvk, specs ...types.FsSlice) []reference {
	var references []reference
	for _, spec := range slices.Concat(specs...) {
		references = append(references, reference{target, spec, utils.PathSplitter(spec.Path, "/")})
	}
	return references
}

// A podHolder is a kind with a pod's spec, and the path to that spec.
type podHolder struct {
	kind resid.Gvk
	path string
}

// inPods returns the fields at some paths within the pod spec of each holder.
func inPods(holders []podHolder, paths ...string) types.FsSlice {
	var specs types.FsSlice
	for _, holder := range holders {
		for _, path := range paths {
			specs = append(specs, types.FieldSpec{Gvk: holder.kind, Path: holder.path + path})
		}
	}
	return specs
}

// inContainers returns the paths by which a pod reads a ConfigMap or a Secret
// into the environment or a projected volume.
func inContainers(source string) []string {
	paths := []string{"volumes/projected/sources/" + source + "/name"}
	for _, list := range []string{"containers", "initContainers"} {
		paths = append(paths, list+"/env/valueFrom/"+source+"KeyRef/name", list+"/envFrom/"+source+"Ref/name")
	}
	return paths
}

// builtinReferences lists the references that Kustomize follows by default.
// TestFieldsAgreeWithKustomize holds it to Kustomize's own list.
var builtinReferences = sync.OnceValue(func() []reference {
	const (
		template  = "spec/template/spec/"
		rbac      = "rbac.authorization.k8s.io"
		admission = "admissionregistration.k8s.io"
		nginx     = `metadata/annotations/nginx.ingress.kubernetes.io\/`
	)
	workloads := []podHolder{
		{deployment, template}, {daemonSet, template}, {statefulSet, template}, {anyGroup("Job"), template},
		{anyGroup("CronJob"), "spec/jobTemplate/" + template},
	}
	// Kustomize looks in different kinds for configuration than for the rest.
	configured := append([]podHolder{{v1("Pod"), "spec/"}, {anyGroup("PodTemplate"), "template/spec/"}, {replicaSet, template}}, workloads...)
	scheduled := append([]podHolder{{anyGroup("Pod"), "spec/"}, {replicationController, template}}, workloads...)

	ingress := anyGroup("Ingress")
	volume := anyGroup("PersistentVolume")
	claim := anyGroup("PersistentVolumeClaim")
	roleBinding := inGroup(rbac, "RoleBinding")
	clusterRoleBinding := inGroup(rbac, "ClusterRoleBinding")
	scaled := fields(anyGroup("HorizontalPodAutoscaler"), "spec/scaleTargetRef/name")
	inRoles := fields(anyGroup("Role"), "rules/resourceNames")
	inClusterRoles := fields(anyGroup("ClusterRole"), "rules/resourceNames")

	references := slices.Concat(
		referencesTo(deployment, scaled),
		referencesTo(replicationController, scaled),
		referencesTo(replicaSet, scaled),
		referencesTo(statefulSet, scaled),
		referencesTo(v1("ConfigMap"), inRoles, inClusterRoles,
			inPods(configured, append(inContainers("configMap"), "volumes/configMap/name")...),
			fields(anyGroup("Node"), "spec/configSource/configMap"),
			fields(ingress, nginx+"fastcgi-params-configmap")),
		referencesTo(v1("Secret"), inRoles, inClusterRoles,
			inPods(configured, append(inContainers("secret"), "volumes/secret/secretName", "imagePullSecrets/name")...),
			fields(ingress, "spec/tls/secretName", nginx+"auth-secret", nginx+"auth-tls-secret", `metadata/annotations/ingress.kubernetes.io\/auth-secret`),
			fields(anyGroup("ServiceAccount"), "imagePullSecrets/name"),
			fields(anyGroup("StorageClass"), "parameters/secretName", "parameters/adminSecretName", "parameters/userSecretName", "parameters/secretRef"),
			fields(resid.Gvk{Group: "serving.knative.dev", Version: "v1", Kind: "Service"}, template+"containers/env/valueFrom/secretKeyRef/name"),
			fields(volume, "spec/azureFile/secretName")),
		referencesTo(v1("Service"),
			fields(appsStatefulSet, "spec/serviceName"),
			fields(ingress, "spec/backend/serviceName", "spec/defaultBackend/service/name",
				"spec/rules/http/paths/backend/serviceName", "spec/rules/http/paths/backend/service/name"),
			fields(apiService, "spec/service/name"),
			fields(inGroup(admission, "ValidatingWebhookConfiguration"), "webhooks/clientConfig/service"),
			fields(inGroup(admission, "MutatingWebhookConfiguration"), "webhooks/clientConfig/service")),
		referencesTo(inGroup(rbac, "Role"), fields(roleBinding, "roleRef/name")),
		referencesTo(inGroup(rbac, "ClusterRole"), fields(roleBinding, "roleRef/name"), fields(clusterRoleBinding, "roleRef/name")),
		referencesTo(v1("ServiceAccount"), inPods(scheduled, "serviceAccountName"),
			fields(roleBinding, "subjects"), fields(clusterRoleBinding, "subjects")),
		referencesTo(v1("PersistentVolumeClaim"), inPods(scheduled, "volumes/persistentVolumeClaim/claimName")),
		referencesTo(v1("PersistentVolume"), inClusterRoles, fields(claim, "spec/volumeName")),
		referencesTo(resid.Gvk{Group: "storage.k8s.io", Version: "v1", Kind: "StorageClass"},
			fields(volume, "spec/storageClassName"), fields(claim, "spec/storageClassName"),
			fields(statefulSet, "spec/volumeClaimTemplates/spec/storageClassName")),
		referencesTo(resid.Gvk{Group: "scheduling.k8s.io", Version: "v1", Kind: "PriorityClass"}, inPods(scheduled, "priorityClassName")),
		// No IngressClass has this group, so Kustomize never follows the reference.
		referencesTo(resid.Gvk{Group: "networking.k8s.io/v1", Version: "v1", Kind: "IngressClass"}, fields(ingress, "spec/ingressClassName")),
		referencesTo(inGroup(admission, "ValidatingAdmissionPolicy"), fields(inGroup(admission, "ValidatingAdmissionPolicyBinding"), "spec/policyName")),
	)
	sortByTarget(references)
	return references
})

// sortByTarget gives Kustomize's order, which matters where one field can name
// objects of several kinds.
func sortByTarget(references []reference) {
	slices.SortStableFunc(references, func(a, b reference) int {
		switch {
		case a.target == b.target:
			return 0
		case a.target.IsLessThan(b.target):
			return -1
		}
		return 1
	})
}

// A configuration is a file under `configurations` that only adds references.
type configuration struct {
	NameReference []struct {
		resid.Gvk  `json:",inline"`
		FieldSpecs types.FsSlice `json:"fieldSpecs"`
	} `json:"nameReference"`
}

// configure reads the files under `configurations`.
func (all *accumulation) configure(k *Kustomization) error {
	for _, entry := range k.Spec.Configurations {
		data, err := fileLoader{files: k.Files}.Load(entry)
		if err != nil {
			return err
		}
		var config configuration
		if err := k8syaml.UnmarshalStrict(data, &config); err != nil {
			return err
		}
		for _, added := range config.NameReference {
			all.addReferences(referencesTo(added.Gvk, added.FieldSpecs))
		}
	}
	return nil
}

func (all *accumulation) addReferences(added []reference) {
	for _, r := range added {
		known := func(other reference) bool { return other.target == r.target && other.field == r.field }
		if !slices.ContainsFunc(all.references, known) && !slices.ContainsFunc(builtinReferences(), known) {
			all.references = append(all.references, r)
		}
	}
}

// allReferences returns the built-in references with those that were added.
func (all *accumulation) allReferences() ([]reference, error) {
	references := builtinReferences()
	for _, r := range all.references {
		// Of two such references, Kustomize may keep only the one that it met first.
		overlaps := func(other reference) bool {
			sameKind := other.field.Kind == r.field.Kind || other.field.Kind == "" || r.field.Kind == ""
			return other.target == r.target && other.field.Path == r.field.Path && sameKind
		}
		if slices.ContainsFunc(references, overlaps) || !isPlainPath(r.path) {
			return nil, errors.New("a configuration adds an unusual reference")
		}
		references = append(slices.Clip(references), r)
	}
	if len(all.references) > 0 {
		sortByTarget(references)
	}
	return references, nil
}

// isPlainPath reports whether a path consists of keys alone, and leads to no
// part of an object's id.
func isPlainPath(path []string) bool {
	if len(path) == 0 || path[0] == "kind" || path[0] == "apiVersion" || (path[0] == "metadata" && len(path) < 3) {
		return false
	}
	return !slices.ContainsFunc(path, func(part string) bool {
		_, notNumber := strconv.Atoi(part)
		return notNumber == nil || part == "" || part == "-" || strings.ContainsAny(part, "*[] \t")
	})
}
