package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

const (
	mostAttempts = 4
	// waitBudget bounds the sum of all waits before retries.
	waitBudget     = 4 * time.Minute
	requestTimeout = 30 * time.Second
	responseLimit  = 64 << 20
	// A throttle that names no time lasts a minute at the default interval.
	throttleIntervals = 60
)

var errThrottled = errors.New("GitHub is throttling this token")

// A waiter spaces writes out and keeps retries within the budget.
type waiter struct {
	interval time.Duration
	sleep    func(context.Context, time.Duration) error
	spent    time.Duration
	wrote    bool
}

func newWaiter(interval time.Duration, sleep func(context.Context, time.Duration) error) *waiter {
	if sleep == nil {
		sleep = func(ctx context.Context, d time.Duration) error {
			select {
			case <-time.After(d):
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return &waiter{interval: interval, sleep: sleep}
}

func (w *waiter) beforeWrite(ctx context.Context) error {
	if !w.wrote {
		w.wrote = true
		return nil
	}
	return w.sleep(ctx, w.interval)
}

func (w *waiter) backoff(attempt int) time.Duration { return w.interval << (attempt - 1) }

// wait sleeps for d, unless that is more than the budget has left.
func (w *waiter) wait(ctx context.Context, d time.Duration) bool {
	if d > waitBudget-w.spent {
		return false
	}
	w.spent += d
	return w.sleep(ctx, d) == nil
}

// A transport authenticates requests, and repeats those that were throttled or
// that failed and are safe to repeat.
type transport struct {
	token  string
	waiter *waiter
	next   http.RoundTripper
}

func newTransport(token string, w *waiter) *transport {
	return &transport{token: token, waiter: w, next: http.DefaultTransport}
}

// readOnly marks the context of a POST that changes nothing.
type readOnly struct{}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	repeatable := request.Method != http.MethodPost || ctx.Value(readOnly{}) != nil
	for attempt := 1; ; attempt++ {
		response, body, err := t.send(request)
		if err == nil && isThrottle(response, body) {
			delay := t.throttleDelay(response.Header, attempt)
			if attempt == mostAttempts || !t.waiter.wait(ctx, delay) {
				return nil, fmt.Errorf("%w for another %s", errThrottled, delay.Round(time.Second))
			}
			continue
		}
		broken := err != nil || response.StatusCode >= http.StatusInternalServerError
		if broken && repeatable && attempt < mostAttempts && t.waiter.wait(ctx, t.waiter.backoff(attempt)) {
			continue
		}
		if err != nil {
			return nil, err
		}
		// go-github would refuse the next request itself, without waiting.
		response.Header.Del("X-Ratelimit-Reset")
		return response, nil
	}
}

// send makes one attempt, and reads the whole answer within the time limit.
func (t *transport) send(request *http.Request) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
	defer cancel()
	attempt := request.Clone(ctx)
	attempt.Header.Set("Authorization", "Bearer "+t.token)
	if request.GetBody != nil {
		var err error
		attempt.Body, err = request.GetBody()
		if err != nil {
			return nil, nil, err
		}
	}
	response, err := t.next.RoundTrip(attempt)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, responseLimit))
	if err != nil {
		return nil, nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, body, nil
}

// isThrottle tells a throttle from a refusal: both may come as 403.
func isThrottle(response *http.Response, body []byte) bool {
	exhausted := response.Header.Get("X-Ratelimit-Remaining") == "0"
	switch response.StatusCode {
	case http.StatusTooManyRequests:
		return true
	case http.StatusForbidden:
		text := bytes.ReplaceAll(bytes.ToLower(body), []byte("-"), []byte(" "))
		return exhausted || response.Header.Get("Retry-After") != "" || bytes.Contains(text, []byte("rate limit"))
	case http.StatusOK:
		// This is how GraphQL says it.
		return exhausted && bytes.Contains(body, []byte(`"RATE_LIMITED"`))
	default:
		return false
	}
}

// throttleDelay follows GitHub's "Troubleshooting the REST API".
func (t *transport) throttleDelay(header http.Header, attempt int) time.Duration {
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		now, err := http.ParseTime(header.Get("Date"))
		if err != nil {
			now = time.Now()
		}
		return max(time.Unix(reset, 0).Sub(now), t.waiter.interval)
	}
	return throttleIntervals * t.waiter.backoff(attempt)
}
