package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	gh "github.com/google/go-github/v62/github"
)

// workflowBot is who a workflow's own GITHUB_TOKEN writes as.
const workflowBot = "github-actions[bot]"

type variables struct {
	Owner  string `json:"owner"`
	Name   string `json:"name"`
	Number int    `json:"number"`
	After  string `json:"after,omitempty"`
}

// query runs a GraphQL query, whose errors come inside an answer of 200.
func query[T any](ctx context.Context, c *Client, text string, vars *variables) (T, error) {
	var answer struct {
		Data   T
		Errors []struct{ Type, Message string }
	}
	if c.graphQLURL == "" {
		return answer.Data, ErrDenied
	}
	request, err := c.api.NewRequest(http.MethodPost, c.graphQLURL, struct {
		Query     string     `json:"query"`
		Variables *variables `json:"variables,omitempty"`
	}{text, vars})
	if err == nil {
		_, err = c.api.Do(context.WithValue(ctx, readOnly{}, true), request, &answer)
	}
	switch {
	case err != nil || len(answer.Errors) == 0:
	case answer.Errors[0].Type == "FORBIDDEN":
		err = ErrDenied
	default:
		err = errors.New(answer.Errors[0].Message)
	}
	return answer.Data, failed("query GraphQL", err)
}

// identify finds out who the token writes as. Anyone can paste a marker, so a
// comment is ours only if its author is.
func (c *Client) identify(ctx context.Context) error {
	if c.viewer != "" {
		return nil
	}
	data, err := query[struct{ Viewer struct{ Login string } }](ctx, c, "query { viewer { login } }", nil)
	c.viewer = data.Viewer.Login
	if c.viewer != "" {
		return nil
	}
	// To guess during an outage could post everything again under another name.
	if err != nil && !errors.Is(err, ErrDenied) {
		return err
	}
	user, _, err := c.api.Users.Get(ctx, "")
	err = failed("identify the token", err)
	if errors.Is(err, ErrDenied) {
		c.viewer = workflowBot // installation tokens are refused here
		return nil
	}
	c.viewer = user.GetLogin()
	return err
}

// isViewer allows for GraphQL's habit of leaving "[bot]" off an app's login.
func (c *Client) isViewer(user *gh.User) bool {
	return user.GetLogin() == c.viewer || user.GetLogin() == c.viewer+"[bot]"
}

const threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
      }
    }
  }
}`

type threadPage struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
	Nodes []struct {
		IsResolved bool
		// databaseId has only 32 bits, which comments have outgrown.
		Comments struct {
			Nodes []struct{ FullDatabaseID json.Number }
		}
	}
}

// Unresolved returns the first comment's ID for each review thread that
// nobody has resolved.
func (c *Client) Unresolved(ctx context.Context) (map[int64]bool, error) {
	unresolved := map[int64]bool{}
	vars := &variables{Owner: c.owner, Name: c.repo, Number: c.number}
	for {
		data, err := query[struct {
			Repository struct {
				PullRequest struct{ ReviewThreads threadPage }
			}
		}](ctx, c, threadsQuery, vars)
		if err != nil {
			return nil, fmt.Errorf("list review threads: %w", err)
		}
		page := data.Repository.PullRequest.ReviewThreads
		for _, thread := range page.Nodes {
			for _, first := range thread.Comments.Nodes {
				if id, err := strconv.ParseInt(first.FullDatabaseID.String(), 10, 64); err == nil && !thread.IsResolved {
					unresolved[id] = true
				}
			}
		}
		if !page.PageInfo.HasNextPage || page.PageInfo.EndCursor == vars.After {
			return unresolved, nil
		}
		vars.After = page.PageInfo.EndCursor
	}
}
