// Package pods predicts the pods that workloads and operators will create.
package pods

import (
	"cmp"
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/memo"
	"github.com/synclint/synclint/internal/model"
)

// All returns the pods of every delivered workload, before admission.
func All(c *cluster.Cluster) []*cluster.Pod {
	var all []*cluster.Pod
	for _, o := range c.Objects {
		if !o.Implied {
			all = append(all, Of(c, o)...)
		}
	}
	return all
}

// In returns the predicted pods of a namespace.
func In(c *cluster.Cluster, namespace string) []*cluster.Pod {
	return indexOf(c).byNamespace[namespace]
}

// OwnedBy returns the predicted pods that an object causes.
func OwnedBy(c *cluster.Cluster, o *model.Object) []*cluster.Pod { return indexOf(c).byOwner[o] }

type index struct {
	byNamespace map[string][]*cluster.Pod
	byOwner     map[*model.Object][]*cluster.Pod
}

var indexOf = cluster.Derive(func(c *cluster.Cluster) index {
	x := index{map[string][]*cluster.Pod{}, map[*model.Object][]*cluster.Pod{}}
	for _, p := range c.Pods {
		x.byNamespace[p.Namespace] = append(x.byNamespace[p.Namespace], p)
		x.byOwner[p.Owner] = append(x.byOwner[p.Owner], p)
	}
	return x
})

// fromTemplate builds the pods of the template that stands at a field of a
// rendered object. One that is absent gives pods with no keys and no Spec.
func fromTemplate(at model.Ref) *cluster.Pod {
	return FromJSON(field(at.Object.JSON, at.Path), at)
}

// FromJSON builds the pods of a template that has been read already. The object
// of at becomes their Owner, and gives them its name and namespace.
func FromJSON(template []byte, at model.Ref) *cluster.Pod {
	t := templates.Of(template, func() podTemplate { return decodeTemplate(template) })
	p := fromMetadata(t.meta, at.At("metadata"))
	p.Template = at
	p.Spec = t.spec
	if t.err != nil {
		p.SpecGap = &model.Gap{
			At:     at.At("spec"),
			Reason: "its pod spec cannot be read: " + strings.TrimPrefix(t.err.Error(), "json: "),
			Remedy: "mend the field's type, or give its variable under substitute in the configuration",
		}
	}
	return p
}

// A podTemplate is a decoded template. spec is nil if it has none, and err says
// why spec is filled only in part.
type podTemplate struct {
	meta model.Meta
	spec *corev1.PodSpec
	err  error
}

var (
	templates memo.Memo[podTemplate]
	workloads memo.Memo[workload]
)

func decodeTemplate(template []byte) podTemplate {
	var parts struct {
		Metadata model.Meta      `json:"metadata"`
		Spec     json.RawMessage `json:"spec"`
	}
	decode(template, &parts)
	t := podTemplate{meta: parts.Metadata}
	if len(parts.Spec) > 0 {
		t.spec = &corev1.PodSpec{}
		t.err = model.DecodeJSON(parts.Spec, t.spec)
	}
	return t
}

func fromMetadata(meta model.Meta, at model.Ref) *cluster.Pod {
	owner := at.Object
	p := &cluster.Pod{Namespace: owner.Namespace, Name: owner.Name, Owner: owner, Template: at}
	p.AddAt = at
	p.Write(meta, at, cluster.WriterOf(owner))
	return p
}

// JobTemplate returns the metadata of the Jobs that a CronJob makes, which goes
// no further. The result is false for any other kind.
func JobTemplate(o *model.Object) (cluster.Subject, bool) {
	if o.GroupKind != cronJobKind {
		return cluster.Subject{}, false
	}
	m := &cluster.Metadata{AddAt: o.At("spec", "jobTemplate", "metadata")}
	var meta model.Meta
	decode(field(o.JSON, m.AddAt.Path), &meta)
	m.Write(meta, m.AddAt, cluster.WriterOf(o))
	return cluster.Subject{Kind: jobKind, Namespace: o.Namespace, Name: o.Name, Metadata: m, Object: o}, true
}

// workload holds the fields beside the template that bear on pods.
type workload struct {
	ManualSelector bool            `json:"manualSelector"`
	Selector       json.RawMessage `json:"selector"`
	Template       json.RawMessage `json:"template"`
	WorkloadRef    *struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Name       string `json:"name"`
	} `json:"workloadRef"`
}

// Of returns the pods that one object makes, before admission.
func Of(c *cluster.Cluster, o *model.Object) []*cluster.Pod {
	m, ok := makers[o.GroupKind]
	switch {
	case !ok:
		return nil
	case o.GroupKind == cluster.PodKind:
		p := fromTemplate(o.At())
		p.Metadata = cluster.MetadataOf(o) // with the delivery's common metadata
		return []*cluster.Pod{p}
	case !m.exact:
		return operated(o, m)
	}

	w := workloads.Of(o.JSON, func() workload {
		spec, _ := model.SpecOf[workload](o) // A field of the wrong type proves nothing.
		return spec
	})
	at := o.At(strings.Split(m.template, ".")...)
	var p *cluster.Pod
	switch {
	case o.GroupKind == rolloutKind && w.WorkloadRef != nil:
		p = referenced(c, o, w)
	case len(w.Template) > 0:
		p = FromJSON(w.Template, at)
		p.Selector = selector(o, w.Selector)
	default:
		p = fromTemplate(at)
	}
	if p.Spec == nil && p.Unknown == nil {
		return nil // With no pod spec it only patches a workload that is made elsewhere.
	}
	if !w.ManualSelector {
		addLabels(p, m.adds)
	}
	return []*cluster.Pod{p}
}

// referenced returns the pods of a Rollout that borrows another's template.
func referenced(c *cluster.Cluster, rollout *model.Object, w workload) *cluster.Pod {
	group, _, grouped := strings.Cut(cmp.Or(w.WorkloadRef.APIVersion, "apps/v1"), "/")
	path := model.Path{"spec", "template"}
	if !grouped {
		group = ""
		path = model.Path{"template"} // a PodTemplate
	}
	id := kind(group, w.WorkloadRef.Kind).ID(rollout.Namespace, w.WorkloadRef.Name)
	if target := c.Object(id); target != nil {
		p := fromTemplate(target.At(path...))
		p.Owner = rollout
		p.Name = rollout.Name
		return p
	}
	at := rollout.At("spec", "workloadRef")
	p := &cluster.Pod{Namespace: rollout.Namespace, Name: rollout.Name, Owner: rollout, Template: at}
	p.Unknown = &model.Gap{
		At:     at,
		Reason: id.String() + ", which holds the template, is not delivered",
		Remedy: "list the workload's manifest under existing in the configuration",
	}
	return p
}

func selector(o *model.Object, raw json.RawMessage) *cluster.Selector {
	if len(raw) == 0 {
		return nil
	}
	var s cluster.Selector
	if o.Kind == "ReplicationController" || o.Kind == "DeploymentConfig" {
		decode(raw, &s.MatchLabels)
	} else {
		decode(raw, &s)
	}
	return &s
}

func addLabels(p *cluster.Pod, names []string) {
	for _, name := range names {
		entry := cluster.AddedBy("the "+p.Owner.Kind+" controller", model.Varying)
		if p.Owner.GroupKind == jobKind && (name == jobName || name == batchJobName) {
			entry.Text = p.Name
		}
		if !p.Has(cluster.Label(name)) {
			p.Set(cluster.Label(name), entry)
		}
	}
}
