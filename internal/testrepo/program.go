package testrepo

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/render"
)

const asProgram = "SYNCLINT_TEST_AS_PROGRAM"

// Main is the TestMain of a package whose tests render. It lets the test binary
// serve as a worker and, given the program's main, as the program.
func Main(m *testing.M, program func() int) {
	render.ServeIfWorker()
	if program != nil && os.Getenv(asProgram) != "" {
		os.Exit(program())
	}
	cache, err := os.MkdirTemp("", "synclint-test-")
	if err != nil || os.Setenv("SYNCLINT_CACHE_DIR", cache) != nil {
		panic("tests need a cache directory of their own")
	}
	status := m.Run()
	_ = os.RemoveAll(cache)
	os.Exit(status)
}

// Program prepares a run of the program, as a process that inherits no
// environment.
func Program(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.Command(self, args...)
	cmd.Env = []string{asProgram + "=1"}
	return cmd
}

// Command prepares a run of the program, as a process, in the repository.
func (r *Repo) Command(args ...string) *exec.Cmd {
	r.t.Helper()
	cmd := Program(r.t, args...)
	cmd.Dir = r.Dir
	cmd.Env = append(os.Environ(), cmd.Env...)
	return cmd
}
