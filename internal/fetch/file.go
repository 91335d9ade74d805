package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
)

var errWebPage = errors.New("answered with a web page, perhaps to sign in")

// file fetches what a URL in a kustomization or a chart stands for. That is a
// single document or, as Kustomize goes on to try, a directory of a Git repository.
func (f *Fetcher) file(ctx context.Context, ref source.Ref, have string) (result, error) {
	u, err := parseURL(ref.URL)
	if err != nil {
		return result{}, err
	}
	r, err := f.document(ctx, u, have)
	if errors.Is(err, errWebPage) || hasStatus(err, http.StatusNotFound, http.StatusUnauthorized, http.StatusForbidden) {
		if fromGit, ok := f.gitDirectory(ctx, u, have); ok {
			return fromGit, nil
		}
	}
	return r, err
}

func (f *Fetcher) document(ctx context.Context, u *url.URL, have string) (result, error) {
	data, err := f.download(ctx, request{
		url:      u,
		login:    login{origin: u, user: u.User},
		limit:    tree.MaxFileSize,
		wantHTML: slices.Contains([]string{".html", ".htm"}, path.Ext(u.Path)),
	})
	if err != nil {
		return result{}, err
	}
	r := result{revision: digest.FromBytes(data).String()}
	if r.revision == have {
		return r, nil
	}
	r.content = source.NewContent(source.File)
	return r, r.content.AddFile(source.FileName, int64(len(data)), bytes.NewReader(data))
}

// gitDirectory reads a URL as https://HOST/OWNER/REPOSITORY/DIRECTORY, as
// Kustomize's internal/git/repospec.go does. The result is false if the URL is
// no such thing.
func (f *Fetcher) gitDirectory(ctx context.Context, u *url.URL, have string) (result, bool) {
	const ownerAndRepository = 2
	segments := strings.Split(strings.Trim(u.Path, "/"), "/")
	namesDocument := slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(u.Path))
	if len(segments) < ownerAndRepository || namesDocument {
		return result{}, false
	}
	repository := url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host, Path: path.Join(segments[:ownerAndRepository]...)}
	r, err := f.get(ctx, source.Ref{Kind: source.Git, URL: repository.String(), Version: u.Query().Get("version")}, have)
	if err != nil {
		return result{}, false
	}
	if r.content == nil {
		return r, true
	}
	dir := path.Clean(path.Join(segments[ownerAndRepository:]...))
	if !r.content.Tree().IsDir(dir) {
		return result{}, false
	}
	r.content.AsFile(dir)
	return r, true
}

// checkNotHTML fails for a web page, which proxies and forges send with the
// status 200. The content decides, since some servers call everything HTML.
func checkNotHTML(resp *http.Response, data []byte) error {
	text := bytes.TrimLeft(data, "\ufeff \t\r\n")
	declared := strings.Contains(resp.Header.Get("Content-Type"), "html") && bytes.HasPrefix(text, []byte("<"))
	if declared || strings.HasPrefix(http.DetectContentType(text), "text/html") {
		return fmt.Errorf("%s %w", resp.Request.URL.Host, errWebPage)
	}
	return nil
}
