package awx

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// predict returns the one instance among some documents. Those without a kind
// are variable files.
func predict(t *testing.T, docs ...string) *Instance {
	t.Helper()
	d := &model.Delivery{Kind: model.Root}
	r := &model.Rendering{Clusters: []*model.Cluster{{Deliveries: []*model.Delivery{d}}}, Placeholders: &model.Placeholders{}}
	for _, doc := range docs {
		data, err := yaml.YAMLToJSON([]byte(doc))
		require.NoError(t, err)
		o, err := model.ParseObject(data)
		require.NoError(t, err)
		if o.Kind == "" {
			r.Variables = append(r.Variables, o)
		} else {
			o.Namespace, o.Delivery = "ops", d
			d.Objects = append(d.Objects, o)
		}
	}
	found := Instances(cluster.Index(r, model.Policy{})[0])
	require.Len(t, found, 1)
	return found[0]
}

func resource(spec string) string {
	return "{apiVersion: awx.ansible.com/v1beta1, kind: AWX, metadata: {name: tower, labels: {a: b, c: d}}, spec: " + spec + "}"
}

func withSetting(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	require.NoError(t, err)
	return resource(fmt.Sprintf("{extra_settings: [{setting: %s, value: %s}]}", OverrideSetting, data))
}

func verdict(pod *cluster.Pod, key cluster.Key) model.Verdict {
	_, v := pod.Get(key)
	return v
}

func TestSettingForms(t *testing.T) {
	const (
		labelled = `{"metadata": {"labels": {"team": "a"}}}`
		none     = ""
	)
	for name, test := range map[string]struct {
		value any
		label model.Verdict
		fault string
	}{
		"quoted JSON":         {"'" + labelled + "'", model.Holds, none},
		"mapping":             {json.RawMessage(labelled), model.Holds, none},
		"bare JSON":           {labelled, model.Holds, none},
		"bare JSON with true": {`{"metadata": {"labels": {"team": "a"}}, "spec": {"hostPID": true}}`, model.Holds, "doubted"},
		"string of YAML":      {`"metadata:\n  labels:\n    team: a"`, model.Holds, none},
		"indented lines":      {"'''\n    metadata:\n\n      labels: {team: a}\n    '''\n", model.Holds, none},
		"unindented lines":    {"'''\nmetadata:\n  labels: {team: a}\n'''\n", model.Holds, "doubted"},
		"bare YAML":           {"metadata:\n  labels: {team: a}\n", model.Unknown, "certain"},
		"prose":               {"'label it team'", model.Unknown, "certain"},
		"broken JSON":         {`'{"metadata": {'`, model.Unknown, "certain"},
		"empty":               {"''", model.Fails, none},
		"expression":          {"json.dumps(POD)", model.Unknown, "unchecked"},
		"unknown":             {model.Varying + ": x", model.Unknown, none},
		"encrypted":           {"ENC[AES256_GCM,data:a==,type:str]", model.Unknown, none},
	} {
		t.Run(name, func(t *testing.T) {
			in := predict(t, withSetting(t, test.value))
			require.Len(t, in.Groups, 1)
			assert.Equal(t, test.label, verdict(in.Groups[0].Pod, cluster.Label("team")))
			if test.fault == none {
				assert.Empty(t, in.Faults)
			} else if assert.Len(t, in.Faults, 1) {
				assert.Equal(t, test.fault, certainty(in.Faults[0]))
			}
		})
	}
}

func TestOverrideMergesIntoTheDefaultPod(t *testing.T) {
	pod := predict(t, withSetting(t, `'{"metadata": {"namespace": "jobs", "labels": {"ansible-awx": "mine"}}, "spec": {"serviceAccountName": null, "hostPID": true}}'`)).Groups[0].Pod
	assert.Equal(t, "jobs", pod.Namespace)
	assert.False(t, pod.Labels["ansible-awx"].Known(), "AWX has the last word")
	want := defaultPodSpec()
	want.HostPID = true
	assert.Equal(t, want, pod.Spec)

	pod = predict(t, withSetting(t, `{"spec": {"containers": [{"name": "mine"}]}}`)).Groups[0].Pod
	require.Len(t, pod.Spec.Containers, 1)
	assert.Equal(t, "mine", pod.Spec.Containers[0].Name)
}

func TestServicePods(t *testing.T) {
	in := predict(t, resource(`{additional_labels: [a, x], annotations: "all: y", task_annotations: "task: y", postgres_annotations: "db: y"}`))
	for key, want := range map[cluster.Key][]*cluster.Pod{
		cluster.Label("a"):         {in.Web, in.Task, in.Postgres},
		cluster.Label("c"):         nil,
		cluster.Label("x"):         nil,
		cluster.Annotation("all"):  {in.Web},
		cluster.Annotation("task"): {in.Task},
		cluster.Annotation("db"):   {in.Postgres},
	} {
		var got []*cluster.Pod
		for _, pod := range []*cluster.Pod{in.Web, in.Task, in.Postgres, in.Groups[0].Pod} {
			if pod.Has(key) {
				got = append(got, pod)
			}
		}
		assert.Equal(t, want, got, key)
	}
}

func TestExternalDatabaseHasNoPod(t *testing.T) {
	awx := resource("{postgres_configuration_secret: db}")
	assert.Nil(t, predict(t, awx, "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {type: unmanaged}}").Postgres)
	assert.True(t, predict(t, awx).Postgres.Approximate, "without the Secret it may not exist")
}

func TestDeclaredGroups(t *testing.T) {
	in := predict(t, resource("{}"), `
controller_instance_groups:
  - {name: gpu, is_container_group: true, pod_spec_override: {metadata: {labels: {team: a}}}}
  - {name: plain, is_container_group: yes}
  - {name: templated, is_container_group: true, pod_spec_override: "{{ lookup('file', 'pod.yaml') }}"}
  - {name: machines, is_container_group: false}
  - {name: old, is_container_group: true, state: absent}
`,
		`{apiVersion: tower.ansible.com/v1alpha1, kind: AnsibleInstanceGroup, metadata: {name: read}, spec: {pod_spec_override: "metadata: {labels: {team: a}}"}}`,
		`{apiVersion: tower.ansible.com/v1alpha1, kind: AnsibleInstanceGroup, metadata: {name: unread}, spec: {policy_spec_override: "metadata: {labels: {team: a}}"}}`)
	got := map[string]model.Verdict{}
	for _, group := range in.Groups {
		got[group.Name] = verdict(group.Pod, cluster.Label("team"))
	}
	assert.Equal(t, map[string]model.Verdict{
		"default": model.Fails, "gpu": model.Holds, "plain": model.Fails,
		"templated": model.Unknown, "read": model.Holds, "unread": model.Unknown,
	}, got)
}

func TestSettingsFiles(t *testing.T) {
	awx := resource("{extra_settings_files: {secrets: [{name: files, key: jobs.py}]}}")
	for module, want := range map[string]model.Verdict{
		OverrideSetting + ` = {"metadata": {"labels": {"team": "a"}}}`: model.Holds,
		"MAX_PAGE_SIZE = 500":               model.Fails,
		"ENC[AES256_GCM,data:a==,type:str]": model.Unknown,
	} {
		in := predict(t, awx, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: files}, stringData: {jobs.py: %q}}", module))
		assert.Equal(t, want, verdict(in.Groups[0].Pod, cluster.Label("team")), module)
	}
	assert.Equal(t, model.Unknown, verdict(predict(t, awx).Groups[0].Pod, cluster.Label("team")), "no Secret")
}

func certainty(f Fault) string {
	switch {
	case f.Unchecked:
		return "unchecked"
	case len(f.Doubts) > 0:
		return "doubted"
	}
	return "certain"
}
