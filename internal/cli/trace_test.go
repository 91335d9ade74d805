package cli

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/testrepo"
)

func caseCalled(t *testing.T, name string) testrepo.Case {
	t.Helper()
	cases := testrepo.Cases(t, casesDir)
	i := slices.IndexFunc(cases, func(c testrepo.Case) bool { return c.Name == name })
	require.GreaterOrEqual(t, i, 0)
	return cases[i]
}

func TestAdviceNamesTheChartsValue(t *testing.T) {
	t.Parallel()
	report, _ := lintJSON(t, caseCalled(t, "lines/chart-missing-pod-label").Unpack(t).Dir)
	require.Len(t, report.Findings, 4)
	for i, value := range []string{"podLabels", "worker.extraLabels", "cron.labels"} {
		assert.Contains(t, report.Findings[i].Help, "under "+value)
		require.NotNil(t, report.Findings[i].Fix, value)
		assert.Contains(t, report.Findings[i].Fix.Text, "team: shop")
	}
	assert.Nil(t, report.Findings[3].Fix, "the template takes no value")
}

func TestGraverFindingIsNotAlsoFixed(t *testing.T) {
	t.Parallel()
	c := caseCalled(t, "access/change-sets-off-prune")
	report, _ := lintJSON(t, c.Unpack(t).Dir, c.Args()...)
	assert.Equal(t, 1, report.Summary.Errors)
	assert.Zero(t, report.Summary.Fixed)
}
