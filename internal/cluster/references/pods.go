package references

import (
	"bytes"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A podReader records the references in one pod's spec.
type podReader struct {
	*index
	pod *cluster.Pod
	// starts is false if no such pod is started for now.
	starts bool
	// mounted holds the names of the volumes that some container uses.
	mounted map[string]bool
}

// addPod follows the kubelet (kubelet_pods.go and its volume populator).
func (x *index) addPod(p *cluster.Pod) {
	// AWX fills in its pods from settings that are kept in its database.
	if p.Spec == nil || p.SpecGap != nil || p.Namespace == "" || !isJudged(p.Owner) || p.Owner.Group == "awx.ansible.com" {
		return
	}
	r := podReader{index: x, pod: p, starts: startsPods(p.Owner), mounted: map[string]bool{}}
	spec := p.Template.At("spec")
	if p.Spec.ServiceAccountName != "" {
		r.need(model.ServiceAccountKind, p.Spec.ServiceAccountName, spec.At("serviceAccountName"), false)
	} else {
		r.need(model.ServiceAccountKind, p.Spec.DeprecatedServiceAccount, spec.At("serviceAccount"), false)
	}
	for i := range p.Spec.InitContainers {
		r.container(&p.Spec.InitContainers[i], spec.At("initContainers", model.Index(i)))
	}
	for i := range p.Spec.Containers {
		r.container(&p.Spec.Containers[i], spec.At("containers", model.Index(i)))
	}
	for i := range p.Spec.Volumes {
		r.volume(&p.Spec.Volumes[i], spec.At("volumes", model.Index(i)))
	}
	for i, secret := range p.Spec.ImagePullSecrets {
		r.need(model.SecretKind, secret.Name, spec.At("imagePullSecrets", model.Index(i), "name"), true)
	}
}

// startsPods reports whether a sync makes a workload start pods. It does not if
// the workload is suspended, has no replicas, or is a hook for a later event.
func startsPods(o *model.Object) bool {
	if o.Stage == model.LateHook {
		return false
	}
	if !bytes.Contains(o.JSON, []byte(`"replicas":0`)) && !bytes.Contains(o.JSON, []byte(`"suspend":true`)) {
		return true
	}
	spec, _ := model.SpecOf[struct {
		Replicas model.Value `json:"replicas"`
		Suspend  model.Value `json:"suspend"`
	}](o)
	return spec.Replicas.Text != "0" && spec.Suspend.Text != "true"
}

func (r podReader) need(gk model.GroupKind, name string, at model.Ref, optional bool, keys ...Part) {
	r.add(&Reference{
		Role: PodInput, From: r.pod.Owner, Pod: r.pod, Target: gk.ID(r.pod.Namespace, name), Parts: keys,
		At: at, Optional: optional, Blocks: r.starts,
	})
}

func isTrue(flag *bool) bool { return flag != nil && *flag }

func (r podReader) container(c *corev1.Container, at model.Ref) {
	for i, env := range c.Env {
		if env.ValueFrom == nil {
			continue
		}
		from := at.At("env", model.Index(i), "valueFrom")
		if ref := env.ValueFrom.ConfigMapKeyRef; ref != nil {
			block := from.At("configMapKeyRef")
			r.need(model.ConfigMapKind, ref.Name, block.At("name"), isTrue(ref.Optional), Part{Key, ref.Key, block.At("key")})
		}
		if ref := env.ValueFrom.SecretKeyRef; ref != nil {
			block := from.At("secretKeyRef")
			r.need(model.SecretKind, ref.Name, block.At("name"), isTrue(ref.Optional), Part{Key, ref.Key, block.At("key")})
		}
	}
	for i, source := range c.EnvFrom {
		from := at.At("envFrom", model.Index(i))
		if ref := source.ConfigMapRef; ref != nil {
			r.need(model.ConfigMapKind, ref.Name, from.At("configMapRef", "name"), isTrue(ref.Optional))
		}
		if ref := source.SecretRef; ref != nil {
			r.need(model.SecretKind, ref.Name, from.At("secretRef", "name"), isTrue(ref.Optional))
		}
	}
	for _, mount := range c.VolumeMounts {
		r.mounted[mount.Name] = true
	}
}

func (r podReader) volume(v *corev1.Volume, at model.Ref) {
	// A StatefulSet replaces a volume by the claim template of the same name.
	if slices.Contains(r.claimTemplates[r.pod.Owner], v.Name) {
		return
	}
	// The scheduler waits for a claim even if no container mounts it.
	if claim := v.PersistentVolumeClaim; claim != nil {
		r.need(claimKind, claim.ClaimName, at.At("persistentVolumeClaim", "claimName"), false)
	}
	data := func(gk model.GroupKind, name string, block model.Ref, nameField string, optional *bool, items []corev1.KeyToPath) {
		var keys []Part
		for i, item := range items {
			keys = append(keys, Part{Key, item.Key, block.At("items", model.Index(i), "key")})
		}
		r.need(gk, name, block.At(nameField), isTrue(optional) || !r.mounted[v.Name], keys...)
	}
	if s := v.ConfigMap; s != nil {
		data(model.ConfigMapKind, s.Name, at.At("configMap"), "name", s.Optional, s.Items)
	}
	if s := v.Secret; s != nil {
		data(model.SecretKind, s.SecretName, at.At("secret"), "secretName", s.Optional, s.Items)
	}
	if v.Projected == nil {
		return
	}
	for i, source := range v.Projected.Sources {
		block := at.At("projected", "sources", model.Index(i))
		if s := source.ConfigMap; s != nil {
			data(model.ConfigMapKind, s.Name, block.At("configMap"), "name", s.Optional, s.Items)
		}
		if s := source.Secret; s != nil {
			data(model.SecretKind, s.Name, block.At("secret"), "name", s.Optional, s.Items)
		}
	}
}
