//go:build oracle

package rbac

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/oracle"
)

var update = flag.Bool("update", false, "rewrite builtin.jsonl from the API server")

func TestBuiltinRolesAreCurrent(t *testing.T) {
	server := oracle.Start(t)
	version, err := server.Client.Discovery().ServerVersion()
	require.NoError(t, err)
	require.Equal(t, "1.34", version.Major+"."+version.Minor, "the embedded roles are those of the default version")

	var current bytes.Buffer
	for _, kind := range []string{"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"} {
		resource := string(bytes.ToLower([]byte(kind))) + "s"
		data, err := server.Client.RbacV1().RESTClient().Get().Resource(resource).SetHeader("Accept", "application/json").DoRaw(t.Context())
		require.NoError(t, err)
		var list struct{ Items []builtinObject }
		require.NoError(t, json.Unmarshal(data, &list))
		for _, o := range list.Items {
			o.APIVersion, o.Kind = "rbac.authorization.k8s.io/v1", kind
			if o.AggregationRule != nil {
				o.Rules = nil // Load works them out.
			}
			require.NoError(t, json.NewEncoder(&current).Encode(o))
		}
	}
	if *update {
		require.NoError(t, os.WriteFile("builtin.jsonl", current.Bytes(), 0o600))
		return
	}
	require.Equal(t, current.String(), string(builtinJSON), "run go generate ./internal/cluster/rbac")
}

// A builtinObject keeps the fields that are the same on every server.
type builtinObject struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string            `json:"name"`
		Namespace string            `json:"namespace,omitempty"`
		Labels    map[string]string `json:"labels,omitempty"`
	} `json:"metadata"`
	body
}
