package snowflake

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

const (
	connectTimeout = 5 * time.Second
	goodbyeTimeout = 2 * time.Second  // for an abort or a logout, which nobody should wait on
	longPoll       = 60 * time.Second // Snowflake holds a statement's request for up to 45 s
	queryPath      = "/queries/v1/query-request"
)

var retryPauses = []time.Duration{100 * time.Millisecond, 300 * time.Millisecond, 900 * time.Millisecond}

var errStalled = errors.New("stalled")

// The keys of what a request's context can say to the transport.
type (
	sendOnceKey struct{} // true: the statement must not run twice
	downloadKey struct{} // true: the request is for a chunk
)

// transport bounds every wait and retry, so that a warehouse that is down gives an error in seconds.
// Its errors name a host, never a URL.
type transport struct {
	base         *http.Transport
	login, stall time.Duration
	linger       time.Duration // for the end of a reply that has been closed
}

func newTransport(config Config) *transport {
	dialer := net.Dialer{
		Timeout:         connectTimeout,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 5},
	}
	return &transport{login: config.loginTimeout, stall: config.stallTimeout, linger: 20 * time.Millisecond, base: &http.Transport{
		Proxy:               config.proxyFor,
		DialContext:         dialer.DialContext,
		TLSHandshakeTimeout: 2 * connectTimeout,
		MaxIdleConnsPerHost: 2 * maxDownloads,
		IdleConnTimeout:     50 * time.Second,
	}}
}

// policy returns how long a request may stay silent, and the pauses before each retry.
func (t *transport) policy(request *http.Request) (patience time.Duration, pauses []time.Duration) {
	switch path := request.URL.Path; {
	case request.Context().Value(downloadKey{}) == true:
		return t.stall, retryPauses
	case path == "/session" || path == "/queries/v1/abort-request":
		return goodbyeTimeout, nil
	case strings.HasPrefix(path, "/queries/"):
		return longPoll + t.stall, retryPauses
	}
	return t.login, retryPauses
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasPrefix(request.URL.Path, "/telemetry/") { // an account can switch it on over the client's wish
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"success":true}`))}, nil
	}
	ctx := request.Context()
	patience, pauses := t.policy(request)
	sendOnce := request.URL.Path == queryPath && ctx.Value(sendOnceKey{}) == true
	for retries := 0; ; retries++ {
		response, err := t.attempt(request, retries, patience)
		var failure *sqlerr.Error
		var retry bool
		switch {
		case err != nil:
			dial, _ := errors.AsType[*net.OpError](err)
			timeout, _ := errors.AsType[net.Error](err)
			stalled := errors.Is(err, errStalled) || timeout != nil && timeout.Timeout()
			retry = !stalled && (!sendOnce || dial != nil && dial.Op == "dial")
			failure = networkError(request, err, patience)
		case response.StatusCode == http.StatusTooManyRequests:
			retry, failure = true, unavailable("Snowflake is throttling requests to %s (HTTP status 429)", request.URL.Host)
			failure.Hint = "Wait a little and try again, or lower --max-fetches."
		case response.StatusCode >= 500 || response.StatusCode == http.StatusRequestTimeout:
			retry, failure = !sendOnce, unavailable("Snowflake is unavailable at %s (HTTP status %d)", request.URL.Host, response.StatusCode)
		default:
			return response, nil
		}
		if response != nil {
			response.Body.Close()
		}
		if !retry || retries == len(pauses) {
			return nil, failure
		}
		select {
		case <-time.After(pauses[retries]):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func networkError(request *http.Request, err error, patience time.Duration) *sqlerr.Error {
	if errors.Is(err, errStalled) {
		return unavailable("Snowflake sent nothing from %s for %s", request.URL.Host, patience)
	}
	return unavailable("cannot reach Snowflake at %s: %s", request.URL.Host, plainText(err))
}

// attempt sends the request once, and gives up whenever its reply is silent for too long.
func (t *transport) attempt(original *http.Request, retries int, patience time.Duration) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(original.Context())
	request := original.Clone(ctx)
	if retries > 0 && request.GetBody != nil {
		request.Body, _ = request.GetBody() // it is in memory
	}
	if retries > 0 && request.URL.Path == queryPath { // Snowflake then looks for the request id before it runs anything
		request.URL.RawQuery += "&retryCount=" + strconv.Itoa(retries)
	}
	watchdog := time.AfterFunc(patience, func() { cancel(errStalled) })
	defer watchdog.Stop()
	response, err := t.base.RoundTrip(request)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	response.Body = &watchedBody{response.Body, original, watchdog, patience, t.linger, cancel}
	return response, nil
}

type watchedBody struct {
	body             io.ReadCloser
	request          *http.Request
	watchdog         *time.Timer
	patience, linger time.Duration
	cancel           context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(b.patience)
	n, err := b.body.Read(p)
	b.watchdog.Stop()
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	case b.request.Context().Err() != nil: // gosnowflake aborts the statement only for this very error
		return n, b.request.Context().Err()
	}
	return n, networkError(b.request, err, b.patience)
}

// Close reads the little that the driver leaves after a reply's JSON. Otherwise the connection would be lost,
// and the next statement would wait for new TCP and TLS handshakes.
func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	if b.request.Context().Value(downloadKey{}) != true {
		defer time.AfterFunc(b.linger, func() { b.cancel(nil) }).Stop()
		_, _ = io.CopyN(io.Discard, b.body, 512)
	}
	return b.body.Close()
}
