package lint

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/synclint/synclint/render"
)

// progress tells a person at a terminal that a long run is alive, and on
// request where the time went.
type progress struct {
	log               io.Writer
	verbose, terminal bool
	began, last       time.Time
}

func newProgress(opts Options) *progress {
	file, isFile := opts.Log.(*os.File)
	now := time.Now()
	return &progress{opts.Log, opts.Verbose, isFile && term.IsTerminal(int(file.Fd())), now, now}
}

// step ends a part of the run.
func (p *progress) step(name string) {
	now := time.Now()
	if p.verbose {
		fmt.Fprintf(p.log, "%8.3f s  %s\n", now.Sub(p.last).Seconds(), name)
	}
	p.last = now
}

// watch shows a renderer's progress until the returned function is called.
func (p *progress) watch(r *render.Renderer) (stop func()) {
	done := make(chan struct{})
	var wg sync.WaitGroup
	if p.terminal {
		wg.Go(func() { p.show(r, done) })
	}
	return func() {
		close(done)
		wg.Wait()
		ran, reused := r.Progress()
		p.step(fmt.Sprintf("render (%d run, %d reused)", ran, reused))
	}
}

func (p *progress) show(r *render.Renderer, done <-chan struct{}) {
	const clearLine = "\r\x1b[K"
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for shown := false; ; {
		select {
		case <-done:
			if shown {
				fmt.Fprint(p.log, clearLine)
			}
			return
		case now := <-ticker.C:
			if elapsed := now.Sub(p.began); elapsed > time.Second {
				ran, reused := r.Progress()
				fmt.Fprintf(p.log, "%srendering: %d sources, %.0f s", clearLine, ran+reused, elapsed.Seconds())
				shown = true
			}
		}
	}
}
