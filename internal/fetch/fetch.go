// Package fetch downloads remote sources into the cache.
//
// Their URLs come from the repository, which in a pull request anyone can
// write. So every address passes a guard, and a credential goes only to the
// origin that it was stored for.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synclint/synclint/internal/source"
)

// parallel is how many sources are fetched at once.
const parallel = 8

// Options configures a Fetcher. The zero value is usable.
type Options struct {
	// AllowedHosts are globs of the hosts that may be contacted. Nil allows all.
	AllowedHosts []string
	// Log receives a line for each download, and progress if it is a terminal.
	Log io.Writer
	// Timeout bounds the fetching of one source. The default is five minutes.
	Timeout time.Duration
	// Stall bounds a server's silence. The default is 30 seconds.
	Stall time.Duration
	// Backoff is the pause before the first retry. The default is a second.
	Backoff time.Duration
}

// A Fetcher serves one run: it asks for each source, and each index, only once.
type Fetcher struct {
	cache   *source.Cache
	opts    Options
	guard   guard
	network *network
	logins  *logins

	outcomes memo[source.Ref, struct{}]
	indexes  memo[string, index]
	// parsing is held while an index is parsed, which takes many times its size.
	parsing sync.Mutex
}

// New returns a Fetcher that fills cache.
func New(cache *source.Cache, opts Options) *Fetcher {
	opts.Timeout = cmp.Or(opts.Timeout, 5*time.Minute)
	opts.Stall = cmp.Or(opts.Stall, 30*time.Second)
	opts.Backoff = cmp.Or(opts.Backoff, time.Second)
	g := guard{allowed: opts.AllowedHosts, lookup: net.DefaultResolver.LookupNetIP}
	return &Fetcher{cache: cache, opts: opts, guard: g, network: newNetwork(g, opts.Stall), logins: newLogins()}
}

// Fetch brings sources into the cache, or up to date if they can move, as
// ranges and branches do. It returns an error for each source that failed; one
// that was cached before stays so. Errors give the cause alone, not the source.
func (f *Fetcher) Fetch(ctx context.Context, refs []source.Ref) map[source.Ref]error {
	defer f.network.closeIdle()
	progress := newProgress(f.opts.Log, len(refs))

	errs := make([]error, len(refs))
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, ref := range refs {
		group.Go(func() error {
			defer progress.begin(ref)()
			_, errs[i] = f.outcomes.do(ref, func() (struct{}, error) { return struct{}{}, f.update(ctx, ref, progress) })
			return nil
		})
	}
	_ = group.Wait() // One failure must stop no other source, so none is returned.
	if err := f.cache.Trim(source.MaxCacheBytes); err != nil {
		progress.log(err.Error())
	}

	failed := map[source.Ref]error{}
	for i, err := range errs {
		if err != nil {
			failed[refs[i]] = err
		}
	}
	return failed
}

// A result is a fetched source. Content is nil if the revision is the one that
// the cache already has.
type result struct {
	version  string // what a range led to, for people
	revision string
	content  *source.Content
}

func (f *Fetcher) update(ctx context.Context, ref source.Ref, progress *progress) error {
	have, cached := f.cache.Revision(ref)
	if cached && isPinned(ref) {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, f.opts.Timeout, fmt.Errorf("not done after %s", f.opts.Timeout))
	defer cancel()
	r, err := f.get(ctx, ref, have)
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return explain(err)
	case r.content == nil:
		return nil
	}
	if err := f.cache.Put(ref, r.revision, r.content); err != nil {
		return err
	}
	progress.fetched(ref, r.version)
	return nil
}

func (f *Fetcher) get(ctx context.Context, ref source.Ref, have string) (result, error) {
	switch {
	case ctx.Err() != nil:
		return result{}, ctx.Err()
	case ref.Kind == source.File:
		return f.file(ctx, ref, have)
	case ref.Kind == source.Git:
		return retry(ctx, f.opts.Backoff, func() (result, error) { return f.gitRevision(ctx, ref, have) })
	case ref.Kind == source.OCI, ref.Kind == source.Chart && isRegistry(ref.URL):
		return f.artifact(ctx, ref, have)
	case ref.Kind == source.Chart:
		return f.chart(ctx, ref, have)
	}
	return result{}, errors.New("this kind of source cannot be fetched")
}

// A memo runs a function once for each key, however many goroutines ask.
type memo[K comparable, V any] struct {
	mu    sync.Mutex
	calls map[K]func() (V, error)
}

func (m *memo[K, V]) do(key K, fn func() (V, error)) (V, error) {
	m.mu.Lock()
	call := m.calls[key]
	if call == nil {
		if m.calls == nil {
			m.calls = map[K]func() (V, error){}
		}
		call = sync.OnceValues(fn)
		m.calls[key] = call
	}
	m.mu.Unlock()
	return call()
}
