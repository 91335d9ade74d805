package fetch

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/fetch/fetchtest"
	"github.com/synclint/synclint/internal/source"
)

// answer gives one reply to every request.
func answer(status int, body string) fetchtest.Middleware {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestOnlyAClearAnswerProvesThatASourceIsNotPublished(t *testing.T) {
	b := newBench(t)
	b.addCharts("1.0.0")
	b.Push("app", "1.0.0", b.layer("a", "1"))
	b.Commit("app", fetchtest.Files{"v": "1"})
	inRange := b.artifact("")
	inRange.Range = "2.x"

	for name, c := range map[string]struct {
		ref    source.Ref
		server fetchtest.Middleware
		proven bool
	}{
		"a version that the index lacks": {b.chart("1.0.9"), nil, true},
		"a chart that the index lacks":   {source.Ref{Kind: source.Chart, URL: b.URL + "/charts", Name: "other"}, nil, true},
		"a range that no tag is in":      {inRange, nil, true},
		"MANIFEST_UNKNOWN":               {b.artifact("1.0.9"), answer(404, `{"errors": [{"code": "MANIFEST_UNKNOWN"}]}`), true},
		"NAME_UNKNOWN":                   {b.artifact("1.0.9"), answer(404, `{"errors": [{"code": "NAME_UNKNOWN"}]}`), false},
		"a bare 404 for a tag":           {b.artifact("1.0.9"), answer(404, ""), false},
		"a 401 for a tag":                {b.artifact("1.0.9"), answer(401, `{"errors": [{"code": "MANIFEST_UNKNOWN"}]}`), false},
		"a 403 for a tag":                {b.artifact("1.0.9"), answer(403, `{"errors": [{"code": "DENIED"}]}`), false},
		"an empty list of tags":          {inRange, answer(200, `{"tags": []}`), false},
		"a 404 for the index":            {b.chart("1.0.9"), answer(404, ""), false},
		"an empty index":                 {b.chart("1.0.9"), answer(200, "entries: {}"), false},
		"an index that is partly read":   {b.chart("1.0.9"), answer(200, "entries: {app: text, other: []}"), false},
		"a Git branch":                   {b.revision("gone"), nil, false},
	} {
		b.Use(c.server)
		err := b.fetch(c.ref)
		require.Error(t, err, name)
		assert.Equal(t, c.proven, errors.Is(err, source.ErrNotPublished), "%s: %s", name, err)
	}
}

func TestTagsAsEachControllerReadsThem(t *testing.T) {
	b := newBench(t)
	for _, tag := range []string{"1.0.0-rc.1", "v1.2.0", "1.3", "4815162"} {
		b.Push("app", tag, b.layer("a", tag))
		b.Commit("app", fetchtest.Files{"v": tag})
		b.Git("app", "tag", tag)
	}
	for _, ref := range []source.Ref{b.artifact(""), b.revision("")} {
		ref.Range = ">=1.0.0"
		assert.Equal(t, "v1.2.0", b.read(ref, "v"), "Flux")
		ref.PartialTags = true
		assert.Equal(t, "4815162", b.read(ref, "v"), "Argo CD")
	}

	filtered := b.artifact("")
	filtered.Range = ">=0.0.0-0"
	assert.Equal(t, "v1.2.0", b.read(filtered, "v"))
	filtered.TagFilter = ".*-rc.*"
	assert.Equal(t, "1.0.0-rc.1", b.read(filtered, "v"))
	filtered.TagFilter = "("
	b.fails(filtered, "semverFilter")

	forArgoCD := b.artifact("1.2.x")
	b.fails(forArgoCD, "no app:1.2.x")
	forArgoCD.PartialTags = true
	assert.Equal(t, "v1.2.0", b.read(forArgoCD, "v"))
}

func TestALayerNeedNotBeGzipped(t *testing.T) {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	require.NoError(t, archive.WriteHeader(&tar.Header{Name: "v", Size: 5}))
	fmt.Fprint(archive, "plain")
	require.NoError(t, archive.Close())

	b := newBench(t)
	b.Push("app", "latest", fetchtest.Layer{MediaType: "application/vnd.oci.image.layer.v1.tar", Data: layer.Bytes()})
	assert.Equal(t, "plain", b.read(b.artifact(""), "v"))
}

func TestAWebPageIsNoDocument(t *testing.T) {
	b := newBench(t)
	for _, page := range []string{"<!DOCTYPE html>\n<body>Sign in</body>", "\ufeff\n<html>Sign in", "<meta http-equiv=refresh>"} {
		b.Use(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, page)
		})
		b.fails(source.Ref{Kind: source.File, URL: b.URL + "/crds.yaml"}, "a web page")
		b.fails(source.Ref{Kind: source.File, URL: b.URL + "/owner/repository/base"}, "a web page")
		b.fails(b.chart("1.0.0"), "a web page")
		assert.Equal(t, page, b.read(source.Ref{Kind: source.File, URL: b.URL + "/index.html"}, source.FileName))
	}

	b.Use(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, "kind: Pod\n")
	})
	assert.Equal(t, "kind: Pod\n", b.read(source.Ref{Kind: source.File, URL: b.URL + "/crds.yaml"}, source.FileName))
}

func TestAForgeURLIsTriedAsGit(t *testing.T) {
	b := newBench(t)
	b.Commit("app", fetchtest.Files{"v": "top", "deploy/v": "beneath"})
	b.Put("/git/app", []byte("<html>The repository's page"))
	assert.Equal(t, "top", b.read(source.Ref{Kind: source.File, URL: b.GitURL("app")}, source.FileName+"/v"))
	assert.Equal(t, "beneath", b.read(source.Ref{Kind: source.File, URL: b.GitURL("app") + "/deploy"}, source.FileName+"/v"))
	b.fails(source.Ref{Kind: source.File, URL: b.GitURL("app") + "/raw/main/v"}, "404")
}

func TestRetryAfterIsReadFromEveryKindOfServer(t *testing.T) {
	b := newBench(t)
	b.Use(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	b.fails(b.chart("1.0.0"), "429 Too Many Requests, and asks for a wait of 1h0m0s")
	b.fails(b.artifact("1.0.0"), "429 Too Many Requests, and asks for a wait of 1h0m0s")
	assert.Len(t, b.Requests("/"), 2, "a wait beyond the bound is not begun")
}

func TestRetryWaitsAsLongAsTheServerAsks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, asDate := range []bool{false, true} {
			until := time.Now().Add(8 * time.Second)
			throttled := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"8"}}}
			if asDate {
				throttled.Header.Set("Retry-After", until.UTC().Format(http.TimeFormat))
			}
			attempts := 0
			_, err := retry(t.Context(), time.Second, func() (bool, error) {
				attempts++
				if time.Now().Before(until) {
					return false, &statusError{code: throttled.StatusCode, retryAfter: retryAfter(throttled)}
				}
				return true, nil
			})
			require.NoError(t, err)
			assert.Equal(t, 2, attempts)
		}
	})
}
