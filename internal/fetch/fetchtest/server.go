// Package fetchtest serves charts, OCI artifacts and Git repositories on
// loopback, each by its real protocol, for tests.
package fetchtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The only login that a private server accepts.
const (
	User     = "reader"
	Password = "opensesame"
)

// Files maps paths to their content.
type Files map[string]string

// A Middleware stands between a Server's clients and its content.
type Middleware func(w http.ResponseWriter, r *http.Request, next http.Handler)

// A Server serves files at their paths, a registry under /v2/ and Git
// repositories under /git/.
type Server struct {
	*httptest.Server
	t    *testing.T
	repo string // the directory of the Git repositories

	mu         sync.Mutex
	documents  map[string]document
	releases   map[string][]release
	tags       map[string][]string
	middleware Middleware
	requests   []*http.Request
}

type document struct {
	data   []byte
	header http.Header
}

// NewServer starts a server that stops when the test ends.
func NewServer(t *testing.T) *Server {
	t.Helper()
	s := &Server{t: t, repo: t.TempDir(), documents: map[string]document{}, releases: map[string][]release{}, tags: map[string][]string{}}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

// Isolate hides the user's own credentials and settings from the test. It
// returns the directory that holds repositories.yaml (Helm's), config.json
// (Docker's), registry.json (Helm's) and gitconfig in their place.
func Isolate(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(dir, "repositories.yaml"))
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(dir, "registry.json"))
	t.Setenv("DOCKER_CONFIG", dir)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(dir, "gitconfig"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_COUNT", "0")
	t.Setenv("no_proxy", "*")
	return dir
}

// Host returns the server's host and port.
func (s *Server) Host() string { return s.Listener.Addr().String() }

// Use replaces the middleware. Nil removes it.
func (s *Server) Use(m Middleware) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.middleware = m
}

// Requests returns the requests so far whose path holds part.
func (s *Server) Requests(part string) []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r *http.Request) bool { return !strings.Contains(r.URL.Path, part) })
}

// Put serves data at a path, and returns its URL.
func (s *Server) Put(path string, data []byte) string {
	s.put(path, document{data: data})
	return s.URL + path
}

func (s *Server) put(path string, d document) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.documents[path] = d
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r.Clone(r.Context()))
	middleware := s.middleware
	s.mu.Unlock()
	if middleware == nil {
		s.serve(w, r)
		return
	}
	middleware(w, r, http.HandlerFunc(s.serve))
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	d, ok := s.documents[r.URL.Path]
	s.mu.Unlock()
	switch {
	case ok:
		maps.Copy(w.Header(), d.header)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(d.data))
	case strings.HasPrefix(r.URL.Path, "/git/"):
		s.serveGit(w, r)
	case strings.HasSuffix(r.URL.Path, "/tags/list"):
		s.serveTags(w, r)
	default:
		http.NotFound(w, r)
	}
}

// BasicAuth is a Middleware that demands User and Password.
func BasicAuth(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if user, password, _ := r.BasicAuth(); user != User || password != Password {
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	next.ServeHTTP(w, r)
}

// Archive returns files as a gzipped tar archive, with prefix before each path.
func Archive(t *testing.T, prefix string, files Files) []byte {
	t.Helper()
	var b bytes.Buffer
	zipped := gzip.NewWriter(&b)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: prefix + name, Mode: 0o644, Size: int64(len(files[name]))}))
		_, err := archive.Write([]byte(files[name]))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	require.NoError(t, zipped.Close())
	return b.Bytes()
}

// Write saves files beneath dir.
func (files Files) Write(t *testing.T, dir string) {
	t.Helper()
	for name, text := range files {
		full := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(full), 0o700))
		require.NoError(t, os.WriteFile(full, []byte(text), 0o600))
	}
}
