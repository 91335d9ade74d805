package fetch

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"

	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// registryClient returns the client for a repository, with the user's login.
func (f *Fetcher) registryClient(repo *remote.Repository) remote.Client {
	return manifestClient{&auth.Client{
		Client: f.network.client(login{}),
		Cache:  auth.NewCache(),
		Credential: func(ctx context.Context, registry string) (auth.Credential, error) {
			// A manifest that says "insecure" must not send a password over the internet in the clear.
			if repo.PlainHTTP && !f.guard.isNearby(ctx, hostOf(repo)) {
				return auth.EmptyCredential, nil
			}
			return f.logins.forRegistry(ctx, registry)
		},
	}}
}

func hostOf(repo *remote.Repository) string {
	return (&url.URL{Host: repo.Reference.Host()}).Hostname()
}

// A manifestClient tells a tag that does not exist from any other 404, with
// which a private registry may hide what it holds. oras makes one error of both.
type manifestClient struct{ remote.Client }

func (c manifestClient) Do(req *http.Request) (*http.Response, error) {
	const maxErrorSize = 8 << 10
	resp, err := c.Client.Do(req)
	asksForManifest := path.Base(path.Dir(req.URL.Path)) == "manifests"
	if err != nil || !asksForManifest || resp.StatusCode != http.StatusNotFound {
		return resp, err
	}
	var body struct{ Errors errcode.Errors }
	_ = json.NewDecoder(io.LimitReader(resp.Body, maxErrorSize)).Decode(&body) // Any other body proves nothing.
	if !slices.ContainsFunc(body.Errors, func(e errcode.Error) bool { return e.Code == errcode.ErrorCodeManifestUnknown }) {
		return resp, nil
	}
	_ = resp.Body.Close()
	return nil, errManifestUnknown
}
