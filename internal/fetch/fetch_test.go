package fetch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/fetch/fetchtest"
	"github.com/synclint/synclint/internal/source"
)

// A bench is a server, a cache and a user without credentials.
type bench struct {
	*fetchtest.Server
	t     *testing.T
	home  string
	cache *source.Cache
	opts  Options
}

func newBench(t *testing.T) *bench {
	t.Helper()
	home := fetchtest.Isolate(t)
	return &bench{fetchtest.NewServer(t), t, home, source.NewCache(t.TempDir()), Options{Backoff: time.Millisecond}}
}

// fetch fetches a source in a run of its own.
func (b *bench) fetch(ref source.Ref) error {
	return New(b.cache, b.opts).Fetch(b.t.Context(), []source.Ref{ref})[ref]
}

// read fetches a source and returns one of its files.
func (b *bench) read(ref source.Ref, name string) string {
	b.t.Helper()
	require.NoError(b.t, b.fetch(ref), ref)
	files, err := b.cache.Open(ref)
	require.NoError(b.t, err)
	data, err := files.ReadFile(name)
	require.NoError(b.t, err)
	return string(data)
}

// fails checks that a source is neither fetched nor cached.
func (b *bench) fails(ref source.Ref, cause string) {
	b.t.Helper()
	err := b.fetch(ref)
	require.ErrorContains(b.t, err, cause, ref)
	assert.NotContains(b.t, err.Error(), fetchtest.Password)
	_, err = b.cache.Open(ref)
	require.ErrorIs(b.t, err, source.ErrNotCached)
}

func (b *bench) configure(name, format string, args ...any) {
	fetchtest.Files{name: fmt.Sprintf(format, args...)}.Write(b.t, b.home)
}

// everyKind publishes a source of each kind, and returns them by the part of
// the path at which their content is downloaded.
func (b *bench) everyKind() map[string]source.Ref {
	b.Push("app", "latest", fetchtest.Layer{MediaType: fetchtest.ChartLayer, Data: b.Package("app", "1.0.0", nil)})
	b.Commit("app", fetchtest.Files{"a": "1"})
	return map[string]source.Ref{
		".tgz":            {Kind: source.Chart, URL: b.AddChart("app", "1.0.0", nil), Name: "app"},
		"/blobs/":         {Kind: source.OCI, URL: "oci://" + b.Host() + "/app", PlainHTTP: true},
		"git-upload-pack": {Kind: source.Git, URL: b.GitURL("app")},
		"/a.yaml":         {Kind: source.File, URL: b.Put("/a.yaml", []byte("a: 1\n"))},
	}
}

// cut breaks off the first n answers for a path halfway.
func cut(part string, n int32) fetchtest.Middleware {
	var seen atomic.Int32
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !strings.Contains(r.URL.Path, part) || seen.Add(1) > n {
			next.ServeHTTP(w, r)
			return
		}
		whole := httptest.NewRecorder()
		next.ServeHTTP(whole, r)
		w.Header().Set("Content-Type", whole.Header().Get("Content-Type"))
		w.Header().Set("Content-Length", strconv.Itoa(whole.Body.Len()))
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
	}
}

func TestCutConnections(t *testing.T) {
	b := newBench(t)
	for part, ref := range b.everyKind() {
		b.Use(cut(part, 100))
		b.fails(ref, "")
		assert.Len(t, b.Requests(part), 3, "retries are bounded")
		b.Use(cut(part, 2))
		assert.NoError(t, b.fetch(ref), ref)
	}
}

func TestOnlyPassingFailuresAreRetried(t *testing.T) {
	for status, attempts := range map[int]int{http.StatusServiceUnavailable: 3, http.StatusTooManyRequests: 3, http.StatusNotFound: 1} {
		b := newBench(t)
		b.Use(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(status) })
		b.fails(source.Ref{Kind: source.File, URL: b.URL + "/a?token=" + fetchtest.Password}, http.StatusText(status))
		assert.Len(t, b.Requests("/a"), attempts)
	}
}

func TestSilentServers(t *testing.T) {
	b := newBench(t)
	b.Use(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if r.URL.Path == "/body" {
			assert.NoError(t, http.NewResponseController(w).Flush())
		}
		<-r.Context().Done()
	})
	b.opts.Stall = 50 * time.Millisecond
	b.fails(source.Ref{Kind: source.File, URL: b.URL + "/header"}, b.Host())
	b.fails(source.Ref{Kind: source.File, URL: b.URL + "/body"}, b.Host())
	b.opts = Options{Timeout: 20 * time.Millisecond}
	b.fails(source.Ref{Kind: source.File, URL: b.URL + "/body"}, "not done after 20ms")
}

func TestOneFailureStopsNoOther(t *testing.T) {
	b := newBench(t)
	missing := source.Ref{Kind: source.File, URL: b.URL + "/missing"}
	refs := []source.Ref{missing}
	for _, ref := range b.everyKind() {
		refs = append(refs, ref, ref)
	}
	var log strings.Builder
	failed := New(b.cache, Options{Log: &log}).Fetch(t.Context(), refs)
	assert.Len(t, failed, 1)
	require.ErrorContains(t, failed[missing], "404")
	assert.Equal(t, 4, strings.Count(log.String(), "fetched "))
	assert.Contains(t, log.String(), "fetched chart app from "+b.URL+"/charts (1.0.0)\n")
	assert.NotContains(t, log.String(), "\r")
}

func TestAFailedRefreshKeepsTheCachedCopy(t *testing.T) {
	b := newBench(t)
	refs := b.everyKind()
	for _, ref := range refs {
		require.NoError(t, b.fetch(ref))
	}
	b.Close()
	for _, ref := range refs {
		require.Error(t, b.fetch(ref))
		_, err := b.cache.Open(ref)
		assert.NoError(t, err)
	}
}

func TestHostsThatAreNotAllowedAreNotContacted(t *testing.T) {
	b := newBench(t)
	front := fetchtest.NewServer(t)
	front.Use(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, b.URL+r.URL.RequestURI(), http.StatusFound)
	})
	b.opts.AllowedHosts = []string{front.Host()}
	refs := b.everyKind()
	redirected := func(ref source.Ref) source.Ref {
		ref.URL = strings.Replace(ref.URL, b.Host(), front.Host(), 1)
		return ref
	}
	for _, ref := range refs {
		b.fails(ref, "fetch.allowedHosts")
		b.fails(redirected(ref), "fetch.allowedHosts")
	}
	assert.Empty(t, b.Requests("/"))

	b.opts.AllowedHosts = []string{"127.0.0.1"}
	for _, ref := range refs {
		assert.NoError(t, b.fetch(redirected(ref)), ref)
	}
}

func TestLocalFilesAreRefused(t *testing.T) {
	b := newBench(t)
	for _, kind := range []source.Kind{source.Chart, source.Git, source.File} {
		b.fails(source.Ref{Kind: kind, URL: "file://" + b.home, Name: "app"}, "not local files")
	}
}

func TestFilesAreRefreshed(t *testing.T) {
	b := newBench(t)
	ref := source.Ref{Kind: source.File, URL: b.Put("/a.yaml", []byte("one"))}
	assert.Equal(t, "one", b.read(ref, source.FileName))
	b.Put("/a.yaml", []byte("two"))
	assert.Equal(t, "two", b.read(ref, source.FileName))
}

func TestProgressOnATerminal(t *testing.T) {
	var screen strings.Builder
	p := &progress{out: &screen, width: 30, total: 1}
	ref := source.Ref{Kind: source.File, URL: "https://example.com/a"}
	end := p.begin(ref)
	p.fetched(ref, "")
	end()
	frames := strings.Split(screen.String(), "\r\x1b[K")
	require.Len(t, frames, 4)
	assert.Regexp(t, `^\[0/1\] fetching file .{1,9}$`, frames[1])
	assert.Equal(t, "fetched file https://example.com/a\n"+frames[1], frames[2])
	assert.Empty(t, frames[3])
}
