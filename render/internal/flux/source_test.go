package flux_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/testrepo"
)

func TestWhichArtifactAnOCIRepositoryAsksFor(t *testing.T) {
	const url = "oci://registry.example.com/web"
	for ref, want := range map[string]source.Ref{
		`tag: v1`:                       {Version: "v1"},
		`tag: v1, semverFilter: rc`:     {Version: "v1"},
		`tag: v1, semver: 1.x`:          {Range: "1.x"},
		`semver: 1.x, semverFilter: rc`: {Range: "1.x", TagFilter: "rc"},
		`semver: 1.x, semverFilter: rc, digest: "sha256:ab"`: {Version: "sha256:ab"},
	} {
		result := renderAll(t, "2.9", "", testrepo.Files{"web/release.yaml": `apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: web, namespace: default}
spec: {url: "` + url + `", ref: {` + ref + `}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: default}
spec: {chartRef: {kind: OCIRepository, name: web}}
`})
		want.Kind = source.OCI
		want.URL = url
		assert.Equal(t, []source.Ref{want}, result.Missing, ref)
	}
}
