package github

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/github/githubtest"
)

// A rig is a pull request that changes lines 5 and 25 of the file "a", and a
// client whose waits are recorded instead of slept.
type rig struct {
	*githubtest.Server
	client *Client
	head   string
	waits  []time.Duration
}

func newRig(t *testing.T) *rig {
	var lines strings.Builder
	for i := range 30 {
		fmt.Fprintf(&lines, "line %d.\n", i+1)
	}
	r := &rig{Server: githubtest.New(t, githubtest.Files{"a": lines.String()})}
	r.head = r.Push(githubtest.Files{"a": strings.NewReplacer(" 5.", " 5!", " 25.", " 25!").Replace(lines.String()), "large": strings.Repeat("x\n", 4000)})
	r.connect(t, githubtest.WriteToken)
	return r
}

func (r *rig) connect(t *testing.T, token string) {
	var err error
	r.waits = nil
	r.client, err = NewClient(Options{
		APIURL: r.APIURL, GraphQLURL: r.GraphQLURL, Token: token, Repository: githubtest.Repository, Number: githubtest.Number,
		Interval: DefaultInterval,
		Sleep: func(_ context.Context, d time.Duration) error {
			r.waits = append(r.waits, d)
			return nil
		},
	})
	require.NoError(t, err)
}

func on(path string, start, end int) []Comment {
	return []Comment{{Anchor: Anchor{Path: path, Side: Right, Start: start, End: end}, Body: "text"}}
}

func TestWaits(t *testing.T) {
	const date = "Thu, 01 Jan 1970 00:01:40 GMT"
	exhausted := func(reset string) http.Header {
		return http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {reset}, "Date": {date}}
	}
	r := newRig(t)
	for name, c := range map[string]struct {
		fault   githubtest.Fault
		seconds []time.Duration
		failure string
	}{
		"retry-after as 403": {githubtest.Fault{Status: 403, Header: http.Header{"Retry-After": {"7"}}}, []time.Duration{7}, ""},
		"retry-after as 429": {githubtest.Fault{Status: 429, Header: http.Header{"Retry-After": {"7"}}}, []time.Duration{7}, ""},
		"reset as 403":       {githubtest.Fault{Status: 403, Header: exhausted("130")}, []time.Duration{30}, ""},
		"reset as 429":       {githubtest.Fault{Status: 429, Header: exhausted("130")}, []time.Duration{30}, ""},
		"reset in an hour":   {githubtest.Fault{Status: 403, Header: exhausted("3700")}, nil, "throttling this token for another 1h"},
		"no time named":      {githubtest.Fault{Status: 403, Message: "a secondary rate limit", Times: 2}, []time.Duration{60, 120}, ""},
		"beyond the budget":  {githubtest.Fault{Status: 429, Times: 3}, []time.Duration{60, 120}, "throttling"},
		"server error":       {githubtest.Fault{Status: 503, Times: 3}, []time.Duration{1, 2, 4}, ""},
		"outage":             {githubtest.Fault{Status: 503, Times: 4}, []time.Duration{1, 2, 4}, "503"},
		"refusal":            {githubtest.Fault{Status: 403}, nil, "lacks permission"},
	} {
		r.connect(t, githubtest.WriteToken)
		c.fault.Route = "GET /pulls/7"
		r.Inject(c.fault)
		head, err := r.client.Head(t.Context())
		if c.failure == "" {
			assert.NoError(t, err, name)
			assert.Equal(t, r.head, head, name)
		} else {
			assert.ErrorContains(t, err, c.failure, name)
		}
		for i := range c.seconds {
			c.seconds[i] *= time.Second
		}
		assert.Equal(t, c.seconds, r.waits, name)
	}
}

func TestNothingIsPostedTwice(t *testing.T) {
	r := newRig(t)
	for _, stored := range []bool{true, false} {
		body := fmt.Sprint("stored: ", stored)
		for route, post := range map[string]func() error{
			"POST /reviews":           func() error { return r.client.PostReview(t.Context(), r.head, body, on("a", 4, 6)) },
			"POST /pulls/7/comments":  func() error { return r.client.PostFileComment(t.Context(), r.head, "a", body) },
			"POST /issues/7/comments": func() error { return r.client.PostComment(t.Context(), body) },
		} {
			r.Inject(githubtest.Fault{Route: route, Status: http.StatusBadGateway, Stored: stored})
			assert.NoError(t, post(), route)
			assert.Equal(t, 1, r.Writes(), "%s, %s", route, body)
		}
	}

	r.Inject(githubtest.Fault{Route: "POST /issues/7/comments", Status: http.StatusBadGateway, Stored: true})
	r.Inject(githubtest.Fault{Route: "GET /issues/7/comments", Status: http.StatusBadGateway, Times: mostAttempts})
	assert.Error(t, r.client.PostComment(t.Context(), "cannot tell"))
	assert.Equal(t, 1, r.Writes())
}

func TestWritesAreSpacedOut(t *testing.T) {
	r := newRig(t)
	for range 3 {
		require.NoError(t, r.client.PostComment(t.Context(), "text"))
	}
	assert.Equal(t, []time.Duration{time.Second, time.Second}, r.waits)
}

func TestRedirects(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a redirect was followed to another server")
	}))
	defer elsewhere.Close()
	r := newRig(t)
	reviews := r.APIURL + "/repos/acme/gitops/pulls/7/reviews"
	redirected := func(status int, to string) error {
		r.Inject(githubtest.Fault{Route: "POST /reviews", Status: status, Header: http.Header{"Location": {to}}})
		return r.client.PostReview(t.Context(), r.head, "text", on("a", 5, 5))
	}
	assert.Error(t, redirected(http.StatusTemporaryRedirect, elsewhere.URL))
	assert.Error(t, redirected(http.StatusMovedPermanently, reviews), "it would have become a GET")
	assert.NoError(t, redirected(http.StatusTemporaryRedirect, reviews), "the repository was renamed")
	assert.Equal(t, 1, r.Writes())
}

func TestRefusals(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	assert.ErrorContains(t, r.client.PostReview(ctx, r.head, "text", on("a", 15, 15)), "line could not be resolved")
	assert.ErrorContains(t, r.client.PostReview(ctx, r.head, "text", on("a", 5, 25)), "line could not be resolved")
	assert.ErrorContains(t, r.client.PostReview(ctx, r.head, "text", on("b", 1, 1)), "path could not be resolved")
	assert.ErrorContains(t, r.client.PostReview(ctx, r.head, "", on("a", 5, 5)), "body is missing")
	assert.ErrorContains(t, r.client.PostReview(ctx, r.SHA("main"), "text", on("a", 5, 5)), "commitOID")
	assert.ErrorContains(t, r.client.PostFileComment(ctx, r.head, "large", "text"), "too large")
	assert.ErrorContains(t, r.client.PostComment(ctx, strings.Repeat("x", 65537)), "too long")

	_, err := query[struct{}](ctx, r.client, "mutation { resolveReviewThread }", nil)
	assert.ErrorIs(t, err, ErrDenied)
	for _, token := range []string{githubtest.ReadToken, githubtest.GitOnlyToken} {
		r.connect(t, token)
		assert.ErrorIs(t, r.client.PostComment(ctx, "text"), ErrDenied)
	}
	r.connect(t, "expired")
	assert.ErrorContains(t, r.client.PostComment(ctx, "text"), "Bad credentials")
	assert.Zero(t, r.Writes())
}

func TestListsAreOwnAndComplete(t *testing.T) {
	r := newRig(t)
	for range 120 {
		r.Add(githubtest.Comment{Path: "a", Side: "RIGHT", Line: 5, Author: "stranger"})
		r.Add(githubtest.Comment{Path: "a", Side: "RIGHT", Line: 5})
	}
	own, err := r.client.OwnReviewComments(t.Context())
	require.NoError(t, err)
	require.Len(t, own, 120)
	assert.Equal(t, Anchor{Path: "a", Side: Right, Start: 5, End: 5}, own[0].Anchor)

	r.Resolve(own[119].ID)
	unresolved, err := r.client.Unresolved(t.Context())
	require.NoError(t, err)
	assert.Len(t, unresolved, 239)
	assert.True(t, unresolved[own[118].ID])
}

func TestIdentityIsGuessedOnlyWithoutGraphQL(t *testing.T) {
	r := newRig(t)
	r.Add(githubtest.Comment{Body: "text"})
	r.Inject(githubtest.Fault{Route: "POST /graphql", Status: http.StatusBadGateway, Times: mostAttempts})
	_, err := r.client.OwnComments(t.Context())
	require.Error(t, err)

	r.Inject(githubtest.Fault{Route: "POST /graphql", Status: http.StatusNotFound})
	own, err := r.client.OwnComments(t.Context())
	require.NoError(t, err)
	assert.Len(t, own, 1)
}
