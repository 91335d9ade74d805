package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"oras.land/oras-go/v2/registry/remote/errcode"
)

// A transientError is a failure that may not happen again.
type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

// A statusError is a server's refusal. It names no more of the URL than the
// host, since a redirect's URL is often signed.
type statusError struct {
	host   string
	code   int
	remedy string // for a lack of credentials
}

func (e *statusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", e.host, e.code, http.StatusText(e.code)))
	if e.remedy != "" && (e.code == http.StatusUnauthorized || e.code == http.StatusForbidden) {
		text += "; " + e.remedy
	}
	return text
}

// retry repeats an attempt while it fails for a reason that may pass.
func retry[T any](ctx context.Context, pause time.Duration, attempt func() (T, error)) (T, error) {
	const attempts = 3
	for n := 1; ; n++ {
		value, err := attempt()
		if err == nil || n == attempts || !isTransient(explain(err)) {
			return value, err
		}
		select {
		case <-ctx.Done():
			return value, err
		case <-time.After(pause):
			pause *= 3
		}
	}
}

func isTransient(err error) bool {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.code >= http.StatusInternalServerError || status.code == http.StatusTooManyRequests || status.code == http.StatusRequestTimeout
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok || errors.Is(err, errRefused) {
		return false // The resolver has retried already.
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op != "remote error" // A TLS alert is a decision.
	}
	_, ok := errors.AsType[transientError](err)
	return ok
}

// explain replaces the libraries' errors, which quote whole URLs, by their causes.
func explain(err error) error {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return &statusError{response.URL.Host, response.StatusCode, registryRemedy}
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if failure, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("cannot look up the host %s", failure.Name)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return transientError{errors.New("the connection was cut")}
	}
	return err
}
