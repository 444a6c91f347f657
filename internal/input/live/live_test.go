package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/internal/input/kueue"
	"github.com/ksim/ksim/internal/input/live/livetest"
)

const (
	pods     = 2*pageSize + 1
	podsPath = "/api/v1/pods"
	noAddOns = "the cluster lacks these add-ons, so the result has none of their objects: Karpenter, Kueue, Carina"
)

// result is what the last pass gave its consumer.
type result struct {
	names, warnings, delays []string
	passes                  int
}

// open returns a cluster whose pauses are short.
func open(t *testing.T, kubeconfig string) *Cluster {
	t.Helper()
	c, err := Open(Options{Kubeconfig: kubeconfig})
	if err != nil {
		t.Fatal(err)
	}
	c.limits.firstPause = time.Millisecond
	c.limits.longestPause = time.Millisecond
	return c
}

func read(ctx context.Context, c *Cluster) (r result, err error) {
	c.delayed = func(reason string) { r.delays = append(r.delays, reason) }
	err = c.Read(ctx, func(pages io.Reader, lacks func() []string) error {
		r.passes++
		r.names = nil
		for decoder := json.NewDecoder(pages); ; {
			var page metav1.PartialObjectMetadataList
			switch err := decoder.Decode(&page); {
			case errors.Is(err, io.EOF):
				r.warnings = lacks()
				return nil
			case err != nil:
				return errors.New("the consumer's own words")
			}
			for _, item := range page.Items {
				r.names = append(r.names, item.Name)
			}
		}
	})
	return r, err
}

// readWhole demands each object of a new server once.
func readWhole(t *testing.T, c *Cluster) result {
	t.Helper()
	r, err := read(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"n"}
	for i := range pods {
		want = append(want, fmt.Sprint("p", i))
	}
	if diff := cmp.Diff(want, r.names); diff != "" {
		t.Fatal(diff)
	}
	return r
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), livetest.Token) {
		t.Errorf("the error is %v, want one with %q and without the token", err, want)
	}
}

// spoil answers that many requests for the second page of pods in another way.
func spoil(s *livetest.Server, times int, answer http.HandlerFunc) {
	s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != podsPath || r.FormValue("continue") != "500" || times == 0 {
			return false
		}
		times--
		answer(w, r)
		return true
	}
}

// refuse answers as a proxy might, with the request's credentials in its text.
func refuse(status int, retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		http.Error(w, r.Header.Get("Authorization"), status)
	}
}

func refusePaths(s *livetest.Server, statuses map[string]int) {
	s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		status, isRefused := statuses[r.URL.Path]
		if isRefused {
			refuse(status, "")(w, r)
		}
		return isRefused
	}
}

func halfPage(s *livetest.Server, w http.ResponseWriter, r *http.Request) {
	page := s.Page(r)
	fmt.Fprint(w, page[:len(page)/2])
	w.(http.Flusher).Flush()
}

func TestListsComeInPages(t *testing.T) {
	s := livetest.NewServer(t, pods)
	r := readWhole(t, open(t, s.Kubeconfig(t)))
	if !slices.Equal(r.warnings, []string{noAddOns}) {
		t.Errorf("the warnings are %q", r.warnings)
	}
	requests := s.Requests()
	want := []string{
		"GET /api/v1/pods?limit=500", "GET /api/v1/pods?continue=500&limit=500", "GET /api/v1/pods?continue=1000&limit=500",
	}
	if diff := cmp.Diff(want, requests[len(requests)-3:]); diff != "" {
		t.Error(diff)
	}
}

func TestNoPageIsFetchedAhead(t *testing.T) {
	s := livetest.NewServer(t, pods)
	enough := errors.New("enough")
	err := open(t, s.Kubeconfig(t)).Read(t.Context(), func(pages io.Reader, _ func() []string) error {
		if _, err := io.CopyN(io.Discard, pages, 1000); err != nil { // This is well into the first page of pods.
			return err
		}
		time.Sleep(50 * time.Millisecond)
		return enough
	})
	requests := s.Requests()
	if last := requests[len(requests)-1]; !errors.Is(err, enough) || last != "GET /api/v1/pods?limit=500" {
		t.Errorf("the error is %v, and the last request %s", err, last)
	}
}

func TestAFailureThatPassesLosesAndDoublesNothing(t *testing.T) {
	var s *livetest.Server
	for name, test := range map[string]struct {
		times  int
		answer http.HandlerFunc
	}{
		"429":            {10, refuse(http.StatusTooManyRequests, "")},
		"500":            {2, refuse(http.StatusInternalServerError, "")},
		"503":            {2, refuse(http.StatusServiceUnavailable, "0")},
		"401":            {1, refuse(http.StatusUnauthorized, "")},
		"reset":          {2, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		"empty":          {2, func(http.ResponseWriter, *http.Request) {}},
		"ended mid-page": {2, func(w http.ResponseWriter, r *http.Request) { halfPage(s, w, r) }},
		"dropped mid-page": {2, func(w http.ResponseWriter, r *http.Request) {
			halfPage(s, w, r)
			s.CloseClientConnections()
		}},
		"silent mid-page": {1, func(w http.ResponseWriter, r *http.Request) {
			halfPage(s, w, r)
			<-r.Context().Done()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s = livetest.NewServer(t, pods)
			spoil(s, test.times, test.answer)
			c := open(t, s.Kubeconfig(t))
			c.limits.later.silence = time.Second
			if r := readWhole(t, c); r.passes != 1 || len(r.warnings) != 1 {
				t.Errorf("it took %d passes, and warns %q", r.passes, r.warnings)
			}
		})
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	s := livetest.NewServer(t, pods)
	spoil(s, 1, refuse(http.StatusTooManyRequests, "1"))
	began := time.Now()
	r := readWhole(t, open(t, s.Kubeconfig(t)))
	want := []string{"the server answered 429 Too Many Requests; trying again in 1s"}
	if took := time.Since(began); took < time.Second || !slices.Equal(r.delays, want) {
		t.Errorf("it took %s, and said %q", took, r.delays)
	}
}

func TestAFailureThatLastsIsAnError(t *testing.T) {
	text := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
	}
	tomorrow := time.Now().Add(24 * time.Hour).UTC().Format(http.TimeFormat)
	for _, test := range []struct {
		want     string
		requests int
		answer   http.HandlerFunc
	}{
		{"listing pods: the server answered 429 Too Many Requests", 11, refuse(http.StatusTooManyRequests, "")},
		{"asks for a pause of 1h0m0s", 1, refuse(http.StatusTooManyRequests, "3600")},
		{"asks for a pause of 2", 1, refuse(http.StatusServiceUnavailable, tomorrow)},
		{"log in again", 2, refuse(http.StatusUnauthorized, "")},
		// Half of a kind must not pass for a kind that is forbidden or absent.
		{"403 Forbidden", 1, refuse(http.StatusForbidden, "")},
		{"404 Not Found", 1, refuse(http.StatusNotFound, "")},
		{"the list expired before its last page", mostPasses, refuse(http.StatusGone, "")},
		{"the connection failed: unexpected EOF", 11, text(`{"kind":"PodList","items":[`)},
		{"not that of a Kubernetes API server", 1, text("<html>" + livetest.Token)},
		{"not that of a Kubernetes API server", 1, text(`{}`)},
		{"not that of a Kubernetes API server", 1, text(`{"kind":"PodList","items":7}`)},
		{"the same page again", 1, text(`{"kind":"PodList","metadata":{"continue":"500"}}`)},
		{"larger than 1 MiB", 1, text(strings.Repeat(" ", 1<<20+1))},
		{"302 Found", 1, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, podsPath, http.StatusFound) }},
	} {
		t.Run(test.want, func(t *testing.T) {
			s := livetest.NewServer(t, pods)
			spoil(s, 100, test.answer)
			c := open(t, s.Kubeconfig(t))
			c.limits.pageMiB = 1
			_, err := read(t.Context(), c)
			wantError(t, err, test.want)
			if got := strings.Count(strings.Join(s.Requests(), "\n"), "continue=500"); got != test.requests {
				t.Errorf("it asked %d times, want %d", got, test.requests)
			}
		})
	}
}

func expire(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusGone)
	fmt.Fprint(w, `{"kind":"Status","status":"Failure","reason":"Expired","code":410,"metadata":{"continue":"0500"}}`)
}

func TestAListThatExpiresIsReadAgain(t *testing.T) {
	s := livetest.NewServer(t, pods)
	whole := s.Lists[podsPath]
	s.Lists[podsPath] = slices.Concat([]string{`{"metadata":{"name":"deleted-meanwhile"}}`}, whole)
	spoil(s, 1, func(w http.ResponseWriter, r *http.Request) {
		s.Lists[podsPath] = whole
		expire(w, r)
	})
	if r := readWhole(t, open(t, s.Kubeconfig(t))); r.passes != 2 || len(r.warnings) != 1 || len(r.delays) != 1 {
		t.Errorf("it took %d passes, said %q, and warns %q", r.passes, r.delays, r.warnings)
	}
}

func TestAListThatAlwaysExpiresGoesOnWithAWarning(t *testing.T) {
	s := livetest.NewServer(t, pods)
	spoil(s, 100, expire)
	r := readWhole(t, open(t, s.Kubeconfig(t)))
	if r.passes != 2 || !strings.HasPrefix(r.warnings[0], "the list of pods expired again") {
		t.Errorf("it took %d passes, and warns %q", r.passes, r.warnings)
	}
}

func TestAKindThatIsForbiddenOrAbsentIsAWarning(t *testing.T) {
	s := livetest.NewServer(t, pods)
	delete(s.Groups, "node.k8s.io")
	s.Groups[kueue.Group] = []string{"v1beta1", "v1alpha1"}
	refusePaths(s, map[string]int{
		"/apis/policy/v1/poddisruptionbudgets":         http.StatusForbidden,
		"/apis/storage.k8s.io/v1/csistoragecapacities": http.StatusNotFound,
		"/apis/kueue.x-k8s.io/v1beta1/cohorts":         http.StatusNotFound,
	})
	want := []string{
		"the cluster does not serve runtimeclasses.node.k8s.io, " +
			"so new pods get no overhead, node selector or tolerations from their runtime",
		"this user may not list poddisruptionbudgets.policy, so no budget holds back a drain, a scale-down or a preemption",
		"the cluster does not serve csistoragecapacities.storage.k8s.io, " +
			"so the free space that storage drivers report is missing",
		"Kueue's Configuration is in a ConfigMap, which is not read, so its defaults apply; " +
			"save it as a file, and add that to import.paths",
		"the cluster lacks these add-ons, so the result has none of their objects: Karpenter, Carina",
	}
	if diff := cmp.Diff(want, readWhole(t, open(t, s.Kubeconfig(t))).warnings); diff != "" {
		t.Error(diff)
	}
	older := slices.DeleteFunc(s.Requests(), func(r string) bool { return !strings.Contains(r, "v1alpha1") })
	if !slices.Equal(older, []string{"GET /apis/kueue.x-k8s.io/v1alpha1/cohorts?limit=500"}) {
		t.Errorf("in the older version it asked for %q", older)
	}
}

func TestAUserWithNoRightsGetsAnError(t *testing.T) {
	for want, refused := range map[string]map[string]int{
		"needs the right to list":  {podsPath: http.StatusForbidden, "/api/v1/nodes": http.StatusForbidden},
		"check the context's user": {"/apis": http.StatusForbidden},
	} {
		s := livetest.NewServer(t, 1)
		refusePaths(s, refused)
		_, err := read(t.Context(), open(t, s.Kubeconfig(t)))
		wantError(t, err, want)
	}
}

func TestAnUnreachableServerIsNotWaitedFor(t *testing.T) {
	s := livetest.NewServer(t, 0)
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer mute.Close()
	stopped := livetest.NewServer(t, 0)
	stopped.Close()
	for _, test := range []struct{ address, want string }{
		{stopped.Listener.Addr().String(), "refused"},
		{mute.Addr().String(), "no answer for 1s"},
		{s.Listener.Addr().String(), "certificate"},
	} {
		cluster := fmt.Sprintf(`{server: "https://me:%s@%s"}`, livetest.Token, test.address)
		c := open(t, livetest.Write(t, livetest.Config("prod", cluster, "{}")))
		c.limits.first.silence = time.Second
		r, err := read(t.Context(), c)
		wantError(t, err, `context "prod" at `+test.address+": the connection failed: ")
		wantError(t, err, test.want)
		if len(r.delays) > 0 {
			t.Errorf("it said %q", r.delays)
		}
	}
}

func TestAnInterruptEndsEveryWait(t *testing.T) {
	t.Run("for a page", func(t *testing.T) {
		s := livetest.NewServer(t, pods)
		ctx, interrupt := context.WithCancel(t.Context())
		spoil(s, 1, func(_ http.ResponseWriter, r *http.Request) {
			interrupt()
			<-r.Context().Done()
		})
		_, err := read(ctx, open(t, s.Kubeconfig(t)))
		wantError(t, err, context.Canceled.Error())
	})
	t.Run("for a retry", func(t *testing.T) {
		s := livetest.NewServer(t, pods)
		ctx, interrupt := context.WithCancel(t.Context())
		spoil(s, 1, refuse(http.StatusTooManyRequests, "3600"))
		c := open(t, s.Kubeconfig(t))
		c.limits.longestRetryAfter = time.Hour
		c.delayed = func(string) { interrupt() }
		err := c.Read(ctx, func(pages io.Reader, _ func() []string) error {
			_, err := io.Copy(io.Discard, pages)
			return err
		})
		wantError(t, err, context.Canceled.Error())
	})
	t.Run("for a login", func(t *testing.T) {
		s := livetest.NewServer(t, 0)
		// The plugin runs until the test's folder is removed.
		plugin := livetest.Plugin(fmt.Sprintf("exec 2>&-; while test -d '%s'; do sleep 0.1; done", t.TempDir()))
		ctx, release := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer release()
		_, err := read(ctx, open(t, livetest.Write(t, livetest.Config("prod", s.Cluster(), plugin))))
		wantError(t, err, context.DeadlineExceeded.Error())
	})
}
