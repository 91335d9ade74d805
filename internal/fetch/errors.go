package fetch

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/synclint/synclint/internal/source"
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
	// retryAfter is the wait that the server asks for, or zero.
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", e.host, e.code, http.StatusText(e.code)))
	needsLogin := e.code == http.StatusUnauthorized || e.code == http.StatusForbidden
	if needsLogin && e.remedy != "" {
		text += "; " + e.remedy
	}
	return text
}

// hasStatus reports whether err is a server's refusal with one of the codes.
func hasStatus(err error, codes ...int) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && slices.Contains(codes, status.code)
}

// errManifestUnknown is a registry's answer that it has no such tag or digest.
var errManifestUnknown = errors.New("manifest unknown")

// An unpublishedError is a failure that proves that a source does not exist.
type unpublishedError struct{ error }

func (unpublishedError) Is(target error) bool { return target == source.ErrNotPublished }

// explain replaces the libraries' errors, which quote whole URLs, by their causes.
func explain(err error) error {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return &statusError{host: response.URL.Host, code: response.StatusCode, remedy: registryRemedy}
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
