package awx

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// JobName is the name of every job pod.
const JobName = "automation-job-*"

// A Group is a container group: a template for job pods.
type Group struct {
	Name string
	Pod  *cluster.Pod
	// Override names the group's override, and is "" if it has none.
	Override string
}

// IsDefault reports whether the group runs the jobs that ask for no other.
func (g *Group) IsDefault() bool { return g.Name == defaultGroup }

func (in *Instance) predictJobs(c *cluster.Cluster) {
	namespace := in.Namespace
	if sources := in.setting(c, namespaceSetting); len(sources) > 0 {
		moved, _ := sources[len(sources)-1].value.(string)
		namespace = cmp.Or(moved, namespace)
	}

	var groups []declared
	sources := in.setting(c, OverrideSetting)
	for _, s := range sources {
		in.parse(c, s)
	}
	// An empty setting writes nothing, and leaves the group to the API.
	if n := len(sources); n > 0 && !sources[n-1].empty() {
		groups = append(groups, declared{name: defaultGroup, override: sources[n-1]})
	}
	for _, group := range declaredGroups(c) {
		if group.override != nil {
			in.parse(c, group.override)
		}
		if group.override != nil || group.name != defaultGroup {
			groups = append(groups, group)
		}
	}
	if !slices.ContainsFunc(groups, func(g declared) bool { return g.name == defaultGroup }) {
		groups = slices.Insert(groups, 0, declared{name: defaultGroup, at: in.At("spec", "extra_settings")})
	}
	for _, group := range groups {
		in.Groups = append(in.Groups, in.newGroup(group, namespace))
	}
}

func (s *source) empty() bool {
	override, _ := s.value.(map[string]any)
	return s.gap == nil && len(override) == 0
}

// parse turns an override's value into a mapping, as parse_yaml_or_json in
// awx/main/utils/common.py does, and records its fault.
func (in *Instance) parse(c *cluster.Cluster, s *source) {
	text, isText := s.value.(string)
	if isText && s.gap == nil {
		var parsed any
		if json.Unmarshal([]byte(text), &parsed) == nil || yaml.Unmarshal([]byte(text), &parsed) == nil {
			s.value = parsed
		}
	}
	_, isMapping := s.value.(map[string]any)
	switch {
	case s.gap != nil || isMapping || s.value == nil || s.value == "":
	case model.IsUnknown(text):
		s.unknown(c.Why(text))
	default:
		s.fail(Fault{
			Problem: "is no mapping in JSON or YAML, so AWX will ignore it and start job pods without it",
			Why:     "AWX takes an override that it cannot parse for an empty one",
			Help:    "write the override as a mapping",
		})
	}
	inVariableFile := s.at.Object.Kind == "" // judged, although nothing delivers it
	if s.fault != nil && (s.at.Object.Delivery != nil || inVariableFile) {
		if in.doubt != nil && s.at.Object == in.Object {
			s.fault.Doubts = append(s.fault.Doubts, model.Unless("the chart, which was not rendered, changes the value"))
		}
		in.Faults = append(in.Faults, *s.fault)
	}
}

func (in *Instance) newGroup(d declared, namespace string) *Group {
	pod := &cluster.Pod{Namespace: namespace, Name: JobName, Owner: in.Object, Template: d.at, Approximate: d.remote}
	pod.Doubt = in.doubt
	group := &Group{Name: d.name, Pod: pod}
	if s := d.override; s == nil {
		pod.Spec = defaultPodSpec()
	} else {
		group.Override = s.name
		pod.Template = s.at
		s.applyTo(pod)
	}
	pod.Set(cluster.Label("ansible-awx"), cluster.AddedBy("AWX", model.Varying))
	pod.Set(cluster.Label("ansible-awx-job-id"), cluster.AddedBy("AWX", model.Varying))
	return group
}

// defaultPodSpec is get_default_pod_spec of awx/main/utils/execution_environments.py.
func defaultPodSpec() *corev1.PodSpec {
	return &corev1.PodSpec{
		ServiceAccountName:           "default",
		AutomountServiceAccountToken: new(bool),
		Containers:                   []corev1.Container{{Name: "worker"}},
	}
}

// applyTo merges an override into the default pod. AWX merges maps by key,
// replaces lists whole, and keeps the default for a null. The default has no
// nested map, so decoding the override and filling its gaps does the same.
func (s *source) applyTo(pod *cluster.Pod) {
	if s.gap != nil {
		pod.Unknown = s.gap
		return
	}
	var override struct {
		Metadata struct {
			model.Meta
			Namespace string `json:"namespace"`
		} `json:"metadata"`
		Spec corev1.PodSpec `json:"spec"`
	}
	data, _ := json.Marshal(s.value) // Every parser above yields JSON's types.
	if model.DecodeJSON(data, &override) == nil {
		spec := &override.Spec
		defaults := defaultPodSpec()
		spec.ServiceAccountName = cmp.Or(spec.ServiceAccountName, defaults.ServiceAccountName)
		spec.AutomountServiceAccountToken = cmp.Or(spec.AutomountServiceAccountToken, defaults.AutomountServiceAccountToken)
		if spec.Containers == nil {
			spec.Containers = defaults.Containers
		}
		pod.Spec = spec
	}
	pod.Namespace = cmp.Or(override.Metadata.Namespace, pod.Namespace)
	if s.addressable {
		pod.AddAt = s.at.At("metadata")
	}
	for _, section := range model.Sections {
		for name, value := range override.Metadata.Section(section) {
			at := s.at
			if s.addressable {
				at = pod.AddAt.At(string(section), name)
			}
			pod.Set(cluster.Key{Section: section, Name: name}, cluster.Entry{Value: value, At: at, Writer: s.name})
		}
	}
}
