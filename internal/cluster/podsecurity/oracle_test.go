//go:build oracle

package podsecurity_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/synclint/synclint/internal/cluster/clustertest"
	"github.com/synclint/synclint/internal/cluster/podsecurity"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/oracle"
)

func TestDecisionsEqualTheAPIServers(t *testing.T) {
	const count = 600
	server, random := oracle.Start(t), rand.New(rand.NewPCG(1, 34))
	var documents, namespaces []string
	add := func(object any) {
		data, err := json.Marshal(object)
		require.NoError(t, err)
		documents = append(documents, string(data))
	}
	for _, level := range []string{"baseline", "restricted"} {
		for _, version := range []string{"latest", "v1.0", "v1.18", "v1.22", "v1.25", "v1.31", "v1.33", "v1.99"} {
			name := level + "-" + strings.ReplaceAll(version, ".", "-")
			labels := map[string]string{podsecurity.Enforce.Name: level, podsecurity.EnforceVersion.Name: version}
			server.CreateNamespace(t, name, labels)
			add(corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})
			namespaces = append(namespaces, name)
		}
	}
	sent := make([]*corev1.Pod, count)
	for i := range sent {
		sent[i] = randomPod(random, fmt.Sprint("pod-", i), namespaces[random.IntN(len(namespaces))])
		add(sent[i])
	}
	version, err := server.Client.Discovery().ServerVersion()
	require.NoError(t, err)
	c := clustertest.Predict(t, model.Policy{}, documents...)
	c.Kubernetes, _ = model.ParseVersion(version.Major + "." + strings.TrimSuffix(version.Minor, "+"))

	answers := map[model.Verdict]int{}
	for i, pod := range sent {
		_, err := server.Client.CoreV1().Pods(pod.Namespace).Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if apierrors.IsInvalid(err) {
			continue // Validation comes first, and Pod Security is not asked.
		}
		require.True(t, err == nil || strings.Contains(err.Error(), "violates PodSecurity"), "%v", err)
		d := podsecurity.Decide(c, c.Pods[i])
		answers[d.Verdict]++
		if assert.Equal(t, model.VerdictOf(err == nil), d.Verdict, "%s\nserver: %v\nours: %v", c.Pods[i].Owner.JSON, err, d.Violations) && err != nil {
			for _, violation := range d.Violations {
				reason, _, _ := strings.Cut(violation, " (")
				assert.Contains(t, err.Error(), reason)
			}
		}
	}
	t.Logf("%d admitted, %d refused", answers[model.Holds], answers[model.Fails])
	assert.GreaterOrEqual(t, answers[model.Holds], count/4)
	assert.GreaterOrEqual(t, answers[model.Fails], count/4)
}

// randomPod returns a pod that meets the restricted level, with up to three changes.
func randomPod(random *rand.Rand, name, namespace string) *corev1.Pod {
	container := func(name string) []corev1.Container {
		return []corev1.Container{{Name: name, Image: "example.com/app:1", SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		}}}
	}
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace, Annotations: map[string]string{}},
		Spec: corev1.PodSpec{
			SecurityContext: &corev1.PodSecurityContext{RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: "RuntimeDefault"}},
			InitContainers:  container("init"), Containers: container("main"),
		},
	}
	for range random.IntN(4) {
		target := &pod.Spec.Containers[0]
		if random.IntN(3) == 0 {
			target = &pod.Spec.InitContainers[0]
		}
		all := changes(pod, target)
		all[random.IntN(len(all))]()
	}
	return pod
}

func changes(pod *corev1.Pod, c *corev1.Container) []func() {
	spec, context := &pod.Spec, c.SecurityContext
	volume := func(source corev1.VolumeSource) func() {
		return func() {
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: fmt.Sprint("v", len(spec.Volumes)), VolumeSource: source})
		}
	}
	capability := func(name corev1.Capability) func() {
		return func() { context.Capabilities.Add = append(context.Capabilities.Add, name) }
	}
	sysctl := func(name string) func() {
		return func() { spec.SecurityContext.Sysctls = []corev1.Sysctl{{Name: name, Value: "1"}} }
	}
	return []func(){
		func() { spec.HostNetwork = true },
		func() { spec.HostPID = true },
		func() { spec.HostUsers = new(false) },
		func() { spec.SecurityContext.RunAsNonRoot = nil },
		func() { spec.SecurityContext.RunAsUser = new(int64(0)) },
		func() { spec.SecurityContext.SeccompProfile = nil },
		func() { context.SeccompProfile = &corev1.SeccompProfile{Type: "Unconfined"} },
		func() { context.RunAsNonRoot = new(false) },
		func() { context.RunAsUser = new(int64(1000)) },
		func() { context.AllowPrivilegeEscalation = nil },
		func() { context.Privileged, context.AllowPrivilegeEscalation = new(true), nil },
		func() { context.Capabilities.Drop = nil },
		func() { context.Capabilities.Drop = []corev1.Capability{"all"} },
		func() { context.SELinuxOptions = &corev1.SELinuxOptions{Type: "spc_t"} },
		func() { context.SELinuxOptions = &corev1.SELinuxOptions{Type: "container_engine_t"} },
		func() { context.ProcMount, spec.HostUsers = new(corev1.UnmaskedProcMount), new(false) },
		func() { context.AppArmorProfile = &corev1.AppArmorProfile{Type: "Unconfined"} },
		func() { c.Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}} },
		func() { c.Ports = []corev1.ContainerPort{{ContainerPort: 80}} },
		func() {
			probe := corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Host: "example.com", Port: intstr.FromInt(80)}}
			spec.Containers[0].LivenessProbe = &corev1.Probe{ProbeHandler: probe}
		},
		func() { pod.Annotations["container.apparmor.security.beta.kubernetes.io/"+c.Name] = "unconfined" },
		capability("NET_BIND_SERVICE"), capability("CHOWN"), capability("NET_ADMIN"),
		sysctl("net.ipv4.tcp_keepalive_time"), sysctl("kernel.msgmax"),
		volume(corev1.VolumeSource{}),
		volume(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}}),
		volume(corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{Server: "example.com", Path: "/"}}),
	}
}
