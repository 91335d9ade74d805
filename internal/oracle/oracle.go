//go:build oracle

// Package oracle starts a real Kubernetes control plane on loopback, so that
// tests can compare synclint's predictions with its answers. It needs etcd,
// kube-apiserver and kube-controller-manager on PATH: see make test-oracle.
package oracle

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// patience is how long Await waits. The control plane needs about five seconds
// on an idle machine.
const patience = 2 * time.Minute

// A Server is a running control plane. It has no nodes.
type Server struct {
	// Config and Client act as a cluster administrator, without rate limits.
	Config *rest.Config
	Client kubernetes.Interface

	dir      string
	programs []program
}

type program struct {
	name   string
	exited chan struct{}
}

// Start runs a control plane until the test ends. When it returns, the built-in
// roles are aggregated and new namespaces get their default ServiceAccount.
func Start(t testing.TB) *Server {
	t.Helper()
	s := StartWithoutControllers(t)
	s.run(t, "kube-controller-manager", "--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false",
		"--kube-api-qps=500", "--kube-api-burst=500",
		"--controllers=namespace,serviceaccount,clusterrole-aggregation,garbagecollector,deployment,replicaset,job")
	s.Await(t, "the built-in roles to be aggregated", s.aggregated)
	return s
}

// StartWithoutControllers runs only etcd and the API server, so that nothing
// acts on the objects that a test stores.
func StartWithoutControllers(t testing.TB) *Server {
	t.Helper()
	s := &Server{dir: t.TempDir()}
	ports := freePorts(t, 3)
	etcd := "http://127.0.0.1:" + ports[0]
	peer := "http://127.0.0.1:" + ports[1]
	s.Config = &rest.Config{
		Host:            "https://127.0.0.1:" + ports[2],
		BearerToken:     rand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAFile: filepath.Join(s.dir, "certs", "apiserver.crt")},
		QPS:             -1,
		Timeout:         30 * time.Second,
		WarningHandler:  rest.NoWarnings{},
	}
	s.writeCredentials(t)

	s.run(t, "etcd", "--data-dir=etcd", "--unsafe-no-fsync",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd, "--listen-peer-urls="+peer)
	s.run(t, "kube-apiserver", "--etcd-servers="+etcd, "--cert-dir=certs",
		"--bind-address=127.0.0.1", "--secure-port="+ports[2],
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--service-account-issuer=https://test.invalid",
		"--service-account-key-file=sa.key", "--service-account-signing-key-file=sa.key")
	s.Await(t, "the API server to be ready", s.connect)
	return s
}

// As returns a client that impersonates a user, such as
// "system:serviceaccount:shop:deployer".
func (s *Server) As(t testing.TB, user string) kubernetes.Interface {
	t.Helper()
	config := rest.CopyConfig(s.Config)
	config.Impersonate.UserName = user
	client, err := kubernetes.NewForConfig(config)
	require.NoError(t, err)
	return client
}

// CreateNamespace creates a namespace, and waits for the default ServiceAccount
// without which no pod is admitted.
func (s *Server) CreateNamespace(t testing.TB, name string, labels map[string]string) {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	_, err := s.Client.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{})
	require.NoError(t, err)
	s.Await(t, "the default ServiceAccount", func(ctx context.Context) error {
		_, err := s.Client.CoreV1().ServiceAccounts(name).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

// Await calls check until it returns nil. It fails the test if that takes too
// long, or if one of the programs exits.
func (s *Server) Await(t testing.TB, what string, check func(context.Context) error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(t.Context()); err != nil; err = check(t.Context()) {
		for _, p := range s.programs {
			select {
			case <-p.exited:
				log, _ := os.ReadFile(filepath.Join(s.dir, p.name+".log"))
				t.Fatalf("%s exited while waiting for %s:\n%s", p.name, what, log[max(0, len(log)-4096):])
			default:
			}
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// connect fails until the server has written its certificate and is ready.
func (s *Server) connect(ctx context.Context) error {
	client, err := kubernetes.NewForConfig(s.Config)
	if err != nil {
		return err
	}
	s.Client = client
	return client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
}

// aggregated fails until view has flowed through edit into admin.
func (s *Server) aggregated(ctx context.Context) error {
	size := 0
	for _, name := range []string{"view", "edit", "admin"} {
		own, err := s.Client.RbacV1().ClusterRoles().Get(ctx, "system:aggregate-to-"+name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		role, err := s.Client.RbacV1().ClusterRoles().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		size += len(own.Rules)
		if len(role.Rules) < size {
			return fmt.Errorf("%s has %d of %d rules", name, len(role.Rules), size)
		}
	}
	return nil
}

func (s *Server) run(t testing.TB, name string, args ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(s.dir, name+".log"))
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = s.dir
	cmd.Stdout = log
	cmd.Stderr = log
	require.NoError(t, cmd.Start(), "make test-oracle installs %s", name)

	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // It is killed when the test ends; Await reports an earlier exit.
		_ = log.Close()
		close(exited)
	}()
	s.programs = append(s.programs, program{name, exited})
	t.Cleanup(func() { <-exited })
}

const kubeconfig = `apiVersion: v1
kind: Config
current-context: oracle
contexts: [{name: oracle, context: {cluster: oracle, user: admin}}]
clusters: [{name: oracle, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: admin, user: {token: %q}}]
`

func (s *Server) writeCredentials(t testing.TB) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	require.NoError(t, err)
	for name, data := range map[string][]byte{
		"sa.key":     pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}),
		"tokens.csv": []byte(s.Config.BearerToken + ",admin,admin,system:masters\n"),
		"kubeconfig": fmt.Appendf(nil, kubeconfig, s.Config.Host, s.Config.CAFile, s.Config.BearerToken),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(s.dir, name), data, 0o600))
	}
}

// freePorts holds all its listeners open until it returns, so that the ports differ.
func freePorts(t testing.TB, n int) []string {
	t.Helper()
	ports := make([]string, n)
	for i := range ports {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		ports[i] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}
