package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

var (
	errConnection = errors.New("the connection failed")
	errSilent     = errors.New("no answer")
)

type silenceKey struct{}

// withSilence says how long the server may send nothing, in a request with that context.
func withSilence(ctx context.Context, silence time.Duration) context.Context {
	return context.WithValue(ctx, silenceKey{}, silence)
}

// watchdog ends a request when the server falls silent, and marks every error of the network with errConnection.
// It lies below client-go's authentication, so someone who logs in through a plugin may take their time.
type watchdog struct{ next http.RoundTripper }

func (w watchdog) RoundTrip(request *http.Request) (*http.Response, error) {
	silence := request.Context().Value(silenceKey{}).(time.Duration)
	ctx, cancel := context.WithCancelCause(request.Context())
	body := &watchedBody{ctx: ctx, cancel: cancel, silence: silence}
	body.timer = time.AfterFunc(silence, func() { cancel(fmt.Errorf("%w for %s", errSilent, silence)) })
	response, err := w.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		defer body.release()
		return nil, body.failure(err)
	}
	body.ReadCloser = response.Body
	response.Body = body
	return response, nil
}

// watchedBody grants more time with every read, so a large page on a slow line still arrives.
type watchedBody struct {
	io.ReadCloser
	ctx     context.Context
	cancel  context.CancelCauseFunc
	silence time.Duration
	timer   *time.Timer
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.silence)
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.failure(err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

func (b *watchedBody) release() {
	b.timer.Stop()
	b.cancel(nil)
}

func (b *watchedBody) failure(err error) error {
	return fmt.Errorf("%w: %w", errConnection, cmp.Or(context.Cause(b.ctx), err))
}
