package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// workersOf lists the workers that a process has started.
func workersOf(pid int) []string {
	var workers []string
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for _, child := range strings.Fields(string(children)) {
			if env, _ := os.ReadFile("/proc/" + child + "/environ"); strings.Contains(string(env), "SYNCLINT_WORKER") {
				workers = append(workers, child)
			}
		}
	}
	return workers
}

func TestAnInterruptLeavesNoWorkerAndNoPartialEntry(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(fmt.Sprintf("/proc/self/task/%d/children", os.Getpid())); err != nil {
		t.Skip("this kernel does not list a process's children")
	}
	cache := t.TempDir()
	cmd := withBystander(t, chart("{{ range 99999999999 }}{{ range 99999999999 }}{{ end }}{{ end }}")).Command("lint", "--cache-dir", cache)
	var stdout strings.Builder
	cmd.Stdout = &stdout
	require.NoError(t, cmd.Start())
	var workers []string
	require.Eventually(t, func() bool {
		workers = workersOf(cmd.Process.Pid)
		return len(workers) > 0
	}, time.Minute, 10*time.Millisecond)

	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.Error(t, cmd.Wait())
	assert.Equal(t, exitInterrupted, cmd.ProcessState.ExitCode())
	assert.Empty(t, stdout.String())
	assert.Empty(t, filesUnder(t, cache))
	for _, worker := range workers {
		assert.NoDirExists(t, "/proc/"+worker)
	}
}
