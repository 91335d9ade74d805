package action_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFindingThatIsHiddenIsNotFixed(t *testing.T) {
	p := openPull(t, files{"apps/shop.yaml": "# to come\n"})
	const settings = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: page\n  labels: {team: two words}\n"
	shop := strings.Replace(labelled("shop"), "path: workload", "path: shop", 1)
	p.Push(files{"apps/shop.yaml": shop, "shop/page.yaml": settings})
	p.check(nil).expect(t, 1)

	p.Push(files{"shop/zone.yaml": "kind: [\n"})
	p.check(nil).expect(t, 1)
	assert.NotContains(t, p.commentOn("two words").Body, "Fixed")

	p.Push(files{"shop/zone.yaml": "# empty\n", "shop/page.yaml": strings.Replace(settings, "two words", "one", 1)})
	p.check(nil).expect(t, 0)
	assert.Contains(t, p.commentOn("two words").Body, "Fixed")
}
