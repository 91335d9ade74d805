package awx

import (
	"cmp"

	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

const (
	operator = "the AWX operator"
	// postgres names the database's pods, with the major version that the
	// operator has installed since 2.13.
	postgres = "postgres-15"
)

// predictServices predicts the pods that the operator makes.
func (in *Instance) predictServices(c *cluster.Cluster) {
	in.Web = in.server(c, "web", in.spec.WebAnnotations)
	in.Task = in.server(c, "task", in.spec.TaskAnnotations)

	managed := in.managesDatabase(c)
	if managed == model.Fails {
		return
	}
	in.Postgres = in.servicePod(postgres, map[string]string{
		"app.kubernetes.io/name":      postgres,
		"app.kubernetes.io/instance":  postgres + "-" + in.Name,
		"app.kubernetes.io/component": "database",

		"statefulset.kubernetes.io/pod-name": model.Varying,
		"apps.kubernetes.io/pod-index":       model.Varying,
		"controller-revision-hash":           model.Varying,
	})
	in.Postgres.Approximate = managed == model.Unknown
	in.annotate(c, in.Postgres, "postgres_annotations", in.spec.PostgresAnnotations)
}

func (in *Instance) server(c *cluster.Cluster, role, own string) *cluster.Pod {
	pod := in.servicePod(role, map[string]string{
		"app.kubernetes.io/name":             in.Name + "-" + role,
		"app.kubernetes.io/component":        "awx",
		"app.kubernetes.io/version":          model.Varying,
		"app.kubernetes.io/operator-version": model.Varying,
		"pod-template-hash":                  model.Varying,
	})
	pod.Set(cluster.Annotation("kubectl.kubernetes.io/default-container"), cluster.AddedBy(operator, pod.Name))
	if own != "" {
		in.annotate(c, pod, role+"_annotations", own)
	} else {
		in.annotate(c, pod, "annotations", in.spec.Annotations)
	}
	return pod
}

func (in *Instance) servicePod(role string, labels map[string]string) *cluster.Pod {
	pod := &cluster.Pod{Namespace: in.Namespace, Name: in.Name + "-" + role, Owner: in.Object, Template: in.At("spec")}
	pod.Doubt = in.doubt
	labels["app.kubernetes.io/part-of"] = in.Name
	labels["app.kubernetes.io/managed-by"] = "awx-operator"
	for name, value := range labels {
		pod.Set(cluster.Label(name), cluster.AddedBy(operator, value))
	}
	for _, name := range in.spec.AdditionalLabels {
		if value, ok := in.Labels[name]; ok {
			pod.Set(cluster.Label(name), cluster.Entry{Value: value, At: in.At("metadata", "labels", name), Writer: operator})
		}
	}
	return pod
}

// annotate writes the annotations that a field holds as YAML in a string.
func (in *Instance) annotate(c *cluster.Cluster, pod *cluster.Pod, field, text string) {
	var values model.Values
	err := yaml.Unmarshal([]byte(text), &values)
	at := in.At("spec", field)
	if _, scalar := values[model.NotAMap]; err != nil || scalar {
		gap := model.Gap{Reason: "spec." + field + " of " + in.String() + " is not a YAML mapping", Remedy: "write one annotation to a line"}
		if model.IsUnknown(text) {
			gap = c.Why(text)
		}
		gap.At = at
		pod.Unknown = &gap
		return
	}
	for name, value := range values {
		pod.Set(cluster.Annotation(name), cluster.Entry{Value: value, At: at.At(name), Writer: operator})
	}
}

// AnnotationsField returns the field of the spec that annotates one of the
// operator's pods.
func (in *Instance) AnnotationsField(pod *cluster.Pod) string {
	switch {
	case pod == in.Postgres:
		return "postgres_annotations"
	case pod == in.Web && in.spec.WebAnnotations != "":
		return "web_annotations"
	case pod == in.Task && in.spec.TaskAnnotations != "":
		return "task_annotations"
	}
	return "annotations"
}

// managesDatabase follows roles/installer/tasks/database_configuration.yml.
func (in *Instance) managesDatabase(c *cluster.Cluster) model.Verdict {
	name := cmp.Or(in.spec.PostgresSecret, in.Name+"-postgres-configuration")
	secret := c.Object(model.SecretKind.ID(in.Namespace, name))
	switch {
	case in.externalDatabase:
		return model.Fails
	case secret == nil && in.spec.PostgresSecret == "":
		return model.Holds
	case secret == nil || secret.Implied:
		return model.Unknown
	}
	kind := secret.Data()["type"]
	if model.IsUnknown(kind) {
		return model.Unknown
	}
	return model.VerdictOf(kind == "managed")
}
