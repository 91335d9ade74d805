package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"sync"

	"helm.sh/helm/v3/pkg/helmpath"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"sigs.k8s.io/yaml"
)

const (
	repositoryRemedy = "if the repository is private, add it with `helm repo add --username`"
	registryRemedy   = "if it is private, sign in with `docker login` or `helm registry login`"
)

// logins reads the credentials that Helm and Docker have stored, when first needed.
type logins struct {
	repositories func() ([]helmRepository, error)
	registries   memo[string, auth.Credential]
}

// A helmRepository is an entry of Helm's repositories.yaml.
type helmRepository struct {
	URL      string `json:"url"`
	Username string `json:"username"`
	Password string `json:"password"`
	CertFile string `json:"certFile"`
	KeyFile  string `json:"keyFile"`
	CAFile   string `json:"caFile"`
	Insecure bool   `json:"insecure_skip_tls_verify"`
}

func newLogins() *logins {
	return &logins{repositories: sync.OnceValues(readHelmRepositories)}
}

func readHelmRepositories() ([]helmRepository, error) {
	name := cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var file struct {
		Repositories []helmRepository `json:"repositories"`
	}
	// The parser's own error could quote a password.
	if err != nil || yaml.Unmarshal(data, &file) != nil {
		return nil, fmt.Errorf("cannot read Helm's repositories from %s", name)
	}
	return file.Repositories, nil
}

// forRepository returns the login for a chart repository. As in Helm, an entry
// counts only for its own URL, since one host may serve many owners.
func (l *logins) forRepository(u *url.URL) (login, error) {
	result := login{origin: u, user: u.User}
	repositories, err := l.repositories()
	if err != nil {
		return login{}, err
	}
	for _, r := range repositories {
		stored, err := url.Parse(r.URL)
		if err != nil || !sameOrigin(stored, u) || strings.TrimRight(stored.Path, "/") != strings.TrimRight(u.Path, "/") {
			continue
		}
		result.user = cmp.Or(result.user, stored.User)
		if r.Username != "" || r.Password != "" {
			result.user = url.UserPassword(r.Username, r.Password)
		}
		if r.CAFile != "" || r.CertFile != "" || r.Insecure {
			result.tls, err = r.tlsConfig()
			if err != nil {
				return login{}, fmt.Errorf("load the certificates that Helm has for the repository: %w", err)
			}
		}
	}
	return result, nil
}

func (r helmRepository) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: r.Insecure} //nolint:gosec // The user has told Helm so, for this repository.
	if r.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(r.CertFile, r.KeyFile)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if r.CAFile != "" {
		pem, err := os.ReadFile(r.CAFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no certificate", r.CAFile)
		}
	}
	return config, nil
}

// forRegistry asks Helm's store and then Docker's, as Helm does. A store that
// fails is passed over: a credential helper that is not installed must not keep
// public charts from being fetched.
func (l *logins) forRegistry(ctx context.Context, host string) (auth.Credential, error) {
	return l.registries.do(host, func() (auth.Credential, error) {
		helmFile := cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry", "config.json"))
		var stores []credentials.Store
		if store, err := credentials.NewStore(helmFile, credentials.StoreOptions{}); err == nil {
			stores = append(stores, store)
		}
		if store, err := credentials.NewStoreFromDocker(credentials.StoreOptions{}); err == nil {
			stores = append(stores, store)
		}
		for _, store := range stores {
			if found, err := credentials.Credential(store)(ctx, host); err == nil && found != auth.EmptyCredential {
				return found, nil
			}
		}
		return auth.EmptyCredential, nil
	})
}
