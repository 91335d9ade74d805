package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/testrepo"
)

func TestCacheHidesNoFaultThatAChangedDefinitionBrings(t *testing.T) {
	t.Parallel()
	const definition = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: carts.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Cart, plural: carts}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            size: {type: integer, maximum: 9}
`
	repo := testrepo.New(t, testrepo.Files{
		"apps/shop.yaml":           application("shop", ""),
		"shop/Chart.yaml":          "{apiVersion: v2, name: shop, version: 1.0.0}\n",
		"shop/crds/carts.yaml":     definition,
		"shop/templates/cart.yaml": "{apiVersion: example.com/v1, kind: Cart, metadata: {name: big}, size: 5}\n",
	})
	repo.Commit("start")
	cache := t.TempDir()
	report := func() string { return run(t, "lint", repo.Dir, "--cache-dir", cache).stdout }
	assert.Contains(t, report(), "0 errors, 0 warnings")

	repo.Write(testrepo.Files{"shop/crds/carts.yaml": strings.Replace(definition, "maximum: 9", "maximum: 3", 1)})
	for range 2 {
		assert.Contains(t, report(), "error[invalid-object]")
	}
}
