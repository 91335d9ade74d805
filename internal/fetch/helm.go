package fetch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/opencontainers/go-digest"
	"go.yaml.in/yaml/v2"

	"github.com/synclint/synclint/internal/source"
)

// An index is what is needed of a chart repository's index.yaml.
type index struct {
	Entries map[string][]release `json:"entries" yaml:"entries"`
	// incomplete is true if some entry could not be read.
	incomplete bool
}

type release struct {
	Version string   `json:"version" yaml:"version"`
	Digest  string   `json:"digest"  yaml:"digest"`
	URLs    []string `json:"urls"    yaml:"urls"`
}

// chart fetches a chart from an HTTP repository.
func (f *Fetcher) chart(ctx context.Context, ref source.Ref, have string) (result, error) {
	base, err := parseURL(ref.URL)
	if err != nil {
		return result{}, err
	}
	login, err := f.logins.forRepository(base)
	if err != nil {
		return result{}, err
	}
	chosen, err := f.release(ctx, base, login, ref)
	if err != nil {
		return result{}, err
	}
	location, err := chosen.location(base)
	if err != nil {
		return result{}, err
	}
	if location.Scheme == "oci" {
		return f.artifact(ctx, chosen.inRegistry(location), have)
	}
	r := result{version: chosen.Version, revision: chosen.Version + " " + chosen.Digest}
	if r.revision == have {
		return r, nil
	}
	archive, err := f.download(ctx, request{url: location, login: login, limit: source.MaxBytes, remedy: repositoryRemedy, verbatim: true})
	if err != nil {
		return result{}, err
	}
	// Helm never checks the field, so some repositories put other things in it.
	want := digest.NewDigestFromEncoded(digest.SHA256, strings.TrimPrefix(strings.ToLower(chosen.Digest), "sha256:"))
	if want.Validate() == nil {
		if err := verify(archive, want); err != nil {
			return result{}, err
		}
	}
	r.content, err = untar(source.Chart, archive)
	return r, err
}

func (f *Fetcher) release(ctx context.Context, base *url.URL, l login, ref source.Ref) (release, error) {
	location := base.JoinPath("index.yaml")
	idx, err := f.indexes.do(location.String(), func() (index, error) {
		data, err := f.download(ctx, request{url: location, login: l, limit: source.MaxBytes, remedy: repositoryRemedy})
		if err != nil {
			return index{}, fmt.Errorf("get index.yaml: %w", explain(err))
		}
		f.parsing.Lock()
		defer f.parsing.Unlock()
		return parseIndex(data)
	})
	if err != nil {
		return release{}, err
	}
	chosen, err := idx.find(ref)
	// A private repository may show strangers an empty index.
	provesAbsence := len(idx.Entries) > 0 && !idx.incomplete
	if err != nil && provesAbsence {
		return release{}, unpublishedError{err}
	}
	return chosen, err
}

func (idx index) find(ref source.Ref) (release, error) {
	releases := idx.Entries[ref.Name]
	if len(releases) == 0 {
		return release{}, fmt.Errorf("the repository has no chart named %s", ref.Name)
	}
	versions := make([]string, len(releases))
	for i, r := range releases {
		versions[i] = r.Version
	}
	i, err := pickVersion(versions, ref.Version)
	return releases[i], err
}

// parseIndex uses Helm's own parser, not yamldoc: the largest indexes exceed
// the limits that suit a repository's files, and some repeat keys.
func parseIndex(data []byte) (index, error) {
	var idx index
	unmarshal := yaml.Unmarshal
	if json.Valid(data) {
		unmarshal = json.Unmarshal
	}
	// An odd entry spoils only itself, so what could be read is used.
	err := unmarshal(data, &idx)
	idx.incomplete = err != nil
	if idx.Entries == nil {
		return index{}, errors.New("index.yaml is not the index of a chart repository")
	}
	return idx, nil
}

// location follows ResolveReferenceURL in Helm's pkg/repo/chartrepo.go.
func (r release) location(base *url.URL) (*url.URL, error) {
	if len(r.URLs) == 0 {
		return nil, fmt.Errorf("the index has no URL for version %s", r.Version)
	}
	u, err := parseURL(r.URLs[0])
	if err != nil || u.IsAbs() {
		return u, err
	}
	u = base.JoinPath("/").ResolveReference(u)
	if u.RawQuery == "" && sameOrigin(u, base) {
		u.RawQuery = base.RawQuery
	}
	return u, nil
}

// inRegistry returns the source for an index entry that points into a registry.
func (r release) inRegistry(location *url.URL) source.Ref {
	repository, tag, ok := strings.Cut(location.Path, ":")
	if !ok {
		tag = r.Version
	}
	return source.Ref{Kind: source.Chart, URL: "oci://" + location.Host + repository, Version: strings.ReplaceAll(tag, "_", "+")}
}
