package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"
)

const (
	maxAttempts = 3
	// maxRetryAfter is the longest wait that a server may ask for.
	maxRetryAfter = time.Minute
)

// retry repeats an attempt while it fails for a reason that may pass. It waits
// as long as the server asks, or else three times as long as the time before.
func retry[T any](ctx context.Context, pause time.Duration, attempt func() (T, error)) (T, error) {
	for n := 1; ; n++ {
		value, err := attempt()
		if err == nil || n == maxAttempts || !isTransient(explain(err)) {
			return value, err
		}
		wait := pause
		if status, ok := errors.AsType[*statusError](err); ok {
			wait = max(pause, status.retryAfter)
			if status.retryAfter > maxRetryAfter {
				return value, fmt.Errorf("%w, and asks for a wait of %s", status, status.retryAfter)
			}
		}
		select {
		case <-ctx.Done():
			return value, err
		case <-time.After(wait):
			pause *= 3
		}
	}
}

func isTransient(err error) bool {
	if status, ok := errors.AsType[*statusError](err); ok {
		return isTransientStatus(status.code)
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return false // The resolver has retried already.
	}
	if errors.Is(err, errRefused) {
		return false
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op != "remote error" // A TLS alert would be sent again.
	}
	_, ok := errors.AsType[transientError](err)
	return ok
}

func isTransientStatus(code int) bool {
	return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout
}

// retryAfter returns the wait that a failed response asks for, or zero. The
// header holds seconds or a date.
func retryAfter(resp *http.Response) time.Duration {
	if !isTransientStatus(resp.StatusCode) {
		return 0
	}
	value := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(0, time.Until(date).Truncate(time.Second)+time.Second)
	}
	return 0
}
