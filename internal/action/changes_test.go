package action_test

import (
	"fmt"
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

func settings(value string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  colour: " + value + "\n"
}

func TestASoundChangeHasItsDiffOnlyInTheStepSummary(t *testing.T) {
	p := openPull(t, files{"workload/settings.yaml": settings("red")})
	p.Push(files{"workload/settings.yaml": settings("green")})
	j := p.check(nil).expect(t, 0)
	assert.Zero(t, p.Writes())
	assert.Contains(t, j.stepSummary, "1 updated")
	assert.Regexp(t, "(?s)<details>.*```diff.*green", j.stepSummary)

	j = p.check(env{"INPUT_DIFF": "false"}).expect(t, 0)
	assert.Contains(t, j.stepSummary, "1 updated")
	assert.NotContains(t, j.stepSummary, "```diff")
}

func TestAnAcknowledgedDeletionOfDataIsStillCommentedOn(t *testing.T) {
	const claim = `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: orders}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`
	p := openPull(t, files{"apps/old.yaml": application("old") + "    automated: {prune: true}\n", "workload/claim.yaml": claim})
	p.Push(files{"workload/claim.yaml": "# synclint:ignore resource-deleted orders has moved to the database\n"})
	j := p.check(nil).expect(t, 0)
	assert.Equal(t, "0", j.outputs["warnings"])
	assert.Contains(t, p.summary(), "1 deleted")
	assert.Contains(t, p.summary(), "team-old/orders")
	p.assertSettled(nil)
}

func TestALongDiffIsCutInTheCommentAndWholeInTheStepSummary(t *testing.T) {
	const count = 150
	maps := func(word string) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: map-%d}\ndata:\n", i)
			for key := range 8 {
				fmt.Fprintf(&text, "  key-%d: the %s value of key %d in map %d\n", key, word, key, i)
			}
		}
		return text.String()
	}
	p := openPull(t, files{"workload/maps.yaml": maps("old")})
	p.Push(files{"workload/maps.yaml": maps("new"), "apps/shop.yaml": strings.Replace(application("shop"), "path: workload", "path: shop", 1), "shop/settings.yaml": settings("red")})
	j := p.check(nil).expect(t, 1)

	assert.Contains(t, p.summary(), "The diff, cut to fit")
	assert.Less(t, strings.Count(p.summary(), "new value of key 7"), count)
	assert.Contains(t, p.summary(), "team-shop", "the finding is not cut")
	assert.GreaterOrEqual(t, strings.Count(j.stepSummary, "new value of key 7"), count)
	p.assertSettled(nil)
}
