package flux

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

func TestPushedDir(t *testing.T) {
	const mesh = "oci://ghcr.io/acme/gitops/mesh"
	for name, row := range map[string]struct{ step, tag, want string }{
		"written out":               {`{run: "flux push artifact oci://ghcr.io/acme/gitops/mesh:stable --path ./packages/mesh"}`, "stable", "packages/mesh"},
		"a working directory":       {`{working-directory: packages, run: "flux push artifact oci://ghcr.io/acme/gitops/mesh:latest -f mesh"}`, "", "packages/mesh"},
		"a matrix":                  {`{run: "flux push artifact oci://ghcr.io/${{ github.repository }}/${{ matrix.p }}:x --path=packages/${{ matrix.p }}"}`, "latest", "packages/mesh"},
		"a variable":                {`{env: {TO: "oci://ghcr.io/acme/gitops/mesh"}, run: "flux push artifact $TO:x --path=packages/mesh"}`, "main", "packages/mesh"},
		"output that is captured":   {`{run: "out=$(flux push artifact oci://ghcr.io/acme/gitops/mesh:latest --revision=$(git rev-parse HEAD) --path=packages/mesh)"}`, "latest", "packages/mesh"},
		"an older version":          {`{run: "flux push artifact oci://ghcr.io/acme/gitops/mesh:$VERSION --path packages/mesh"}`, "1.0.0", ""},
		"another artifact":          {`{run: "flux push artifact oci://ghcr.io/acme/gitops/dns:latest --path packages/mesh"}`, "latest", ""},
		"an unknown name":           {`{run: "flux push artifact oci://$REGISTRY/$NAME:latest --path packages/mesh"}`, "latest", ""},
		"a directory that is built": {`{run: "flux push artifact oci://ghcr.io/acme/gitops/mesh:latest --path dist"}`, "latest", ""},
	} {
		t.Run(name, func(t *testing.T) {
			files := tree.FromMap(map[string]string{
				".github/workflows/push.yaml": "jobs: {push: {steps: [" + row.step + "]}}\n",
				"packages/mesh/map.yaml":      "",
			})
			checkout := job.Checkout{Tree: files, URLs: []string{"github.com/acme/gitops"}, Branches: []string{"main"}}
			env := &job.Env{Checkout: checkout, Files: &origin.Files{}, Shared: &sync.Map{}}
			dir, _ := pushedDir(env, source.Ref{URL: mesh, Version: row.tag})
			assert.Equal(t, row.want, dir)
		})
	}
}
