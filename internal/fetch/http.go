package fetch

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/opencontainers/go-digest"

	"github.com/synclint/synclint/internal/source"
)

// A request asks for one document.
type request struct {
	url    *url.URL
	login  login
	limit  int64
	remedy string
	// verbatim keeps an archive from being decompressed on the way, which some
	// servers invite by calling it gzip-encoded.
	verbatim bool
	// wantHTML is true if the document is meant to be a web page.
	wantHTML bool
}

func (f *Fetcher) download(ctx context.Context, r request) ([]byte, error) {
	client := f.network.client(r.login)
	return retry(ctx, f.opts.Backoff, func() ([]byte, error) {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url.String(), nil)
		if err != nil {
			return nil, err
		}
		if r.verbatim {
			req.Header.Set("Accept-Encoding", "identity")
		}
		resp, err := client.Do(req)
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return nil, &statusError{host: resp.Request.URL.Host, code: resp.StatusCode, remedy: r.remedy}
		}
		data, err := readAtMost(resp.Body, r.limit)
		if err != nil || r.wantHTML {
			return data, err
		}
		return data, checkNotHTML(resp, data)
	})
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, transientError{err}
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("the download exceeds the limit of %d MiB", limit>>20)
	}
	return data, nil
}

// verify compares data with the digest that its index or manifest gives.
func verify(data []byte, want digest.Digest) error {
	if err := want.Validate(); err != nil {
		return fmt.Errorf("cannot verify the digest %q: %w", want, err)
	}
	if got := want.Algorithm().FromBytes(data); got != want {
		return fmt.Errorf("wrong digest: the download has %s, not %s", got, want)
	}
	return nil
}

// untar hides the cause of a failure from explain, to which an archive that
// ends early would look like a cut connection.
func untar(kind source.Kind, archive []byte) (*source.Content, error) {
	content, err := source.Untar(kind, bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("the download %s", err.Error())
	}
	return content, nil
}
