package pods_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/clustertest"
	"github.com/synclint/synclint/internal/model"
)

func TestMakers(t *testing.T) {
	const (
		labels   = "{labels: {team: a}}"
		template = "{metadata: " + labels + ", spec: {}}"
	)
	for _, tc := range []struct {
		apiVersion, kind, spec string
		want                   []string // name, team, and where a key is added
	}{
		{"apps/v1", "DaemonSet", "{template: " + template + "}", []string{"x a spec.template.metadata"}},
		{"apps/v1", "Deployment", "{replicas: 2}", nil},
		{"batch/v1", "CronJob", "{jobTemplate: {metadata: {labels: {team: b}}, spec: {template: " + template + "}}}", []string{"x a spec.jobTemplate.spec.template.metadata"}},
		{"v1", "Pod", "{}", []string{"x own metadata"}},
		{"argoproj.io/v1alpha1", "Rollout", "{workloadRef: {kind: Deployment, name: z}}", []string{"x  "}},
		{"serving.knative.dev/v1", "Service", "{template: " + template + "}", []string{"x a spec.template.metadata"}},
		{"monitoring.coreos.com/v1", "Prometheus", "{}", []string{"x  spec.podMetadata"}},
		{"postgresql.cnpg.io/v1", "Cluster", "{inheritedMetadata: " + labels + "}", []string{"x a spec.inheritedMetadata"}},
		{
			"kafka.strimzi.io/v1", "Kafka", "{kafka: {template: {pod: {metadata: " + labels + "}}}, entityOperator: {}}",
			[]string{"x-kafka a spec.kafka.template.pod.metadata", "x-entityoperator  spec.entityOperator.template.pod.metadata"},
		},
		{
			"elasticsearch.k8s.elastic.co/v1", "Elasticsearch", "{nodeSets: [{name: hot}, {name: cold, podTemplate: " + template + "}]}",
			[]string{"x-hot  spec.nodeSets.0.podTemplate.metadata", "x-cold a spec.nodeSets.1.podTemplate.metadata"},
		},
		{"example.com/v1", "Widget", "{template: " + template + "}", nil},
	} {
		document := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: x, namespace: shop, labels: {team: own}}, spec: %s}", tc.apiVersion, tc.kind, tc.spec)
		var got []string
		for _, p := range clustertest.Predict(t, model.Policy{}, document).Pods {
			got = append(got, fmt.Sprintf("%s %s %s", p.Name, p.Labels["team"].Text, p.AddAt.Path))
		}
		assert.Equal(t, tc.want, got, tc.kind)
	}
}

func TestRolloutBorrowsATemplate(t *testing.T) {
	c := clustertest.Predict(t, model.Policy{},
		"{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: x, namespace: shop}, spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}",
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {replicas: 0, template: {metadata: {labels: {team: a}}, spec: {}}}}",
	)
	rollout, deployment := c.Pods[0], c.Pods[1]
	assert.Equal(t, "pods of Rollout shop/x", rollout.String())
	assert.Equal(t, deployment.Owner, rollout.AddAt.Object)
	assert.True(t, rollout.Has(cluster.Label("team")) && rollout.Has(cluster.Label("rollouts-pod-template-hash")))
}
