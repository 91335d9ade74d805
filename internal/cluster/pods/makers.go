package pods

import "github.com/synclint/synclint/internal/model"

// A maker is a kind of object that causes pods.
type maker struct {
	// template is the dotted path of its pod template, or else metadata is that
	// of the pods' labels and annotations. Where one object makes several kinds
	// of pod, "*" stands for each item of a list, or each of components.
	template, metadata string
	components         []string
	// exact is true if the template is all that the pods get, besides adds.
	exact bool
	// adds are the labels that its controller gives each pod.
	adds []string
}

const (
	jobName      = "job-name"
	batchJobName = "batch.kubernetes.io/job-name"
	revisionHash = "controller-revision-hash"
)

var (
	jobLabels = []string{jobName, batchJobName, "controller-uid", "batch.kubernetes.io/controller-uid"}

	rolloutKind = kind("argoproj.io", "Rollout")
	jobKind     = kind("batch", "Job")
	cronJobKind = kind("batch", "CronJob")
)

func kind(group, name string) model.GroupKind { return model.GroupKind{Group: group, Kind: name} }

// makers lists every kind that is known to make pods. The paths of custom kinds
// follow their schemas in datreeio/CRDs-catalog 7b1e26e.
var makers = map[model.GroupKind]maker{
	kind("", "Pod"):                   {exact: true},
	kind("", "ReplicationController"): {template: "spec.template", exact: true},
	kind("apps", "ReplicaSet"):        {template: "spec.template", exact: true},
	kind("apps", "Deployment"):        {template: "spec.template", exact: true, adds: []string{"pod-template-hash"}},
	kind("apps", "DaemonSet"):         {template: "spec.template", exact: true, adds: []string{revisionHash, "pod-template-generation"}},
	kind("apps", "StatefulSet"): {
		template: "spec.template", exact: true,
		adds: []string{revisionHash, "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"},
	},
	jobKind:     {template: "spec.template", exact: true, adds: jobLabels},
	cronJobKind: {template: "spec.jobTemplate.spec.template", exact: true, adds: jobLabels},

	rolloutKind: {template: "spec.template", exact: true, adds: []string{"rollouts-pod-template-hash"}},
	kind("apps.openshift.io", "DeploymentConfig"): {template: "spec.template", exact: true, adds: []string{"deployment", "deploymentconfig"}},

	kind("serving.knative.dev", "Service"):             {template: "spec.template"},
	kind("actions.github.com", "AutoscalingRunnerSet"): {template: "spec.template"},
	kind("actions.summerwind.dev", "RunnerDeployment"): {metadata: "spec.template.metadata"},
	kind("postgresql.cnpg.io", "Pooler"):               {template: "spec.template"},
	kind("postgresql.cnpg.io", "Cluster"):              {metadata: "spec.inheritedMetadata"},
	kind("monitoring.coreos.com", "Prometheus"):        {metadata: "spec.podMetadata"},
	kind("monitoring.coreos.com", "Alertmanager"):      {metadata: "spec.podMetadata"},
	kind("monitoring.coreos.com", "ThanosRuler"):       {metadata: "spec.podMetadata"},
	kind("argoproj.io", "WorkflowTemplate"):            {metadata: "spec.podMetadata"},
	kind("argoproj.io", "CronWorkflow"):                {metadata: "spec.workflowSpec.podMetadata"},
	kind("kafka.strimzi.io", "Kafka"): {
		metadata:   "spec.*.template.pod.metadata",
		components: []string{"kafka", "zookeeper", "entityOperator", "cruiseControl", "kafkaExporter"},
	},
	kind("kafka.strimzi.io", "KafkaNodePool"):             {metadata: "spec.template.pod.metadata"},
	kind("kafka.strimzi.io", "KafkaConnect"):              {metadata: "spec.template.pod.metadata"},
	kind("keda.sh", "ScaledJob"):                          {template: "spec.jobTargetRef.template", adds: jobLabels},
	kind("elasticsearch.k8s.elastic.co", "Elasticsearch"): {template: "spec.nodeSets.*.podTemplate"},
	kind("kibana.k8s.elastic.co", "Kibana"):               {template: "spec.podTemplate"},
	kind("rabbitmq.com", "RabbitmqCluster"):               {template: "spec.override.statefulSet.spec.template"},
}
