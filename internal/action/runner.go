package action

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/sethvargo/go-githubactions"

	"github.com/synclint/synclint/internal/git"
	"github.com/synclint/synclint/internal/github"
)

// A runner is GitHub's runner: what it says about the job, and the means to
// answer it.
type runner struct {
	*githubactions.Action
	job           *githubactions.GitHubContext
	temp          string
	writeInterval time.Duration
}

func newRunner(getenv func(string) string, log io.Writer) (runner, error) {
	// A container action gets INPUT_FAIL-ON, which a shell could not pass on.
	// So action.yml passes INPUT_FAIL_ON.
	eitherSpelling := func(name string) string {
		if value := getenv(name); value != "" {
			return value
		}
		return getenv(strings.ReplaceAll(name, "-", "_"))
	}
	r := runner{
		Action:        githubactions.New(githubactions.WithGetenv(eitherSpelling), githubactions.WithWriter(log)),
		temp:          getenv("RUNNER_TEMP"),
		writeInterval: github.DefaultInterval,
	}
	var err error
	r.job, err = readJob(getenv)
	if err != nil {
		return r, err
	}
	if text := getenv("SYNCLINT_WRITE_INTERVAL"); text != "" {
		r.writeInterval, err = time.ParseDuration(text)
		if err != nil || r.writeInterval < 0 {
			return r, fmt.Errorf("SYNCLINT_WRITE_INTERVAL is %q: use a duration such as 1s", text)
		}
	}
	return r, nil
}

func readJob(getenv func(string) string) (*githubactions.GitHubContext, error) {
	// readEvent decodes the payload, into types, and only for an event that needs it.
	const eventPath = "GITHUB_EVENT_PATH"
	withoutPayload := func(name string) string {
		if name == eventPath {
			return ""
		}
		return getenv(name)
	}
	job, err := githubactions.New(githubactions.WithGetenv(withoutPayload)).Context()
	if err != nil {
		return nil, fmt.Errorf("read the job's context: %w", err)
	}
	if job.EventName == "" {
		return nil, errors.New("GITHUB_EVENT_NAME is not set: outside GitHub Actions, use synclint lint")
	}
	job.EventPath = getenv(eventPath)

	// The library's addresses default to github.com. The token must go only
	// where the runner points.
	job.ServerURL = strings.TrimSuffix(getenv("GITHUB_SERVER_URL"), "/")
	job.APIURL = getenv("GITHUB_API_URL")
	job.GraphqlURL = getenv("GITHUB_GRAPHQL_URL")

	job.Workspace, err = filepath.Abs(job.Workspace)
	return job, err
}

// inWorkspace resolves a path that an input gives. An empty one stays empty.
func (r runner) inWorkspace(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.job.Workspace, path)
}

// gitAccess lets Git fetch from GitHub even after persist-credentials: false.
func (r runner) gitAccess(token string) *git.Access {
	access := &git.Access{RetryPause: r.writeInterval}
	if token == "" || r.job.ServerURL == "" {
		return access
	}
	// The runner hides the token in the log, but not this form of it.
	r.AddMask(basicAuth(token))
	section := "http." + r.job.ServerURL + "/."
	access.Settings = []git.Setting{
		// An empty value drops the header that actions/checkout may have left:
		// GitHub refuses a request with two.
		{Key: section + "extraheader", Value: ""},
		{Key: section + "extraheader", Value: "Authorization: Basic " + basicAuth(token)},
		// Git would send the header on to wherever a redirect leads.
		{Key: section + "followRedirects", Value: "false"},
	}
	return access
}

func basicAuth(token string) string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
}
