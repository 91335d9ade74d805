package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The oldest Git that works. It is the first to read settings from GIT_CONFIG_COUNT.
const oldestMajor, oldestMinor = 2, 31

// A Setting is one key of Git's configuration, with its value.
type Setting struct{ Key, Value string }

// A Runner runs git. No hook runs, and nothing prompts.
type Runner struct {
	// Dir is the directory to run in.
	Dir string
	// Settings travel in the environment, where no other user of the machine
	// can read them, and nothing is left on disk.
	Settings []Setting
	// Env holds more variables, as NAME=VALUE.
	Env []string
	// InheritsRepository keeps the variables, such as GIT_INDEX_FILE, by which
	// Git points a hook at its repository. They are wrong for any other.
	InheritsRepository bool
}

var repositoryVariable = regexp.MustCompile(`^GIT_(?:DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|` +
	`ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH)=`)

// An Error is a failure that git itself reports.
type Error struct {
	Command string // such as "fetch"
	Stderr  string
}

func (e *Error) Error() string {
	if text := strings.TrimSpace(e.Stderr); text != "" {
		return fmt.Sprintf("git %s: %s", e.Command, text)
	}
	return fmt.Sprintf("git %s failed without a message", e.Command)
}

// Output runs git, and returns what it prints.
func (r Runner) Output(ctx context.Context, args ...string) (string, error) {
	return r.pipe(ctx, "", args...)
}

// pipe runs git on an input, and returns what it prints.
func (r Runner) pipe(ctx context.Context, input string, args ...string) (string, error) {
	if err := checkInstalled(); err != nil {
		return "", err
	}
	cmd := r.command(ctx, args...)
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil {
		return "", &Error{Command: args[0], Stderr: string(exit.Stderr)}
	}
	if err != nil {
		return "", fmt.Errorf("run git %s: %w", args[0], errors.Join(ctx.Err(), err))
	}
	return string(out), nil
}

func (r Runner) command(ctx context.Context, args ...string) *exec.Cmd {
	env := os.Environ()
	if !r.InheritsRepository {
		env = slices.DeleteFunc(env, repositoryVariable.MatchString)
	}
	// SSH is silenced in a way that leaves the user's own SSH command in place.
	env = append(env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=",
		"GCM_INTERACTIVE=never", "SSH_ASKPASS=false", "SSH_ASKPASS_REQUIRE=force")

	settings := []Setting{
		{"core.hooksPath", os.DevNull},
		{"core.fsmonitor", ""},
		{"credential.interactive", "false"},
		{"gc.auto", "0"},
		{"maintenance.auto", "false"},
		{"fetch.recurseSubmodules", "false"},
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // The user's own settings come first.
	for _, s := range append(settings, r.Settings...) {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.Key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.Value))
		count++
	}
	env = append(env, fmt.Sprint("GIT_CONFIG_COUNT=", count))

	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.Dir
	cmd.Env = slices.Concat(env, r.Env)
	cmd.WaitDelay = time.Second // for helpers that outlive a killed Git
	return cmd
}

var checkInstalled = sync.OnceValue(func() error {
	out, err := exec.Command("git", "version").Output()
	if err != nil {
		return fmt.Errorf("synclint needs Git %d.%d or later, and cannot run it: %w", oldestMajor, oldestMinor, err)
	}
	return checkVersion(string(out))
})

// checkVersion judges what "git version" prints. A version that cannot be read passes.
func checkVersion(text string) error {
	var major, minor int
	_, err := fmt.Sscanf(text, "git version %d.%d", &major, &minor)
	tooOld := err == nil && slices.Compare([]int{major, minor}, []int{oldestMajor, oldestMinor}) < 0
	if tooOld {
		return fmt.Errorf("synclint needs Git %d.%d or later, and this is Git %d.%d", oldestMajor, oldestMinor, major, minor)
	}
	return nil
}

// records splits output that was asked for with -z.
func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
