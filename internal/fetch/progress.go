package fetch

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/source"
)

// progress logs downloads and, on a terminal, keeps a status line beneath them.
type progress struct {
	out   io.Writer
	width int // 0 unless out is a terminal

	mu          sync.Mutex
	total, done int
	active      []source.Ref // the oldest first
}

func newProgress(out io.Writer, total int) *progress {
	if out == nil {
		out = io.Discard
	}
	p := &progress{out: out, total: total}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			p.width = width
		}
	}
	return p
}

// begin shows a source as under way until the returned function is called.
func (p *progress) begin(ref source.Ref) func() {
	p.update("", func() { p.active = append(p.active, ref) })
	return func() {
		p.update("", func() {
			i := slices.Index(p.active, ref)
			p.active = slices.Delete(p.active, i, i+1)
			p.done++
		})
	}
}

func (p *progress) fetched(ref source.Ref, version string) {
	line := "fetched " + ref.String()
	if version != "" && !strings.HasSuffix(ref.Version, version) {
		line += " (" + version + ")"
	}
	p.log(line)
}

func (p *progress) log(line string) {
	p.update(display.Line(line)+"\n", func() {})
}

// update changes the state, logs a line and redraws the status, which is
// empty when nothing is under way.
func (p *progress) update(line string, change func()) {
	const clearLine = "\r\x1b[K"
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	if p.width > 0 {
		line = clearLine + line
		if len(p.active) > 0 {
			line += display.Clip(display.Line(fmt.Sprintf("[%d/%d] fetching %s", p.done, p.total, p.active[0])), p.width-1)
		}
	}
	if line != "" {
		_, _ = io.WriteString(p.out, line) // Progress is not worth failing for.
	}
}
