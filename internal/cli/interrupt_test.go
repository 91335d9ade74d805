package cli

import (
	"context"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/testrepo"
)

// A countdown is a context that is cancelled once the program has asked it a
// number of times whether to stop. It places an interrupt without a clock.
type countdown struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

// runInterrupted runs a command line, and interrupts it after a number of
// checks. It reports whether the command got that far.
func runInterrupted(t *testing.T, checks int, args []string) (out outcome, interrupted bool) {
	t.Helper()
	inner, cancel := context.WithCancel(t.Context())
	defer cancel()
	ctx := &countdown{Context: inner, cancel: cancel}
	ctx.left.Store(int64(checks))
	var stdout strings.Builder
	status := Run(ctx, args, &stdout, io.Discard)
	return outcome{status: status, stdout: stdout.String()}, inner.Err() != nil
}

func TestAnInterruptAtAnyMomentGivesNoVerdict(t *testing.T) {
	// A case is run once for each of its checks, so only a sample of them is.
	const oneIn = 40
	for i, c := range testrepo.Cases(t, casesDir) {
		if i%oneIn != 0 {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			args := append([]string{"lint", c.Unpack(t).Dir, "--cache-dir", t.TempDir()}, c.Args()...)
			for checks := 0; ; checks++ {
				out, interrupted := runInterrupted(t, checks, args)
				if !interrupted {
					require.Positive(t, checks)
					return
				}
				assert.Equal(t, outcome{status: exitInterrupted}, out, "after %d checks", checks)
			}
		})
	}
}
