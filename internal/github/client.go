// Package github reads and comments on one pull request. It retries within a
// bound, never posts a thing twice, and shows its token only to the API.
package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"
)

// ErrDenied means that the token may not do what was asked, as is usual on a
// pull request from a fork.
var ErrDenied = errors.New("the token lacks permission")

// DefaultInterval is the pause between writes that GitHub asks for.
const DefaultInterval = time.Second

// Options says which pull request to work on, and how to reach it.
type Options struct {
	// APIURL and GraphQLURL are taken as given, which covers Enterprise
	// Server. GraphQLURL may be empty.
	APIURL, GraphQLURL string
	Token              string
	Repository         string // as owner/name
	Number             int
	// Interval is the pause between writes. Waits before a retry are
	// multiples of it, unless the server names a time.
	Interval time.Duration
	// Sleep replaces the clock. It may be nil.
	Sleep func(context.Context, time.Duration) error
}

// A Client works on one pull request. It is not for concurrent use: GitHub
// wants requests one after another.
type Client struct {
	api         *gh.Client
	graphQLURL  string
	owner, repo string
	number      int
	waiter      *waiter
	viewer      string
}

// NewClient returns a client. It makes no request.
func NewClient(opts Options) (*Client, error) {
	base, err := url.Parse(strings.TrimSuffix(opts.APIURL, "/") + "/")
	if err != nil || base.Host == "" {
		return nil, fmt.Errorf("the API's address %q is not a URL", opts.APIURL)
	}
	owner, repo, ok := strings.Cut(opts.Repository, "/")
	if !ok || opts.Number <= 0 {
		return nil, fmt.Errorf("%s#%d does not name a pull request", opts.Repository, opts.Number)
	}
	w := newWaiter(opts.Interval, opts.Sleep)
	api := gh.NewClient(&http.Client{Transport: newTransport(opts.Token, w), CheckRedirect: checkRedirect})
	// WithEnterpriseURLs would append api/v3/ to any address.
	api.BaseURL = base
	api.UserAgent = "synclint"
	return &Client{api: api, graphQLURL: opts.GraphQLURL, owner: owner, repo: repo, number: opts.Number, waiter: w}, nil
}

// checkRedirect keeps the token at home, and stops a 301 from turning a write
// into a GET that seems to succeed.
func checkRedirect(next *http.Request, via []*http.Request) error {
	const mostRedirects = 3
	first := via[0]
	if len(via) > mostRedirects || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// statusOf returns the HTTP status behind err, or 0 if there was no answer.
func statusOf(err error) int {
	if answer, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		return answer.Response.StatusCode
	}
	return 0
}

// failed wraps err, if there is one, with the operation.
func failed(operation string, err error) error {
	switch status := statusOf(err); {
	case err == nil:
		return nil
	case status == http.StatusForbidden, status == http.StatusNotFound:
		// A private repository answers 404 to a token that may not see it.
		return fmt.Errorf("%s: %w (status %d)", operation, ErrDenied, status)
	default:
		return fmt.Errorf("%s: %w", operation, err)
	}
}

// allPages follows a list to its end.
func allPages[T any](list func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	const mostPages = 200
	var all []T
	page := gh.ListOptions{PerPage: 100}
	for range mostPages {
		items, response, err := list(page)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		page.Page = response.NextPage
		if page.Page == 0 {
			return all, nil
		}
	}
	return nil, fmt.Errorf("the list has more than %d pages", mostPages)
}

// create makes a write that must not be repeated. GitHub may store a write
// and still answer 502, so before each retry exists is asked.
func (c *Client) create(ctx context.Context, post func() error, exists func() (bool, error)) error {
	for attempt := 1; ; attempt++ {
		if err := c.waiter.beforeWrite(ctx); err != nil {
			return err
		}
		err := post()
		status := statusOf(err)
		refused := status > 0 && status < http.StatusInternalServerError
		if err == nil || refused || errors.Is(err, errThrottled) {
			return err
		}
		if !c.waiter.wait(ctx, c.waiter.backoff(attempt)) {
			return err
		}
		stored, listErr := exists()
		switch {
		case stored:
			return nil
		case listErr != nil || attempt == mostAttempts:
			return err
		}
	}
}
