package apiserver_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/cluster/apiserver"
	"github.com/synclint/synclint/internal/cluster/apiserver/custom"
	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/model"
)

// A fixture holds the valid objects, and what they are judged among.
type fixture struct {
	valid, surroundings []manifest
}

func newFixture(t testing.TB) fixture {
	return fixture{load(t, "valid.yaml"), load(t, "surroundings.yaml")}
}

// edited returns the first valid object of a kind after edits such as
// "spec.replicas=3; spec.paused", of which the second removes a field.
func (f fixture) edited(t *testing.T, kind, edits string) manifest {
	t.Helper()
	m := f.valid[slices.IndexFunc(f.valid, func(m manifest) bool { return m["kind"] == kind })]
	edits = strings.NewReplacer("POD", "spec.template.spec", "MAIN", "spec.template.spec.containers.0").Replace(edits)
	for edit := range strings.SplitSeq(edits, "; ") {
		path, text, sets := strings.Cut(edit, "=")
		var value any = removed{}
		if sets {
			value = parse(t, "value: "+text)[0]["value"]
		}
		if path != "" {
			m = m.with(strings.Split(path, "."), value)
		}
	}
	return m
}

func (f fixture) problems(m manifest, serverSide bool) []apiserver.Problem {
	c, o := predict(serverSide, append(slices.Clone(f.surroundings), m)...)
	return apiserver.Judge(c, nil, o).Problems
}

// summary words problems as "refused name" or "dropped name", by the last key of each.
func summary(problems []apiserver.Problem) string {
	var words []string
	for _, p := range problems {
		outcome := map[fault.Outcome]string{fault.Refused: "refused ", fault.Dropped: "dropped "}[p.Outcome]
		keys := slices.DeleteFunc(slices.Clone(p.Path), fault.IsIndex)
		words = append(words, outcome+keys[len(keys)-1])
	}
	return strings.Join(words, ", ")
}

func TestValidObjectsHaveNoProblem(t *testing.T) {
	f := newFixture(t)
	for _, m := range f.valid {
		assert.Empty(t, f.problems(m, false), m["kind"])
		assert.Empty(t, f.problems(m, true), m["kind"])
	}
}

func TestTheWayOfApplyingDecides(t *testing.T) {
	f := newFixture(t)
	for _, row := range []struct{ kind, edits, clientSide, serverSide string }{
		{"Deployment", "spec.Paused=true", "dropped Paused", "refused Paused"},
		{"Deployment", "spec.colour=null", "dropped colour", "refused colour"},
		{"Deployment", "MAIN.env=null", "", ""},
		{"Deployment", "MAIN.env.1={name: LEVEL}", "", "refused name"},
		{"Deployment", "POD.imagePullSecrets.1={name: registry}", "", "refused name"},
		{"Deployment", "MAIN.ports.1={containerPort: 8080, protocol: TCP}", "", "refused containerPort"},
		{"Deployment", "status.colour=red", "", "refused colour"},
		{"Deployment", "status.replicas=-1", "", ""},
		{"Database", "spec.hosts=null", "", "refused hosts"},
		{"Database", "spec.note=null; spec.mode=null; spec.anything=null", "", ""},
		{"Database", "spec.colour=red", "dropped colour", "refused colour"},
		{"Database", "spec.marker.colour=red", "dropped colour", "dropped colour"},
		{"Database", "status.phase=Lost", "", ""},
		{"HelmRelease", "spec.valeus={}; spec.values", "dropped valeus", "refused valeus"},
	} {
		m := f.edited(t, row.kind, row.edits)
		assert.Equal(t, row.clientSide, summary(f.problems(m, false)), "%s %s, client-side", row.kind, row.edits)
		assert.Equal(t, row.serverSide, summary(f.problems(m, true)), "%s %s, server-side", row.kind, row.edits)
	}
}

func TestValuesAndTheirLookAlikes(t *testing.T) {
	f := newFixture(t)
	long := strings.Repeat("a", 52)
	for _, row := range []struct{ kind, refused, field, accepted string }{
		{"ConfigMap", "metadata.name=A", "name", "metadata.name=a.b"},
		{"Service", "metadata.name=a.b", "name", "metadata.name=a-b"},
		{"StatefulSet", "metadata.name=a.b", "name", "spec.serviceName"},
		{"CronJob", "metadata.name=a" + long, "name", "metadata.name=" + long},
		{"Job", "metadata.name=" + long + long, "name", "metadata.name=a" + long},
		{"ClusterRole", "metadata.name=a/b", "name", "metadata.name=A:b"},
		{"Deployment", "apiVersion=apps/v2", "apiVersion", ""},
		{"Deployment", "apiVersion=extensions/v1beta1", "apiVersion", ""},
		{"Deployment", "POD.containers", "containers", "POD.initContainers"},
		{"Deployment", "MAIN.image", "image", `MAIN.imagePullPolicy=""`},
		{"Deployment", "spec.selector", "selector", "spec.replicas"},
		{"Deployment", "POD.initContainers.0.name=web", "name", ""},
		{"Deployment", "MAIN.volumeMounts.1.mountPath=/etc/web", "mountPath", "MAIN.volumeMounts.1.name=settings"},
		{"StatefulSet", "MAIN.volumeMounts.0.name=other", "name", "MAIN.volumeMounts.0.name=data"},
		{"Deployment", "POD.volumes.0.hostPath={path: /}", "emptyDir", "POD.volumes.0.emptyDir"},
		{"Deployment", "MAIN.env.1.value=text", "valueFrom", `MAIN.env.1.value=""`},
		{"Deployment", "MAIN.env.0.value=1", "value", "MAIN.env.0.value=null"},
		{"Deployment", "MAIN.resources.requests.cpu=2", "cpu", "MAIN.resources.requests.cpu=0.5"},
		{"Deployment", `MAIN.resources.limits.memory=""`, "memory", "MAIN.resources.limits.memory=1G"},
		{"Deployment", "MAIN.resources.limits.gpu=1", "gpu", "MAIN.resources.limits.hugepages-2Mi=2Mi"},
		{"Deployment", "MAIN.ports.0.name=resolver-for-tcp", "name", ""},
		{"Deployment", "MAIN.readinessProbe.exec={command: [ls]}", "httpGet", ""},
		{"Deployment", "POD.volumes.1.configMap.defaultMode=644", "defaultMode", "POD.volumes.1.configMap.defaultMode=511"},
		{"Deployment", "POD.restartPolicy=Never", "restartPolicy", "POD.restartPolicy=Always"},
		{"Deployment", "spec.strategy.type=Recreate", "rollingUpdate", "spec.strategy={type: Recreate}"},
		{"Job", "POD.restartPolicy", "restartPolicy", ""},
		{"CronJob", `spec.schedule="0 0 3 * * 1"`, "schedule", `spec.schedule="@daily"`},
		{"CronJob", `spec.schedule="0 3 * * 7"`, "schedule", `spec.schedule="0 3 ? JAN SUN"`},
		{"CronJob", "spec.timeZone=Europe/Londn", "timeZone", "spec.timeZone=Europe/London"},
		{"Service", "spec.ports.0.port=70000", "port", "spec.ports.0.name=resolver-for-tcp"},
		{"Service", `spec.ports.0.targetPort="80"`, "targetPort", "spec.ports.0.targetPort=80"},
		{"Service", "spec.ports.0.name", "name", "spec.ports.0.name; spec.ports.1"},
		{"Service", "spec={}", "ports", "spec={clusterIP: None}"},
		{"Service", "spec={ports: [{port: 80, nodePort: 30080}]}", "nodePort", "spec.ports.0.nodePort=30080"},
		{"Ingress", "spec.rules.0.http.paths.0.pathType", "pathType", "spec.rules.0.host='*.example.com'"},
		{"Ingress", "spec.rules.0.http.paths.0.backend.service.port.name=http", "number", ""},
		{"PersistentVolumeClaim", "spec.resources", "storage", "spec.storageClassName"},
		{"PersistentVolumeClaim", "spec.accessModes.0=ReadWrite", "accessModes", ""},
		{"Role", "rules.0.apiGroups", "apiGroups", "rules"},
		{"ClusterRoleBinding", "subjects.0.namespace", "namespace", "roleRef.apiGroup=null"},
		{"PodDisruptionBudget", "spec.maxUnavailable=1", "maxUnavailable", "spec.maxUnavailable=null"},
		{"HorizontalPodAutoscaler", "spec.maxReplicas=1", "maxReplicas", "spec.maxReplicas=2"},
		{"ConfigMap", "data.a/b=text", "a/b", "data.a_b=text"},
		{"ConfigMap", "data.level=" + strings.Repeat("a", 1<<20), "data", ""},
		{"Secret", "data={}", "tls.crt", `data={tls.crt: ""}`},
		{"Secret", "data.extra=not base64", "extra", ""},
		{"Database", "spec.replicas", "replicas", "spec.mode"},
		{"Database", "spec.region=North", "region", "spec.settings.colour=red"},
		{"Database", "spec.users.1.name=web", "users", ""},
		{"Database", "spec.replicas=6", "spec", "spec.replicas=5"},
		{"Database", "spec.backup.volume=disk", "backup", "spec.backup={volume: disk}"},
		{"Database", "apiVersion=example.com/v2", "apiVersion", ""},
		{"Kustomization", "spec.interval=soon", "interval", "spec.interval=1h30m"},
	} {
		label := row.kind + " " + row.refused[:min(len(row.refused), 80)]
		assert.Equal(t, "refused "+row.field, summary(f.problems(f.edited(t, row.kind, row.refused), true)), label)
		assert.Empty(t, f.problems(f.edited(t, row.kind, row.accepted), true), "%s %s", row.kind, row.accepted)
	}
}

func TestSuggestions(t *testing.T) {
	f := newFixture(t)
	for _, row := range []struct{ kind, edits, meant string }{
		{"Deployment", "spec.replica=2; spec.replicas", "replicas"},
		{"Deployment", "spec.replica=2", ""},
		{"Deployment", "MAIN.imagePullPolicy=always", "Always"},
		{"Deployment", "MAIN.resources.limits.memory=400MiB", "400Mi"},
		{"Deployment", "MAIN.resources.limits.memory=400MB", ""},
		{"Deployment", `spec.replicas="2"`, "2"},
		{"Deployment", "apiVersion=v1", "apps/v1"},
		{"ConfigMap", "kind=Configmap", "ConfigMap"},
		{"Database", "kind=Databse", "Database"},
		{"Kustomization", "spec.intervall=1m; spec.interval", "interval"},
	} {
		problems := f.problems(f.edited(t, row.kind, row.edits), true)
		require.Len(t, problems, 1, row.edits)
		meant := ""
		if problems[0].Meant != nil {
			meant = problems[0].Meant.Text
		}
		assert.Equal(t, row.meant, meant, row.edits)
	}
}

// Any part of a valid object may be unknown, and then nothing is proven.
func TestUnknownValuesProveNothing(t *testing.T) {
	f := newFixture(t)
	unknown := new(model.Placeholders).New("${VALUE}", "it is not in Git", "")
	for _, m := range f.valid {
		for _, n := range m.nodes() {
			for _, text := range []string{unknown, "ENC[AES256_GCM,data:a,iv:a,tag:a,type:str]"} {
				assert.Empty(t, summary(f.problems(m.with(n.path, text), true)), "%s with %s at %s", m["kind"], text, n.path)
			}
		}
	}
}

func TestNoMutationBreaksTheChecks(t *testing.T) {
	f := newFixture(t)
	random := rand.New(rand.NewPCG(1, 2))
	refused := 0
	const count = 500
	for range count {
		before := pick(random, f.valid...)
		after, _ := mutate(random, before)
		after, mistake := mutate(random, after.with(model.Path{"extra"}, "text"))
		require.NotPanics(t, func() {
			refused += min(len(f.problems(after, true)), 1)
			f.changes(before, after)
			f.changes(after, before)
		}, "%s: %s", after.json(), mistake)
	}
	assert.Greater(t, refused, count/2)
}

func (f fixture) changes(before, after manifest) []apiserver.RefusedChange {
	base, old := predict(true, append(slices.Clone(f.surroundings), before)...)
	head, now := predict(true, append(slices.Clone(f.surroundings), after)...)
	return apiserver.JudgeUpdate(base, head, change.Update{Before: old, After: now})
}

func TestUpdates(t *testing.T) {
	f := newFixture(t)
	const size = "spec.resources.requests.storage"
	for _, row := range []struct{ kind, before, after, field string }{
		{"Deployment", "", "spec.selector.matchLabels.tier=front", "spec.selector"},
		{"Deployment", "spec.strategy", "spec.strategy={type: Recreate}", "spec.strategy.type"},
		{"Deployment", "", "spec.strategy={type: Recreate}", ""},
		{"Deployment", "spec.selector.matchLabels.app=typo", "", ""},
		{"StatefulSet", "", "spec.serviceName=other", "spec.serviceName"},
		{"StatefulSet", "spec.podManagementPolicy", "spec.podManagementPolicy=OrderedReady", ""},
		{"StatefulSet", "", "spec.volumeClaimTemplates.0.metadata.labels.app=other", "spec.volumeClaimTemplates"},
		{"StatefulSet", "", "spec.volumeClaimTemplates.0." + size + "=1024Mi", ""},
		{"Job", "", "spec.template.metadata.labels.app=other", "spec.template"},
		{"Job", "", "MAIN.imagePullPolicy=IfNotPresent; POD.dnsPolicy=ClusterFirst", ""},
		{"Job", "", "POD.nodeSelector={zone: north}", "spec.template"},
		{"Job", "spec.suspend=true", "POD.nodeSelector={zone: north}", ""},
		{"Job", "", "spec.completions=3", "spec.completions"},
		{"Job", "spec.completionMode=Indexed", "spec.completionMode=Indexed; spec.completions=3; spec.parallelism=3", ""},
		{"CronJob", "", "spec.jobTemplate.MAIN.image=other", ""},
		{"Service", "spec={ports: [{port: 80}]}", "spec={clusterIP: None}", "spec.clusterIP"},
		{"Service", "spec={clusterIP: None}", "spec={ports: [{port: 80}]}", ""},
		{"Service", "", "spec.loadBalancerClass=example.com/other", "spec.loadBalancerClass"},
		{"PersistentVolumeClaim", "", "spec.accessModes.0=ReadWriteMany", "spec.accessModes"},
		{"PersistentVolumeClaim", "", "spec.volumeName=disk; " + size + "=2Gi", ""},
		{"PersistentVolumeClaim", "spec.storageClassName=fixed", "spec.storageClassName=fixed; " + size + "=2Gi", size},
		{"PersistentVolumeClaim", "", size + "=500Mi", size},
		{"PersistentVolume", "", "spec.csi.volumeHandle=other", "spec.csi"},
		{"PersistentVolume", "spec.nodeAffinity", "", ""},
		{"StorageClass", "", "parameters.tier=slow", "parameters"},
		{"StorageClass", "reclaimPolicy", "reclaimPolicy=Delete", ""},
		{"ConfigMap", "", "data.level=debug", "data"},
		{"ConfigMap", "immutable", "data.level=debug", ""},
		{"Secret", "", "type=Opaque", "type"},
		{"Secret", "", "stringData.extra; data.extra=dGV4dA==", ""},
		{"RoleBinding", "", "roleRef.name=writer", "roleRef"},
		{"RoleBinding", "", "roleRef.apiGroup", ""},
		{"PriorityClass", "", "value=1", "value"},
		{"IngressClass", "", "spec.controller=example.com/other", "spec.controller"},
		{"RuntimeClass", "", "handler=kata", "handler"},
		{"CSIDriver", "", "spec.attachRequired", "spec.attachRequired"},
		{"ResourceQuota", "", "spec.scopes", "spec.scopes"},
		{"CustomResourceDefinition", "", "spec.scope=Cluster", "spec.scope"},
		{"CustomResourceDefinition", "", "spec.versions.0.name=v2", "spec.versions"},
		{"Database", "", "spec.version=15", "spec.version"},
		{"Database", "", "spec.version=17", ""},
		{"Database", "spec.storage", "", ""},
		{"Database", "", "spec.storage.encrypted=false", ""},
	} {
		var fields []string
		for _, refused := range f.changes(f.edited(t, row.kind, row.before), f.edited(t, row.kind, row.after)) {
			assert.False(t, refused.Undecided(), row)
			fields = append(fields, refused.Field.String())
		}
		assert.Equal(t, row.field, strings.Join(fields, ", "), "%s from %q to %q", row.kind, row.before, row.after)
	}
}

func TestEveryKindInTheTableHasASchema(t *testing.T) {
	require.NotEmpty(t, custom.KnownKinds())
	for _, k := range custom.KnownKinds() {
		require.NotNil(t, k.Schema(), k.Kind)
		o := manifest{"apiVersion": k.Group + "/" + k.Version, "kind": k.Kind, "spec": map[string]any{"colour": "red"}}.object()
		isColour := func(f fault.Fault) bool { return f.Kind == fault.UnknownField && f.Path.String() == "spec.colour" }
		assert.True(t, slices.ContainsFunc(k.Schema().Check(o), isColour), "%s %s", k.Kind, k.Version)
	}
}

func TestOversizedRecord(t *testing.T) {
	noise := make([]byte, 450_000)
	release := &model.Delivery{Release: &model.Release{}}
	for i, want := range []bool{false, true} {
		_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(noise)
		m := manifest{"apiVersion": "v1", "kind": "ConfigMap", "binaryData": map[string]any{"noise": noise}}
		text := manifest{"apiVersion": "v1", "kind": "ConfigMap", "data": map[string]any{"text": strings.Repeat("text", 200_000)}}
		release.Objects = append(release.Objects, m.object(), text.object())
		_, oversized := apiserver.OversizedRecord(release)
		assert.Equal(t, want, oversized)
	}
}
