//go:build oracle

package validation_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/synclint/synclint/internal/cluster/clustertest"
	"github.com/synclint/synclint/internal/cluster/validation"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/oracle"
)

func TestFaultsEqualTheAPIServers(t *testing.T) {
	const count = 1000
	server, random := oracle.Start(t), rand.New(rand.NewPCG(1, 34))
	accepted := map[bool]int{}
	for range count {
		section := model.Sections[random.IntN(2)]
		key, value := randomEntry(random)
		body, err := json.Marshal(map[string]any{
			"apiVersion": "v1", "kind": "Namespace",
			"metadata": map[string]any{"name": "probe", string(section): map[string]any{key: value}},
		})
		require.NoError(t, err)
		err = server.Client.CoreV1().RESTClient().Post().Resource("namespaces").Param("dryRun", "All").
			SetHeader("Content-Type", "application/json").Body(body).Do(t.Context()).Error()
		require.True(t, err == nil || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err), "%v", err)

		faults := validation.Faults(clustertest.Predict(t, model.Policy{}, string(body)))
		sound := len(faults) == 0 || faults[0].Defect == validation.NullValue
		assert.Equal(t, err == nil, sound, "%s\nserver: %v", body, err)
		accepted[err == nil]++
	}
	t.Logf("%d accepted, %d refused", accepted[true], accepted[false])
	assert.GreaterOrEqual(t, accepted[true], count/4)
	assert.GreaterOrEqual(t, accepted[false], count/4)
}

func randomEntry(random *rand.Rand) (key string, value any) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	word := func() string {
		if random.IntN(8) == 0 {
			return strings.Repeat("a", 62+random.IntN(3))
		}
		return pick("a", "Z", "0", "team", "v1", "x", "b", "c", "d", "", "-") +
			pick("", "", "", "", "", "-", "_", ".", "-", "_", ".", " ", ":", "+", "/", "é", "${V}") +
			pick("a", "Z", "9", "web", "y", "e", "f", "g", "h", "", ".")
	}
	key = pick("", "", "", "", "example.com/", "example.com/", "a-b.c/", "Example.com/", "a_b/", "/") + word()
	switch random.IntN(10) {
	case 0:
		return key, []any{true, 9090, 1.5, nil, []string{"a"}, map[string]string{}}[random.IntN(6)]
	case 1:
		return "pod-security.kubernetes.io/" + pick("enforce", "warn", "audit", "enforced"), pick("privileged", "baseline", "restricted", "Baseline", "strict", "")
	case 2:
		return "pod-security.kubernetes.io/" + pick("enforce", "warn", "audit") + "-version", pick("latest", "v1.0", "v1.30", "v1.030", "1.30", "v2.0", "v1.30.1", "")
	case 3:
		return "kubernetes.io/metadata.name", word()
	}
	return key, word()
}
