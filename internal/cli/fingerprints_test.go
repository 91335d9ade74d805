package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/testrepo"
)

// These errors are worded anew so that they quote no Secret. Each fingerprint is
// the one that commit bf9e14b made from the library's own words.
func TestRewordedErrorsKeepTheirFingerprints(t *testing.T) {
	const release = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: flux-system}
spec:
  interval: 1m
  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}
`
	const releaseWithSecret = release + `  valuesFrom: [{kind: Secret, name: web}]
---
apiVersion: v1
kind: Secret
metadata: {name: web, namespace: flux-system}
stringData:
  values.yaml: `
	for _, tc := range []struct {
		name, fingerprint, unquoted string
		files                       testrepo.Files
	}{
		{"a template's error", "a28d827eb20b866a6642", "execution error", testrepo.Files{
			"cluster/web.yaml":         releaseWithSecret + `"password: Tr0ub4dor-and-more"`,
			"chart/templates/map.yaml": "{{ fail .Values.password }}\n",
		}},
		{"values in a Secret", "cfc4264001de4366d66d", "nope", testrepo.Files{
			"cluster/web.yaml": releaseWithSecret + `"a: *nope"`,
		}},
		{"a values file", "e02eb50fe9316d27b850", "nope", testrepo.Files{
			"cluster/web.yaml":  release,
			"chart/values.yaml": "a: *nope\n",
		}},
		{"a template's output", "46777442572060b9ca34", "nope", testrepo.Files{
			"cluster/web.yaml":         release,
			"chart/templates/map.yaml": "kind: *nope\n",
		}},
		{"an inline patch", "bd08263da4f998f117b0", "nope", testrepo.Files{
			"cluster/kustomization.yaml": "resources: [map.yaml]\npatches: [{patch: 'a: *nope'}]\n",
			"cluster/map.yaml":           configMapWith("a", "{}"),
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			tc.files["cluster/flux-system/gotk-sync.yaml"] = ""
			tc.files["chart/Chart.yaml"] = "{apiVersion: v2, name: web, version: 1.0.0}\n"
			report, _ := lintJSON(t, testrepo.New(t, tc.files).Dir)
			require.Len(t, report.Findings, 1)
			assert.Equal(t, tc.fingerprint, report.Findings[0].Fingerprint)
			assert.NotContains(t, report.Findings[0].Message, tc.unquoted)
		})
	}
}
