package worker

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A Pool runs tasks on workers that it starts as they are needed.
type Pool struct {
	timeout time.Duration
	slots   chan *process // nil stands for a worker that is not started
	disk    *disk
	entries sync.Map // key to *entry

	ran, reused atomic.Int64
}

// NewPool returns a pool of at most size workers. With a cacheDir, results
// outlast the run.
func NewPool(size int, timeout time.Duration, cacheDir string) *Pool {
	p := &Pool{timeout: timeout, slots: make(chan *process, size), disk: openDisk(cacheDir)}
	for range size {
		p.slots <- nil
	}
	return p
}

// Close stops the workers. No task may be running.
func (p *Pool) Close() {
	var wg sync.WaitGroup
	for range cap(p.slots) {
		if w := <-p.slots; w != nil {
			wg.Go(w.stop)
		}
	}
	p.disk.trim()
	wg.Wait()
}

// Counts returns how many tasks were run, and how many answered from a cache.
func (p *Pool) Counts() (ran, reused int) { return int(p.ran.Load()), int(p.reused.Load()) }

type key = [sha256.Size]byte

// An entry holds the results of one task under different inputs.
type entry struct {
	mu       sync.Mutex
	loaded   bool
	variants []variant
}

type variant struct {
	Facts  []fact
	Result *Result
	// transient keeps the variant off the disk.
	transient bool
}

// A fact is a question that the task asked, and a digest of the answer.
type fact struct {
	Query  Query
	Digest key
}

func digest(a Answer) key {
	if !a.Found {
		return key{}
	}
	return sha256.Sum256([]byte(string(a.Digest[:]) + a.Path + "\x00" + strings.Join(a.Names, "\x00")))
}

func (v variant) holds(host Host) bool {
	return !slices.ContainsFunc(v.Facts, func(f fact) bool { return digest(host(f.Query)) != f.Digest })
}

// NewTask returns the task of the given kind for a request.
func NewTask(kind string, request any) Task {
	body, err := json.Marshal(request)
	if err != nil {
		body = []byte(err.Error()) // The handler reports it.
	}
	return Task{Kind: kind, Body: body}
}

// Run returns the result of a task, from a cache if host answers all that the
// task asked as it was answered then. If ctx ends, the result is meaningless.
func (p *Pool) Run(ctx context.Context, task Task, host Host) *Result {
	k := sha256.Sum256(slices.Concat([]byte(task.Kind+"\x00"), task.Body, task.Variant))
	task.Variant = nil
	found, _ := p.entries.LoadOrStore(k, &entry{})
	e := found.(*entry)
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.loaded {
		e.variants, e.loaded = p.disk.load(k), true
	}
	for _, v := range e.variants {
		if v.holds(host) {
			p.reused.Add(1)
			return v.Result
		}
	}

	var v variant
	v.Result = p.execute(ctx, task, func(q Query) Answer {
		a := host(q)
		if q.Op != Chart { // A chart's digest is part of the task.
			v.Facts = append(v.Facts, fact{q, digest(a)})
		}
		return a
	})
	p.ran.Add(1)
	if ctx.Err() == nil {
		v.transient = task.Sensitive || !storable(v.Result)
		e.variants = append(e.variants, v)
		if !v.transient {
			p.disk.store(k, e.variants)
		}
	}
	return v.Result
}

func (p *Pool) execute(ctx context.Context, task Task, host Host) *Result {
	w := <-p.slots
	defer func() { p.slots <- w }()
	if err := ctx.Err(); err != nil {
		return crashed(err.Error())
	}
	if w == nil {
		var err error
		if w, err = start(); err != nil {
			return crashed(err.Error())
		}
	}
	result, alive := w.do(ctx, task, host, p.timeout)
	if !alive {
		w = nil
	}
	return result
}
