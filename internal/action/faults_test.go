package action_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/github/githubtest"
)

func TestForkKeepsAllButComments(t *testing.T) {
	p := openPull(t, nil)
	p.Push(files{"apps/shop.yaml": application("shop")})
	for _, token := range []string{githubtest.ReadToken, githubtest.GitOnlyToken} {
		j := p.check(env{"INPUT_GITHUB-TOKEN": token}).expect(t, 1)
		assert.Regexp(t, `::error [^:]*file=apps/shop.yaml`, j.annotations())
		assert.Regexp(t, `::notice .*pull-requests: write`, j.annotations())
		assert.Contains(t, j.stepSummary, "istio-injection: enabled", "the edit is shown")
		assert.Zero(t, p.Writes())
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	const review = "POST /reviews"
	const summary = "POST /issues/7/comments"
	retryAfter := http.Header{"Retry-After": {"0"}}
	exhausted := http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"1"}}
	for name, c := range map[string]struct {
		fault              githubtest.Fault
		reviews, summaries int
	}{
		"secondary limit as 403": {githubtest.Fault{Route: review, Status: 403, Header: retryAfter}, 1, 1},
		"secondary limit as 429": {githubtest.Fault{Route: summary, Status: 429, Header: retryAfter, Times: 2}, 1, 1},
		"primary limit as 403":   {githubtest.Fault{Route: "GET /files", Status: 403, Header: exhausted}, 1, 1},
		"primary limit as 429":   {githubtest.Fault{Route: review, Status: 429, Header: exhausted}, 1, 1},
		"review stored, 502":     {githubtest.Fault{Route: review, Status: 502, Stored: true}, 1, 1},
		"summary stored, 502":    {githubtest.Fault{Route: summary, Status: 502, Stored: true}, 1, 1},
		"review lost, 502":       {githubtest.Fault{Route: review, Status: 502}, 1, 1},
		"no GraphQL":             {githubtest.Fault{Route: "POST /graphql", Status: 404, Times: 9}, 1, 1},
		"fetch fails once":       {githubtest.Fault{Route: "GET /info/refs", Status: 503}, 1, 1},
		"review refused":         {githubtest.Fault{Route: review, Status: 422, Message: githubtest.WriteToken}, 0, 1},
		"review redirected":      {githubtest.Fault{Route: review, Status: 301, Header: http.Header{"Location": {"reviews"}}}, 0, 1},
		"throttled for good":     {githubtest.Fault{Route: "GET /comments", Status: 429, Times: 99}, 0, 0},
		"outage":                 {githubtest.Fault{Route: "GET /comments", Status: 500, Times: 99}, 0, 0},
		"token revoked":          {githubtest.Fault{Route: "POST /graphql", Status: 401}, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := openPull(t, nil)
			p.Push(files{"apps/shop.yaml": application("shop")})
			p.Inject(c.fault)
			j := p.check(env{"INPUT_FAIL_ON": "never"}).expect(t, 0)
			assert.Len(t, p.Reviews(), c.reviews)
			assert.Len(t, p.Conversation(), c.summaries)
			if c.reviews == 0 {
				assert.Regexp(t, `::warning .*could not comment`, j.annotations())
			}
			if c.reviews < c.summaries {
				assert.Contains(t, p.summary(), "istio-injection: enabled", "the summary shows the edit instead")
			}
		})
	}
}

func TestSupersededRunPostsNothing(t *testing.T) {
	p := openPull(t, nil)
	p.Push(files{"apps/shop.yaml": application("shop")})
	p.Inject(githubtest.Fault{Route: "GET /files", Before: func() { p.Push(files{"README.md": "newer\n"}) }})
	j := p.check(nil).expect(t, 1)
	assert.Contains(t, j.annotations(), "newer commit")
	assert.Zero(t, p.Writes())
}
