package fetch

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/fetch/fetchtest"
	"github.com/synclint/synclint/internal/source"
)

func (b *bench) layer(mediaType, text string) fetchtest.Layer {
	return fetchtest.Layer{MediaType: mediaType, Data: fetchtest.Archive(b.t, "./", fetchtest.Files{"v": text})}
}

func (b *bench) artifact(version string) source.Ref {
	return source.Ref{Kind: source.OCI, URL: "oci://" + b.Host() + "/app", Version: version, PlainHTTP: true}
}

func TestChartsInARegistry(t *testing.T) {
	b := newBench(t)
	for _, tag := range []string{"1.0.0", "1.1.0_build.1", "v2.0.0", "latest"} {
		b.Push("charts/app", tag,
			fetchtest.Layer{MediaType: "application/vnd.cncf.helm.chart.provenance.v1.prov", Data: []byte("signed")},
			fetchtest.Layer{MediaType: fetchtest.ChartLayer, Data: b.Package("app", "0.0.0", fetchtest.Files{"v": tag})})
	}
	for wanted, got := range map[string]string{"1.0.0": "1.0.0", "1.x": "1.1.0_build.1", "1.1.0+build.1": "1.1.0_build.1", "2.0.0": "v2.0.0", "": "v2.0.0"} {
		for _, url := range []string{"oci://" + b.Host() + "/charts/", b.Host() + "/charts"} {
			assert.Equal(t, got, b.read(source.Ref{Kind: source.Chart, URL: url, Name: "app", Version: wanted}, "v"))
		}
	}
	assert.Equal(t, "latest", b.read(source.Ref{Kind: source.OCI, URL: "oci://" + b.Host() + "/charts/app"}, "app/v"))
	b.fails(source.Ref{Kind: source.Chart, URL: b.Host() + "/charts", Name: "app", Version: "9.0.0"}, "the registry has no charts/app:9.0.0")
}

func TestArtifacts(t *testing.T) {
	b := newBench(t)
	first := b.Push("app", "latest", b.layer("a", "first"), b.layer("b", "second"))
	b.Push("app", "1.2.0", b.layer("a", "1.2.0"))
	assert.Equal(t, "first", b.read(b.artifact(""), "v"))

	b.Push("app", "latest", b.layer("a", "moved"))
	assert.Equal(t, "moved", b.read(b.artifact(""), "v"))
	assert.Equal(t, "first", b.read(b.artifact("latest@"+first), "v"))

	ref := b.artifact(first)
	ref.MediaType = "b"
	assert.Equal(t, "second", b.read(ref, "v"))
	ref.MediaType = "c"
	b.fails(ref, "no layer of type c")
	ref = b.artifact("latest")
	ref.Range = "1.x"
	assert.Equal(t, "1.2.0", b.read(ref, "v"))

	b.Push("app", "text", fetchtest.Layer{MediaType: "a", Data: []byte("a")})
	b.fails(b.artifact("text"), "not a gzipped tar archive")
}

func TestArtifactWithWrongDigest(t *testing.T) {
	b := newBench(t)
	layer := b.layer("a", "first")
	pinned := b.Push("app", "latest", layer)
	b.Put("/v2/app/blobs/"+digest.FromBytes(layer.Data).String(), make([]byte, len(layer.Data)))
	b.fails(b.artifact("latest"), "wrong digest")

	b.Put("/v2/app/manifests/"+pinned, []byte(`{"layers": []}`))
	b.fails(b.artifact(pinned), "digest")
}

func TestRegistryCredentials(t *testing.T) {
	secret := base64.StdEncoding.EncodeToString([]byte(fetchtest.User + ":" + fetchtest.Password))
	for file, demand := range map[string]fetchtest.Middleware{"config.json": fetchtest.TokenAuth, "registry.json": fetchtest.BasicAuth} {
		b := newBench(t)
		storage := fetchtest.NewServer(t)
		b.Push("app", "latest", b.layer("a", "private"))
		storage.Push("app", "latest", b.layer("a", "private"))
		b.Use(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.Contains(r.URL.Path, "/blobs/") {
				next = http.RedirectHandler(storage.URL+r.URL.Path, http.StatusTemporaryRedirect)
			}
			demand(w, r, next)
		})
		b.configure(file, `{"auths": {%q: {"auth": %q}}}`, storage.Host(), secret)
		b.fails(b.artifact(""), "docker login")

		b.configure(file, `{"auths": {%q: {"auth": %q}}}`, b.Host(), secret)
		assert.Equal(t, "private", b.read(b.artifact(""), "v"))
		require.Len(t, storage.Requests("/"), 1)
		assert.Empty(t, storage.Requests("/")[0].Header.Get("Authorization"))
	}
}
