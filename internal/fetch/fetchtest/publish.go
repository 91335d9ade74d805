package fetchtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/cgi" //nolint:gosec // It runs git http-backend, for tests.
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// ChartLayer is the media type of a chart in a registry.
const ChartLayer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

type release struct {
	Version string   `json:"version"`
	Digest  string   `json:"digest"`
	URLs    []string `json:"urls"`
}

// Package returns a chart's archive, with a Chart.yaml beside the given files.
func (s *Server) Package(name, version string, files Files) []byte {
	all := Files{"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", name, version)}
	maps.Copy(all, files)
	return Archive(s.t, name+"/", all)
}

// AddChart publishes a chart in the server's Helm repository, and returns the
// repository's URL.
func (s *Server) AddChart(name, version string, files Files) string {
	archive := s.Package(name, version, files)
	file := name + "-" + version + ".tgz"
	s.Put("/charts/"+file, archive)
	s.releases[name] = append(s.releases[name], release{version, digest.FromBytes(archive).Encoded(), []string{file}})
	index, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "entries": s.releases})
	require.NoError(s.t, err)
	s.Put("/charts/index.yaml", index)
	return s.URL + "/charts"
}

// A Layer is a part of an artifact.
type Layer struct {
	MediaType string
	Data      []byte
}

// Push publishes an artifact in the registry, and returns its digest.
func (s *Server) Push(repository, tag string, layers ...Layer) string {
	manifest := ocispec.Manifest{MediaType: ocispec.MediaTypeImageManifest, Config: ocispec.DescriptorEmptyJSON}
	manifest.SchemaVersion = 2
	for _, layer := range layers {
		d := digest.FromBytes(layer.Data)
		s.Put("/v2/"+repository+"/blobs/"+d.String(), layer.Data)
		manifest.Layers = append(manifest.Layers, ocispec.Descriptor{MediaType: layer.MediaType, Digest: d, Size: int64(len(layer.Data))})
	}
	data, err := json.Marshal(manifest)
	require.NoError(s.t, err)
	d := digest.FromBytes(data).String()
	for _, reference := range []string{tag, d} {
		s.put("/v2/"+repository+"/manifests/"+reference, document{data, http.Header{"Content-Type": {manifest.MediaType}, "Docker-Content-Digest": {d}}})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tags[repository] = append(s.tags[repository], tag)
	return d
}

// serveTags gives one tag to a page, so that clients have to follow the links.
func (s *Server) serveTags(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	tags := slices.Compact(slices.Sorted(slices.Values(s.tags[strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, "/v2/"), "/tags/list")])))
	s.mu.Unlock()
	tags = tags[slices.Index(tags, r.FormValue("last"))+1:]
	if len(tags) > 1 {
		w.Header().Set("Link", fmt.Sprintf(`<%s?last=%s>; rel="next"`, r.URL.Path, tags[0]))
	}
	_ = json.NewEncoder(w).Encode(map[string][]string{"tags": tags[:min(1, len(tags))]}) // The client may have gone.
}

// TokenAuth is a Middleware that demands a bearer token, as Docker Hub and
// GitHub's registry do, and gives one for User and Password.
func TokenAuth(w http.ResponseWriter, r *http.Request, next http.Handler) {
	switch {
	case r.URL.Path == "/token":
		BasicAuth(w, r, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"token": "granted"}`) }))
	case r.Header.Get("Authorization") == "Bearer granted":
		next.ServeHTTP(w, r)
	default:
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token",service="test"`, r.Host))
		w.WriteHeader(http.StatusUnauthorized)
	}
}

// GitURL returns the URL of a Git repository.
func (s *Server) GitURL(repository string) string { return s.URL + "/git/" + repository }

// Commit adds files to the branch main of a Git repository, which it creates
// if need be, and returns the commit.
func (s *Server) Commit(repository string, files Files) string {
	files.Write(s.t, filepath.Join(s.repo, repository))
	s.Git(repository, "init", "--quiet", "--initial-branch=main")
	s.Git(repository, "add", "--", ".")
	s.Git(repository, "commit", "--quiet", "--message=Change")
	return s.Git(repository, "rev-parse", "HEAD")
}

// Git runs a command in a repository, and returns its output.
func (s *Server) Git(repository string, args ...string) string {
	cmd := exec.CommandContext(s.t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = filepath.Join(s.repo, repository)
	out, err := cmd.CombinedOutput()
	require.NoError(s.t, err, string(out))
	return strings.TrimSpace(string(out))
}

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	git, _ := exec.LookPath("git") // Commit has needed it already.
	backend := cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: "/git", Env: []string{"GIT_PROJECT_ROOT=" + s.repo, "GIT_HTTP_EXPORT_ALL=1"}}
	backend.ServeHTTP(w, r)
}
