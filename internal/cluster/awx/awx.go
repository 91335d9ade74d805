// Package awx predicts the pods of AWX: those that its operator makes, and
// those that AWX itself starts for jobs.
//
// It follows roles/installer/templates in ansible/awx-operator 1bc3422 and
// awx/main/tasks/receptor.py in ansible/awx e21dd0a.
package awx

import (
	"encoding/json"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

var awxKind = model.GroupKind{Group: "awx.ansible.com", Kind: "AWX"}

// An Instance is one delivered AWX resource.
type Instance struct {
	*model.Object
	// Web and Task are the pods of AWX itself. Postgres is nil if the database
	// is external.
	Web, Task, Postgres *cluster.Pod
	// Groups are the container groups that may run a job: at least one.
	// Which of them does is recorded in AWX's database.
	Groups []*Group
	// Faults are those of all its overrides, including ones that another beats.
	Faults []Fault

	spec spec
	// doubt is set if the resource is inferred from a chart's values.
	doubt *model.Gap
	// externalDatabase is set if those values describe a database.
	externalDatabase bool
}

type spec struct {
	AdditionalLabels    []string `json:"additional_labels"`
	Annotations         string   `json:"annotations"`
	WebAnnotations      string   `json:"web_annotations"`
	TaskAnnotations     string   `json:"task_annotations"`
	PostgresAnnotations string   `json:"postgres_annotations"`
	PostgresSecret      string   `json:"postgres_configuration_secret"`
	ExtraSettings       []struct {
		Setting string      `json:"setting"`
		Value   model.Value `json:"value"`
	} `json:"extra_settings"`
	ExtraSettingsFiles struct {
		ConfigMaps []fileRef `json:"configmaps"`
		Secrets    []fileRef `json:"secrets"`
	} `json:"extra_settings_files"`
}

type fileRef struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

// Instances lists the AWX resources of a cluster.
func Instances(c *cluster.Cluster) []*Instance { return instances(c) }

var instances = cluster.Derive(func(c *cluster.Cluster) []*Instance {
	var found []*Instance
	for _, o := range c.OfKind(awxKind) {
		if o.Delivery != nil {
			found = append(found, &Instance{Object: o})
		}
	}
	for _, d := range c.Deliveries {
		for _, chart := range d.Charts {
			if in := fromChart(d, chart); in != nil {
				found = append(found, in)
			}
		}
	}
	for _, in := range found {
		in.spec, _ = model.SpecOf[spec](in.Object) // The CRD refuses a field of another type.
		in.predictServices(c)
		in.predictJobs(c)
	}
	return found
})

// Pods lists the pods of every instance.
func Pods(c *cluster.Cluster) []*cluster.Pod {
	var pods []*cluster.Pod
	for _, in := range Instances(c) {
		pods = append(pods, in.Web, in.Task)
		if in.Postgres != nil {
			pods = append(pods, in.Postgres)
		}
		for _, group := range in.Groups {
			pods = append(pods, group.Pod)
		}
	}
	return pods
}

// InstanceOf returns the instance that a pod belongs to, or nil.
func InstanceOf(c *cluster.Cluster, pod *cluster.Pod) *Instance {
	for _, in := range Instances(c) {
		if pod != nil && pod.Owner == in.Object {
			return in
		}
	}
	return nil
}

// GroupOf returns the container group of a job pod, and nil for any other.
func (in *Instance) GroupOf(pod *cluster.Pod) *Group {
	for _, group := range in.Groups {
		if group.Pod == pod {
			return group
		}
	}
	return nil
}

// fromChart returns the resource that the chart of
// ansible-community/awx-operator-helm would render, were it at hand.
func fromChart(d *model.Delivery, chart model.Chart) *Instance {
	if chart.Rendered || chart.Name != "awx-operator" {
		return nil
	}
	var values struct {
		AWX struct {
			Enabled  bool           `json:"enabled"`
			Name     string         `json:"name"`
			Labels   model.Values   `json:"labels"`
			Spec     map[string]any `json:"spec"`
			Postgres struct {
				Enabled bool `json:"enabled"`
			} `json:"postgres"`
		} `json:"AWX"`
	}
	values.AWX.Name = "awx"
	if err := chart.Values.Decode(&values); err != nil || !values.AWX.Enabled {
		return nil
	}
	o := &model.Object{
		ID:      awxKind.ID(chart.Namespace, values.AWX.Name),
		Meta:    model.Meta{Labels: values.AWX.Labels},
		Version: "v1beta1", Scope: model.Namespaced,
		Origin: valuesOrigin{chart.Values.At("AWX")}, Delivery: d, Implied: true,
	}
	o.JSON, _ = json.Marshal(map[string]any{"spec": values.AWX.Spec}) // It came from JSON.
	return &Instance{Object: o, externalDatabase: values.AWX.Postgres.Enabled, doubt: &model.Gap{
		At:     o.At(),
		Reason: "chart awx-operator was not rendered, so " + o.String() + " is inferred from its values",
		Remedy: "run synclint fetch",
	}}
}

// valuesOrigin traces the fields of an inferred resource to the chart's values.
type valuesOrigin struct{ block model.Ref }

func (v valuesOrigin) Locate(field model.Path) model.Site {
	if field.HasPrefix("metadata") {
		field = field[1:]
	}
	return v.block.At(field...).Locate()
}
