package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/testrepo"
)

func TestMain(m *testing.M) { testrepo.Main(m, Main) }

const casesDir = "../../testdata/cases"

// fluxBootstrap returns the file that flux bootstrap writes for a directory.
func fluxBootstrap(dir string) string {
	return `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1m, url: "` + testrepo.Origin + `", ref: {branch: main}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1m, path: ` + dir + `, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`
}

type outcome struct {
	status         int
	stdout, stderr string
}

// run runs a command line in this process.
func run(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status := Run(t.Context(), args, &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// lintJSON lints a directory, and returns the report and the exit status.
func lintJSON(t *testing.T, dir string, args ...string) (lint.Report, int) {
	t.Helper()
	out := run(t, append([]string{"lint", dir, "--format", "json"}, args...)...)
	var report lint.Report
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &report), "exit status %d: %s", out.status, out.stderr)
	return report, out.status
}
