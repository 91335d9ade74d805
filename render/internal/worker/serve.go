package worker

import (
	"bufio"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

// The limits on one task.
const (
	DefaultTimeout = 60 * time.Second
	maxMemory      = 2 << 30
	maxStack       = 64 << 20
	maxOutputBytes = 128 << 20
	maxOutputDocs  = 20_000
)

// BeyondLimits is the remedy for a source that exceeds a limit.
const BeyondLimits = "make the source smaller, or check it by other means"

// marker is the environment variable that makes this program a worker.
const marker = "SYNCLINT_WORKER"

// A Handler does one kind of task.
type Handler func(body []byte, ask Host) *Result

// Handle adapts a function that takes a typed request.
func Handle[T any](run func(T, Host) *Result) Handler {
	return func(body []byte, ask Host) *Result {
		var request T
		if err := json.Unmarshal(body, &request); err != nil {
			return crashed(err.Error())
		}
		return run(request, ask)
	}
}

// Requested reports whether this process was started as a worker.
func Requested() bool { return os.Getenv(marker) != "" }

// Serve does the tasks that arrive on standard input until that is closed.
func Serve(handlers map[string]Handler) error {
	confine()
	out := bufio.NewWriter(os.Stdout)
	os.Stdout = os.Stderr // A library that prints must not corrupt the protocol.
	encoder := gob.NewEncoder(out)
	decoder := gob.NewDecoder(os.Stdin)
	send := func(r reply) error { return errors.Join(encoder.Encode(r), out.Flush()) }
	ask := func(q Query) (a Answer) {
		if send(reply{Query: &q}) != nil || decoder.Decode(&a) != nil {
			os.Exit(1) // The parent is gone.
		}
		return a
	}
	for {
		var task Task
		err := decoder.Decode(&task)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read task: %w", err)
		}
		if err := send(reply{Result: run(handlers[task.Kind], task, ask)}); err != nil {
			return fmt.Errorf("write result: %w", err)
		}
	}
}

func confine() {
	debug.SetMaxStack(maxStack)
	limitMemory(maxMemory)
	log.SetOutput(io.Discard)
	// Kustomize fetches URLs behind its file system's back.
	http.DefaultTransport = offline{}
	// A worker that spins would not notice its parent being killed.
	go func(parent int) {
		for range time.Tick(time.Second) {
			if os.Getppid() != parent {
				os.Exit(1)
			}
		}
	}(os.Getppid())
}

// ErrOffline is what any HTTP request from a worker ends in.
var ErrOffline = errors.New("synclint renders offline")

type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) { return nil, ErrOffline }

func run(handle Handler, task Task, ask Host) (result *Result) {
	defer func() {
		if p := recover(); p != nil {
			result = crashed(describePanic(p))
		}
	}()
	result = handle(task.Body, ask)
	size := 0
	for _, doc := range result.Docs {
		size += len(doc.Data)
	}
	if size > maxOutputBytes || len(result.Docs) > maxOutputDocs {
		return exceeded(fmt.Sprintf("%d MiB or %d objects of output", maxOutputBytes>>20, maxOutputDocs))
	}
	return result
}

// describePanic passes on only what the Go runtime says. A library's own panic
// may quote its input, which may be a Secret.
func describePanic(p any) string {
	if fault, ok := p.(runtime.Error); ok {
		return fault.Error()
	}
	return "a library gave up on its input"
}

func crashed(cause string) *Result {
	problem := &Problem{Message: "the renderer crashed: " + cause, Remedy: "check that the source renders with the controller's own tool"}
	return &Result{Problem: problem, interrupted: true}
}

func exceeded(limit string) *Result {
	problem := &Problem{Message: "rendering exceeds the limit of " + limit, Remedy: BeyondLimits}
	return &Result{Problem: problem, interrupted: true}
}
