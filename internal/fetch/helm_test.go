package fetch

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/fetch/fetchtest"
	"github.com/synclint/synclint/internal/source"
)

func (b *bench) chart(version string) source.Ref {
	return source.Ref{Kind: source.Chart, URL: b.URL + "/charts", Name: "app", Version: version}
}

func (b *bench) addCharts(versions ...string) {
	for _, version := range versions {
		b.AddChart("app", version, fetchtest.Files{"v": version})
	}
}

func TestChartVersions(t *testing.T) {
	b := newBench(t)
	b.addCharts("1.9.0", "1.10.0", "1.2.3", "v2.0.0", "3.0.0-rc.1")
	for wanted, got := range map[string]string{
		"": "v2.0.0", "1.x": "1.10.0", "1.2.3": "1.2.3", "2.0.0": "v2.0.0", ">=1.0.0 <1.10.0": "1.9.0", ">=3.0.0-0": "3.0.0-rc.1",
	} {
		assert.Equal(t, got, b.read(b.chart(wanted), "v"), wanted)
	}
	b.fails(b.chart("4.x"), "no version matches 4.x; the highest is 3.0.0-rc.1")
	b.fails(b.chart("main"), "neither a version")
	b.fails(source.Ref{Kind: source.Chart, URL: b.URL + "/charts/", Name: "other"}, "no chart named other")
	b.Put("/index.yaml", []byte("text"))
	b.fails(source.Ref{Kind: source.Chart, URL: b.URL, Name: "app"}, "not the index")
}

func TestEachIndexIsFetchedOnce(t *testing.T) {
	b := newBench(t)
	b.addCharts("1.0.0", "2.0.0")
	f := New(b.cache, b.opts)
	assert.Empty(t, f.Fetch(t.Context(), []source.Ref{b.chart("1.x"), b.chart("2.x")}))
	assert.Empty(t, f.Fetch(t.Context(), []source.Ref{b.chart("*")}))
	assert.Len(t, b.Requests("index.yaml"), 1)
}

func TestRangesAreRefreshedAndPinsAreNot(t *testing.T) {
	b := newBench(t)
	b.addCharts("1.0.0")
	for range 2 {
		require.NoError(t, b.fetch(b.chart("1.0.0")))
	}
	assert.Len(t, b.Requests("/"), 2)
	for range 2 {
		require.NoError(t, b.fetch(b.chart("1.x")))
	}
	assert.Len(t, b.Requests(".tgz"), 2, "an unchanged range costs only the index")
	b.addCharts("1.1.0")
	assert.Equal(t, "1.1.0", b.read(b.chart("1.x"), "v"))
}

func TestChartWithWrongDigest(t *testing.T) {
	b := newBench(t)
	b.addCharts("1.0.0")
	b.Put("/charts/app-1.0.0.tgz", b.Package("app", "1.0.0", nil))
	b.fails(b.chart("1.0.0"), "wrong digest")
}

func TestIndexesAsServersWriteThem(t *testing.T) {
	b := newBench(t)
	b.Put("/files/app.tgz", b.Package("app", "1.10", fetchtest.Files{"v": "http"}))
	b.Push("r/app", "2.0.0", fetchtest.Layer{MediaType: fetchtest.ChartLayer, Data: b.Package("app", "2.0.0", fetchtest.Files{"v": "oci"})})
	b.Put("/charts/index.yaml", fmt.Appendf(nil, `entries:
  odd: text
  app:
  - {version: 1.10, name: a, name: b, digest: none, urls: [../files/app.tgz]}
  - {version: 2.0.0, urls: ["oci://%s/r/app:2.0.0"]}
  - {version: 3.0.0}
`, b.Host()))
	b.Use(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			w.Header().Set("Content-Encoding", "gzip")
		}
		next.ServeHTTP(w, r)
	})
	assert.Equal(t, "http", b.read(b.chart("1.10.x"), "v"))
	assert.Equal(t, "oci", b.read(b.chart("2.x"), "v"))
	b.fails(b.chart("3.x"), "no URL")
}

func TestHelmCredentialsGoOnlyToTheirRepository(t *testing.T) {
	b := newBench(t)
	storage := fetchtest.NewServer(t)
	b.addCharts("1.0.0")
	storage.AddChart("app", "1.0.0", fetchtest.Files{"v": "1.0.0"})
	b.Use(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			next = http.RedirectHandler(storage.URL+r.URL.Path, http.StatusFound)
		}
		fetchtest.BasicAuth(w, r, next)
	})
	const entry = "repositories: [{url: '%s', username: %s, password: %s, pass_credentials_all: true}]"
	b.configure("repositories.yaml", entry, b.URL+"/others", fetchtest.User, fetchtest.Password)
	b.fails(b.chart("1.0.0"), "401 Unauthorized; if the repository is private")

	inURL := b.chart("1.0.0")
	inURL.URL = "http://" + fetchtest.User + ":" + fetchtest.Password + "@" + b.Host() + "/charts"
	assert.Equal(t, "1.0.0", b.read(inURL, "v"))
	b.configure("repositories.yaml", entry, b.URL+"/charts/", fetchtest.User, fetchtest.Password)
	assert.Equal(t, "1.0.0", b.read(b.chart("1.0.0"), "v"))

	require.Len(t, storage.Requests("/"), 2)
	for _, r := range storage.Requests("/") {
		assert.Empty(t, r.Header.Get("Authorization"))
		assert.Empty(t, r.Referer())
	}
}

func TestRepositoryWithItsOwnAuthority(t *testing.T) {
	b := newBench(t)
	b.addCharts("1.0.0")
	secure := httptest.NewUnstartedServer(b.Server)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	ref := source.Ref{Kind: source.Chart, URL: secure.URL + "/charts", Name: "app"}
	b.fails(ref, "certificate")

	b.configure("ca.pem", "%s", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))
	b.configure("repositories.yaml", "repositories: [{url: '%s', caFile: '%s/ca.pem'}]", ref.URL, b.home)
	assert.Equal(t, "1.0.0", b.read(ref, "v"))

	b.Use(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, b.URL+r.URL.Path, http.StatusFound)
	})
	assert.ErrorContains(t, b.fetch(ref), "a redirect from https to http")
}
