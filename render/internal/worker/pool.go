package worker

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/synclint/synclint/internal/model"
)

// A Pool runs tasks on workers that it starts as they are needed.
type Pool struct {
	timeout time.Duration
	// slots holds a token for each task that is running.
	slots   chan struct{}
	disk    *disk
	entries sync.Map // key to *entry

	mu sync.Mutex
	// idle holds the workers that wait for a task. The last one has worked most
	// recently, and so is the most likely to have a chart parsed already.
	idle []*process

	ran, reused atomic.Int64
	// hadSensitive is true once a task has been Sensitive.
	hadSensitive atomic.Bool
}

// NewPool returns a pool of at most size workers. With a cacheDir, results
// outlast the run.
func NewPool(size int, timeout time.Duration, cacheDir string) *Pool {
	return &Pool{timeout: timeout, slots: make(chan struct{}, size), disk: openDisk(cacheDir)}
}

// Prepare starts a worker ahead of the first task, unless a cache may make that
// needless. Starting one takes as long as rendering a small chart.
func (p *Pool) Prepare() {
	if p.disk.exists() || Requested() {
		return
	}
	w, _ := start() // The first task tries again, and reports the fault.
	p.putIdle(w)
}

// takeIdle returns nil if no worker is waiting.
func (p *Pool) takeIdle() *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	w := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return w
}

// putIdle ignores nil.
func (p *Pool) putIdle(w *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w != nil {
		p.idle = append(p.idle, w)
	}
}

// UseHistory lets the disk keep the results that may hold a Secret's value.
// trees yields the Git tree IDs of HEAD and of recent commits, HEAD's first, and
// is read at most once. UseHistory must be called before Run.
func (p *Pool) UseHistory(trees iter.Seq[string]) {
	if p.disk != nil {
		p.disk.repositoryKey = sync.OnceValue(func() []byte { return p.disk.findRepositoryKey(trees) })
	}
}

// Close stops the workers. No task may be running.
func (p *Pool) Close() {
	var wg sync.WaitGroup
	for w := p.takeIdle(); w != nil; w = p.takeIdle() {
		wg.Go(w.stop)
	}
	p.disk.trim()
	wg.Wait()
}

// Counts returns how many tasks were run, and how many answered from a cache.
func (p *Pool) Counts() (ran, reused int) { return int(p.ran.Load()), int(p.reused.Load()) }

// NewTask returns the task of the given kind for a request.
func NewTask(kind string, request any) Task {
	body, err := model.EncodeJSON(request)
	if err != nil {
		body = []byte(err.Error()) // The handler reports it.
	}
	return Task{Kind: kind, Body: body}
}

// Run returns the result of a task, from a cache if host answers all that the
// task asked as it was answered then. If ctx ends, the result is meaningless.
func (p *Pool) Run(ctx context.Context, task Task, host Host) *Result {
	k := derive([]byte(task.Kind), task.Body, task.Variant)
	task.Variant = nil
	if task.Sensitive {
		p.hadSensitive.Store(true)
	}
	found, _ := p.entries.LoadOrStore(k, &entry{task: k})
	e := found.(*entry)
	e.mu.Lock()
	defer e.mu.Unlock()
	if result := e.find(p.disk, host); result != nil {
		p.reused.Add(1)
		return result
	}

	v := p.execute(ctx, task, k, host)
	p.ran.Add(1)
	if ctx.Err() == nil {
		e.variants = append(e.variants, v)
		if p.disk != nil {
			v.privacy = max(v.privacy, privacyOf(task, v.result))
			p.disk.store(k, v.privacy, e.variants)
		}
	}
	return v.result
}

// maxAttempts bounds how often a task is started. A worker that ends for no
// reason of its own was killed from outside, as by the kernel when the machine
// is short of memory, and another is likely to succeed.
const maxAttempts = 3

func (p *Pool) execute(ctx context.Context, task Task, k key, host Host) *variant {
	p.slots <- struct{}{}
	w := p.takeIdle()
	defer func() {
		p.putIdle(w)
		<-p.slots
	}()
	for attempt := 1; ; attempt++ {
		v := &variant{inputs: k}
		err := ctx.Err()
		if err == nil && w == nil {
			w, err = start()
		}
		if err != nil {
			v.result = crashed(err.Error())
			return v
		}
		var end ending
		v.result, end = w.do(ctx, task, v.recording(host, p.disk != nil), p.timeout)
		if end != finished {
			w = nil
		}
		if end != killed || attempt == maxAttempts {
			return v
		}
	}
}
