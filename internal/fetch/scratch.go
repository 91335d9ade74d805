package fetch

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/synclint/synclint/internal/git"
	"github.com/synclint/synclint/internal/source"
)

var (
	errMoved        = errors.New("the repository redirects elsewhere")
	errNoSuchObject = errors.New("the server does not offer the commit")
)

// A scratch is a temporary bare repository. It is driven by the git program, so
// that the user's credential helpers, SSH keys and URL rewrites apply.
type scratch struct {
	dir   string
	stall time.Duration
	url   string
	// pin holds Git to the addresses that the guard has seen, as a value of
	// http.curloptResolve.
	pin string
	// ownLogin is true if url holds a password.
	ownLogin bool
}

// aim sets the URL to fetch from, if the guard lets it pass.
func (s *scratch) aim(ctx context.Context, g guard, location string) error {
	u, err := parseGitURL(location)
	if err != nil {
		return err
	}
	if err := g.checkURL(u, "https", "http", "ssh"); err != nil {
		return err
	}
	addrs, err := g.resolve(ctx, u.Hostname())
	if err != nil {
		return err
	}
	s.url = location
	s.pin = ""
	_, s.ownLogin = u.User.Password()
	if _, err := netip.ParseAddr(u.Hostname()); err != nil && len(addrs) > 0 {
		texts := make([]string, len(addrs))
		for i, addr := range addrs {
			texts[i] = addr.Unmap().String()
			if addr.Unmap().Is6() {
				texts[i] = "[" + texts[i] + "]"
			}
		}
		s.pin = u.Hostname() + ":" + port(u) + ":" + strings.Join(texts, ",")
	}
	return nil
}

func (s *scratch) runner() git.Runner {
	settings := []git.Setting{
		{Key: "fetch.unpackLimit", Value: "1"},
		{Key: "http.followRedirects", Value: "false"},
		{Key: "http.lowSpeedLimit", Value: "1"},
		{Key: "http.lowSpeedTime", Value: strconv.Itoa(max(1, int(s.stall.Seconds())))},
	}
	if s.pin != "" {
		settings = append(settings, git.Setting{Key: "http.curloptResolve", Value: s.pin})
	}
	if s.ownLogin {
		// Git would tell the user's helpers to store it, or to erase theirs if it is wrong.
		settings = append(settings, git.Setting{Key: "credential.helper"})
	}
	return git.Runner{Dir: s.dir, Settings: settings, Env: []string{"GIT_DIR=" + s.dir, "GIT_ALLOW_PROTOCOL=https:http:ssh"}}
}

func (s *scratch) output(ctx context.Context, args ...string) (string, error) {
	out, err := s.runner().Output(ctx, args...)
	if failure, ok := errors.AsType[*git.Error](err); ok {
		return "", gitError(failure.Stderr)
	}
	return out, err
}

var (
	gitMoved     = regexp.MustCompile(`returned error: 30[12378]`)
	gitNoObject  = regexp.MustCompile(`not our ref|unadvertised object|couldn't find remote ref [0-9a-f]{40}`)
	gitNoLogin   = regexp.MustCompile(`could not read (?:Username|Password)|Authentication failed|Permission denied|returned error: 40[13]`)
	gitTransient = regexp.MustCompile(`(?i)early EOF|RPC failed|hung up|unexpected disconnect|connection reset|empty reply|transfer closed|too slow|returned error: (?:5..|429)`)
	gitURL       = regexp.MustCompile(`[a-z]+://[^\s']+`)
	gitPrefix    = regexp.MustCompile(`^(?:fatal|error): (?:unable to access '[^']*': )?`)
)

// gitError reduces Git's complaints to one cause, without credentials.
func gitError(stderr string) error {
	switch {
	case gitMoved.MatchString(stderr):
		return errMoved
	case gitNoObject.MatchString(stderr):
		return errNoSuchObject
	case gitNoLogin.MatchString(stderr):
		return errors.New("access was denied; if the repository exists and is private, give Git a credential helper or an SSH key for it")
	}
	cause := ""
	for line := range strings.Lines(stderr) {
		if cause == "" && !strings.HasPrefix(strings.ToLower(line), "warning:") {
			cause = gitURL.ReplaceAllStringFunc(gitPrefix.ReplaceAllString(strings.TrimSpace(line), ""), source.Redact)
		}
	}
	err := errors.New("git: " + cmp.Or(cause, "failed without a message"))
	if gitTransient.MatchString(stderr) {
		return transientError{err}
	}
	return err
}
