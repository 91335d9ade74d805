package action_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/github/githubtest"
)

func TestEveryShapeOfCheckout(t *testing.T) {
	p := openPull(t, files{"apps/shop.yaml": labelled("shop"), "docs/README.md": "text\n"})
	p.Push(files{"apps/shop.yaml": application("shop")})
	p.PushToMain(files{"apps/shop.yaml": "# one\n# two\n" + labelled("shop")})
	for name, shape := range map[string]githubtest.Shape{
		"blobless":                 {Depth: 1, Filter: "blob:none"},
		"treeless":                 {Depth: 1, Filter: "tree:0"},
		"treeless, with history":   {Filter: "tree:0"},
		"sparse":                   {Depth: 1, Filter: "blob:none", Sparse: "docs"},
		"sparse, with its parents": {Depth: 2, Filter: "blob:none", Sparse: "apps"},
	} {
		for event, ref := range map[string]string{"pull_request": githubtest.MergeRef, "pull_request_target": "main"} {
			t.Run(name+" on "+event, func(t *testing.T) {
				t.Parallel()
				j := p.run(p.CheckoutAs(ref, shape), event, string(p.Event()), env{"INPUT_COMMENT": "false"}).expect(t, 1)
				assert.Equal(t, "1", j.outputs["errors"], j.stdout)
				assert.Equal(t, "0", j.outputs["unverified"], j.stdout)
				assert.Contains(t, j.annotations(), "line=15,", "syncPolicy stands on line 17 of the test merge")
			})
		}
	}
}

func TestTheEventNamesTheDefaultBranch(t *testing.T) {
	p := openPull(t, files{"apps/old.yaml": strings.Replace(application("old"), "targetRevision: main", "targetRevision: develop", 1)})
	j := p.run(p.Checkout("main"), "schedule", `{"repository": {"default_branch": "develop"}}`, nil).expect(t, 1)
	assert.Equal(t, "0", j.outputs["unverified"])
}

func TestGitsFormOfTheTokenIsMasked(t *testing.T) {
	p := openPull(t, nil)
	p.Push(files{"README.md": "text\n"})
	encoded := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + githubtest.WriteToken))
	j := p.check(nil).expect(t, 0)
	assert.True(t, strings.HasPrefix(j.stdout, "::add-mask::"+encoded+"\n"), j.stdout)
	assert.Equal(t, 1, strings.Count(j.stdout, encoded))
}

func TestStrictNewFailsOnlyOnWhatTheChangeBrings(t *testing.T) {
	remote := func(name string) string {
		return strings.Replace(labelled(name), "targetRevision: main", "targetRevision: "+name, 1)
	}
	p := openPull(t, files{"apps/first.yaml": remote("first")})
	p.Push(files{"README.md": "text\n"})
	p.check(env{"INPUT_STRICT": "new"}).expect(t, 0)
	assert.Zero(t, p.Writes())

	p.Push(files{"apps/second.yaml": remote("second")})
	j := p.check(env{"INPUT_STRICT": "new"}).expect(t, 1)
	assert.Contains(t, j.annotations(), "1 check could not be decided, and the input strict is new")
}
