package action

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/synclint/synclint/internal/git"
)

const (
	fetchAttempts = 3
	gitTimeout    = 10 * time.Minute
)

// A clone is a working tree whose history may be shallow, and the means to
// fetch more of it.
type clone struct {
	git.Repo
	// serverURL is the only address to which token is shown.
	serverURL, token string
	retryPause       time.Duration
}

type gitSetting struct{ key, value string }

func (c clone) git(ctx context.Context, args ...string) (string, error) {
	return c.gitWith(ctx, nil, args...)
}

// gitWith passes settings through the environment, where no other user of the
// machine can read them and nothing is left on disk.
func (c clone) gitWith(ctx context.Context, settings []gitSetting, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	cmd := c.Command(ctx, args...)
	cmd.WaitDelay = time.Second
	cmd.Env = append(cmd.Env, "GIT_LITERAL_PATHSPECS=1", "GIT_LFS_SKIP_SMUDGE=1")

	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, s := range append([]gitSetting{
		{"core.hooksPath", os.DevNull},
		{"diff.autoRefreshIndex", "false"},
	}, settings...) {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.value))
		count++
	}
	cmd.Env = append(cmd.Env, fmt.Sprint("GIT_CONFIG_COUNT=", count))

	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// commit returns the commit that revision names, or "" if the clone lacks it.
func (c clone) commit(ctx context.Context, revision string) string {
	id, _ := c.Resolve(ctx, revision)
	return id
}

// parents reads the commit itself, since at depth 1 HEAD^1 does not resolve.
func (c clone) parents(ctx context.Context, commit string) []string {
	text, _ := c.git(ctx, "cat-file", "commit", commit)
	header, _, _ := strings.Cut(text, "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, parent)
		}
	}
	return parents
}

func (c clone) isShallow(ctx context.Context) bool {
	answer, _ := c.git(ctx, "rev-parse", "--is-shallow-repository")
	return answer == "true"
}

// obtain fetches a commit, without its history, unless the clone has it.
func (c clone) obtain(ctx context.Context, commit string) error {
	if c.commit(ctx, commit) != "" {
		return nil
	}
	_, err := c.fetch(ctx, "--depth=1", commit)
	return err
}

// fetch gets a commit or reference from origin, and returns the commit. The
// depth option is left out where it would cut a full clone short.
func (c clone) fetch(ctx context.Context, depth, revision string) (string, error) {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--no-filter"}
	if c.isShallow(ctx) {
		args = append(args, depth)
	}
	args = append(args, "--", "origin", revision)
	for attempt := 1; ; attempt++ {
		_, err := c.gitWith(ctx, c.credentials(), args...)
		if err == nil {
			return c.commit(ctx, "FETCH_HEAD"), nil
		}
		if attempt == fetchAttempts || ctx.Err() != nil {
			return "", err
		}
		time.Sleep(c.retryPause)
	}
}

// credentials lets a fetch work after persist-credentials: false.
func (c clone) credentials() []gitSetting {
	if c.token == "" || c.serverURL == "" {
		return nil
	}
	section := "http." + c.serverURL + "/."
	return []gitSetting{
		// An empty value drops the header that actions/checkout may have left:
		// GitHub refuses a request with two.
		{section + "extraheader", ""},
		{section + "extraheader", "Authorization: Basic " + basicAuth(c.token)},
		// Git would send the header on to wherever a redirect leads.
		{section + "followRedirects", "false"},
	}
}

func basicAuth(token string) string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
}
