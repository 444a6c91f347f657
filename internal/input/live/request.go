package live

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// limits bound a request. Tests have smaller ones.
type limits struct {
	// first is for the request that finds out whether there is a server at all, and later for the others.
	first, later patience
	// firstPause doubles with each retry, up to longestPause. A server's Retry-After replaces it.
	firstPause, longestPause time.Duration
	longestRetryAfter        time.Duration
	pageMiB                  int64
}

// patience says how long the server may stay silent, and how often a connection may fail.
type patience struct {
	silence                  time.Duration
	silentTries, brokenTries int
}

// mostTries allows the ten retries that client-go makes.
const mostTries = 11

var defaultLimits = limits{
	first: patience{silence: 10 * time.Second, silentTries: 1, brokenTries: 3},
	// An API server gives up on a list after a minute, and says so.
	later:             patience{silence: 70 * time.Second, silentTries: 3, brokenTries: mostTries},
	firstPause:        250 * time.Millisecond,
	longestPause:      8 * time.Second,
	longestRetryAfter: 2 * time.Minute,
	// etcd holds no object of more than 1.5 MiB.
	pageMiB: 2 * pageSize,
}

var errNotKubernetes = errors.New("the answer is not that of a Kubernetes API server")

// answer is a whole response, and what is needed of the list, the status or the API groups that it holds.
type answer struct {
	status     int
	retryAfter time.Duration
	body       []byte

	Kind     string            `json:"kind"`
	Metadata metav1.ListMeta   `json:"metadata"`
	Items    []struct{}        `json:"items"`
	Groups   []metav1.APIGroup `json:"groups"`
}

func (a *answer) refusal() error {
	if a.status == http.StatusUnauthorized {
		return errors.New("the server does not accept the credentials (401 Unauthorized); log in again")
	}
	return fmt.Errorf("the server answered %d %s", a.status, http.StatusText(a.status))
}

// get repeats a request while its failure may pass. rest.Request would not repeat one whose body is cut short.
func (c *Cluster) get(ctx context.Context, address *url.URL, p patience) (*answer, error) {
	pause := c.limits.firstPause
	for try := 1; ; try++ {
		a, err := c.getOnce(ctx, address, p.silence)
		var tries int
		wait := pause
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			tries = p.triesAfter(err)
		case a.status == http.StatusUnauthorized:
			tries = 2 // A 401 makes client-go ask the credential plugin anew.
			err = a.refusal()
		case a.status == http.StatusTooManyRequests, a.status >= http.StatusInternalServerError:
			tries = p.brokenTries
			if a.retryAfter > 0 || a.status == http.StatusTooManyRequests {
				tries = mostTries
			}
			wait = cmp.Or(a.retryAfter, pause)
			err = a.refusal()
		default:
			return a, nil
		}
		if wait > c.limits.longestRetryAfter {
			return nil, fmt.Errorf("%w, and asks for a pause of %s; try again then", err, wait)
		}
		if try >= tries {
			return nil, err
		}
		if wait >= time.Second || errors.Is(err, errSilent) {
			c.delayed(fmt.Sprintf("%v; trying again in %s", err, wait))
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wait):
		}
		pause = min(2*pause, c.limits.longestPause)
	}
}

func (p patience) triesAfter(err error) int {
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, errSilent):
		return p.silentTries
	case errors.Is(err, errConnection) && !isUntrusted:
		return p.brokenTries
	}
	return 1
}

func (c *Cluster) getOnce(ctx context.Context, address *url.URL, silence time.Duration) (*answer, error) {
	request := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{"Accept": {"application/json"}}}
	response, err := c.client.Do(request.WithContext(withSilence(ctx, silence)))
	if err != nil {
		return nil, withoutSecrets(err)
	}
	defer response.Body.Close()
	most := c.limits.pageMiB << 20
	body, err := io.ReadAll(io.LimitReader(response.Body, most+1))
	if err != nil {
		return nil, err
	}
	if int64(len(body)) > most {
		return nil, fmt.Errorf("a page is larger than %d MiB, so the server does not keep to its limit", c.limits.pageMiB)
	}
	a := &answer{status: response.StatusCode, retryAfter: retryAfter(response.Header), body: body}
	err = json.Unmarshal(body, a)
	_, isBadSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case err == nil, a.status != http.StatusOK: // A proxy's refusal need not be JSON.
		return a, nil
	case isBadSyntax && (len(body) == 0 || bytes.HasPrefix(body, []byte("{"))):
		// A proxy may end its answer in good order when its own connection is dropped.
		return nil, fmt.Errorf("%w: %w", errConnection, io.ErrUnexpectedEOF)
	}
	return nil, errNotKubernetes
}

// retryAfter returns 0 if the server asks for no pause. An API server gives seconds, and a proxy may give a date.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(text); err == nil {
		return max(0, time.Until(date).Truncate(time.Second)+time.Second)
	}
	return 0
}

// pluginFailure matches the errors of client-go that hold nothing of what a credential plugin printed.
var pluginFailure = regexp.MustCompile(`^getting credentials: exec: (executable .* (not found|failed with exit code \d+))`)

// withoutSecrets drops the URL from the error of a request, and what may be a credential.
func withoutSecrets(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if errors.Is(err, errConnection) {
		return err
	}
	if match := pluginFailure.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("cannot get credentials: %s", match[1])
	}
	return errors.New("cannot get credentials for the context's user; kubectl get nodes says why")
}
