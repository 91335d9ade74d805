package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// A network makes HTTP clients that pass every request, redirects included,
// by the guard.
type network struct {
	guard  guard
	stall  time.Duration
	shared *http.Transport

	mu     sync.Mutex
	silent map[string]bool // addresses that did not answer a connection
}

func newNetwork(g guard, stall time.Duration) *network {
	n := &network{guard: g, stall: stall, silent: map[string]bool{}}
	n.shared = &http.Transport{
		Proxy:               n.proxy,
		DialContext:         n.dial,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: parallel,
	}
	return n
}

func (n *network) closeIdle() { n.shared.CloseIdleConnections() }

func (n *network) proxy(req *http.Request) (*url.URL, error) {
	proxy, err := http.ProxyFromEnvironment(req)
	if proxy != nil {
		_, err = n.guard.resolve(req.Context(), req.URL.Hostname())
	}
	return proxy, err
}

// dial gives up on an address for good once it has timed out. Behind a firewall
// that drops packets, a hundred charts would otherwise each wait their turn.
func (n *network) dial(ctx context.Context, protocol, address string) (net.Conn, error) {
	n.mu.Lock()
	silent := n.silent[address]
	n.mu.Unlock()
	if !silent {
		dialer := net.Dialer{Timeout: n.stall * 2 / 3, Control: checkDial}
		conn, err := dialer.DialContext(ctx, protocol, address)
		failure, ok := errors.AsType[net.Error](err)
		timedOut := ok && failure.Timeout() && ctx.Err() == nil
		if !timedOut {
			return conn, err
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.silent[address] = true
	return nil, fmt.Errorf("%s does not answer", address)
}

// A login is what is known for one origin, and is used for no other.
type login struct {
	origin *url.URL
	user   *url.Userinfo
	tls    *tls.Config
}

func (n *network) client(l login) *http.Client {
	t := &transport{network: n, login: l, own: n.shared}
	if l.tls != nil {
		t.own = n.shared.Clone()
		t.own.TLSClientConfig = l.tls.Clone()
		t.own.DisableKeepAlives = true
	}
	return &http.Client{Transport: t, CheckRedirect: checkRedirect}
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	if len(via) > maxRedirects {
		return refusef("more than %d redirects", maxRedirects)
	}
	if via[len(via)-1].URL.Scheme == "https" && req.URL.Scheme == "http" {
		return refusef("a redirect from https to http")
	}
	req.Header.Del("Referer") // Its query may hold a token.
	if !sameOrigin(req.URL, via[0].URL) {
		req.Header.Del("Authorization")
		if req.Method != http.MethodGet && req.Method != http.MethodHead {
			return refusef("a redirect of a login to %s", req.URL.Host)
		}
	}
	return nil
}

type transport struct {
	*network
	login login
	own   *http.Transport // for the login's origin
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := t.guard.checkURL(req.URL, "https", "http"); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	req = req.Clone(ctx)
	req.Header.Set("User-Agent", "synclint")
	next := t.shared
	if t.login.origin != nil && sameOrigin(req.URL, t.login.origin) {
		next = t.own
		if user := t.login.user; user != nil {
			password, _ := user.Password()
			req.SetBasicAuth(user.Username(), password)
		}
	}
	silence := transientError{fmt.Errorf("%s sent nothing for %s", req.URL.Host, t.stall)}
	body := &watchedBody{cancel: cancel, stall: t.stall, timer: time.AfterFunc(t.stall, func() { cancel(silence) })}
	resp, err := next.RoundTrip(req)
	if err != nil {
		body.stop()
		return nil, err
	}
	body.ReadCloser = resp.Body
	resp.Body = body
	// The wait is read here because oras drops the headers of a failed response.
	if wait := retryAfter(resp); wait > 0 {
		_ = resp.Body.Close()
		return nil, &statusError{host: req.URL.Host, code: resp.StatusCode, retryAfter: wait}
	}
	return resp, nil
}

// A watchedBody cancels its request when the server falls silent.
type watchedBody struct {
	io.ReadCloser
	cancel context.CancelCauseFunc
	stall  time.Duration
	timer  *time.Timer
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.stall)
	return b.ReadCloser.Read(p)
}

func (b *watchedBody) Close() error {
	defer b.stop()
	return b.ReadCloser.Close()
}

func (b *watchedBody) stop() {
	b.timer.Stop()
	b.cancel(nil)
}
