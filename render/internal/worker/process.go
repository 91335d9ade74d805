package worker

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// A process is a running worker.
type process struct {
	cmd     *exec.Cmd
	in      *bufio.Writer
	encoder *gob.Encoder
	decoder *gob.Decoder
	stderr  lastWords
}

func start() (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("start worker: %w", err)
	}
	p := &process{cmd: exec.Command(self)}
	// With no PATH, Kustomize cannot run git or helm; with no credentials and
	// no time zone, templates can neither read nor depend on them. One task runs
	// at a time and leaves little behind, so collecting rarely is cheap.
	p.cmd.Env = []string{marker + "=1", "PATH=", "TZ=UTC", "GOMAXPROCS=1", "GOGC=400", "GOMEMLIMIT=400MiB", "GOTRACEBACK=none"}
	p.cmd.Stderr = &p.stderr
	stdin, inErr := p.cmd.StdinPipe()
	stdout, outErr := p.cmd.StdoutPipe()
	err = errors.Join(inErr, outErr)
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start worker: %w", err)
	}
	p.in = bufio.NewWriter(stdin)
	p.encoder = gob.NewEncoder(p.in)
	p.decoder = gob.NewDecoder(stdout)
	return p, nil
}

// An ending says how a task ended. Unless it is finished, so has its process.
type ending uint8

const (
	finished ending = iota
	overLimit
	killed
)

// do runs a task. If that does not finish, the result says why.
func (p *process) do(ctx context.Context, task Task, host Host, timeout time.Duration) (*Result, ending) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	disarm := context.AfterFunc(ctx, p.kill)
	result, err := p.converse(task, host)
	inTime := disarm()
	if inTime && err == nil {
		return result, finished
	}
	p.stop()
	switch {
	case ctx.Err() != nil:
		return exceeded(fmt.Sprintf("%g s", timeout.Seconds())), overLimit
	case p.stderr.outOfMemory:
		return exceeded(fmt.Sprintf("%d GiB of memory", maxMemory>>30)), overLimit
	case p.stderr.outOfStack:
		return exceeded(fmt.Sprintf("%d MiB of stack, as endless recursion does", maxStack>>20)), overLimit
	}
	return crashed(p.cmd.ProcessState.String()), killed
}

func (p *process) converse(task Task, host Host) (*Result, error) {
	var message any = task
	for {
		if err := errors.Join(p.encoder.Encode(message), p.in.Flush()); err != nil {
			return nil, err
		}
		var r reply
		if err := p.decoder.Decode(&r); err != nil {
			return nil, err
		}
		if r.Query == nil {
			if r.Result == nil {
				r.Result = &Result{} // gob leaves out what is empty.
			}
			return r.Result, nil
		}
		message = host(*r.Query)
	}
}

func (p *process) kill() { _ = p.cmd.Process.Kill() }

func (p *process) stop() {
	p.kill()
	_ = p.cmd.Wait() // It was killed.
}

// lastWords notes why the Go runtime gave up, and keeps none of the text, which
// may quote a Secret.
type lastWords struct{ outOfMemory, outOfStack bool }

func (w *lastWords) Write(text []byte) (int, error) {
	w.outOfMemory = w.outOfMemory || bytes.Contains(text, []byte("out of memory")) || bytes.Contains(text, []byte("cannot allocate"))
	w.outOfStack = w.outOfStack || bytes.Contains(text, []byte("stack overflow"))
	return len(text), nil
}
