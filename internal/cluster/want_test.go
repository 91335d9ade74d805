package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

func TestGlobOfUnknownStrings(t *testing.T) {
	const x = model.Varying
	for _, tc := range []struct {
		pattern, s string
		want       model.Verdict
	}{
		{"team-*", "team-a", model.Holds},
		{"team-*", "team-" + x, model.Holds},
		{"team-*", "te" + x, model.Unknown},
		{"team-*", "shop-" + x, model.Fails},
		{"*-prod", "shop-" + x, model.Unknown},
		{"*", x, model.Holds},
		{"team-a", "team-" + x, model.Unknown},
		{"team", "team-" + x, model.Fails},
		{"team-" + x, "team-a", model.Unknown},
		{x, x, model.Unknown},
		{"a", "ENC[AES256_GCM,data:x]", model.Unknown},
	} {
		assert.Equal(t, tc.want, cluster.Glob(tc.pattern, tc.s), "%s %s", tc.pattern, tc.s)
	}
}

func TestSelectorOperators(t *testing.T) {
	var m cluster.Metadata
	m.Set(cluster.Label("tier"), cluster.Entry{Value: model.Value{Text: "gold"}})
	m.Leave(cluster.Label("open"), model.Gap{})
	for _, tc := range []struct {
		key, operator string
		want          model.Verdict
	}{
		{"tier", "In", model.Holds}, {"tier", "NotIn", model.Fails}, {"tier", "Exists", model.Holds}, {"tier", "DoesNotExist", model.Fails},
		{"team", "In", model.Fails}, {"team", "NotIn", model.Holds}, {"team", "Exists", model.Fails}, {"team", "DoesNotExist", model.Holds},
		{"open", "In", model.Unknown}, {"open", "DoesNotExist", model.Unknown},
	} {
		selector := cluster.Selector{MatchExpressions: []cluster.Expression{{Key: tc.key, Operator: tc.operator, Values: []string{"tin", "gold"}}}}
		assert.Equal(t, tc.want, selector.Match(&m), "%s %s", tc.key, tc.operator)
	}
}
