package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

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

// ofCheckout matches the variables that tie Git to a repository. They are set
// when synclint runs in a hook.
var ofCheckout = regexp.MustCompile(`^GIT_(?:DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH)=`)

func (s *scratch) command(ctx context.Context, args ...string) *exec.Cmd {
	settings := []string{
		"core.hooksPath=" + os.DevNull,
		"gc.auto=0",
		"maintenance.auto=false",
		"fetch.recurseSubmodules=false",
		"fetch.unpackLimit=1",
		"credential.interactive=false",
		"http.followRedirects=false",
		"http.lowSpeedLimit=1",
		fmt.Sprintf("http.lowSpeedTime=%d", max(1, int(s.stall.Seconds()))),
	}
	if s.pin != "" {
		settings = append(settings, "http.curloptResolve="+s.pin)
	}
	if s.ownLogin {
		// Git would tell the user's helpers to store it, or to erase theirs if it is wrong.
		settings = append(settings, "credential.helper=")
	}
	var options []string
	for _, setting := range settings {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir = s.dir
	cmd.WaitDelay = time.Second // for helpers that outlive a killed Git
	cmd.Env = append(slices.DeleteFunc(os.Environ(), ofCheckout.MatchString),
		"GIT_DIR="+s.dir,
		"GIT_ALLOW_PROTOCOL=https:http:ssh",
		"LC_ALL=C",
		// Nobody is there to answer a prompt. SSH is silenced in a way that
		// leaves the user's own SSH command in place.
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never",
		"SSH_ASKPASS=false", "SSH_ASKPASS_REQUIRE=force",
	)
	return cmd
}

func (s *scratch) output(ctx context.Context, args ...string) (string, error) {
	out, err := s.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", gitError(string(exit.Stderr))
	}
	if err != nil {
		return "", fmt.Errorf("run git: %w", err)
	}
	return string(out), nil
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
