package cli_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/input/live/livetest"
)

// liveRun is ksim in a folder of its own. The test must have been isolated.
type liveRun struct {
	*exec.Cmd
	output bytes.Buffer
}

func newLiveRun(t *testing.T, args ...string) *liveRun {
	r := &liveRun{Cmd: exec.CommandContext(t.Context(), "ksim", args...)}
	r.Dir = t.TempDir()
	r.Stdout = &r.output
	r.Stderr = &r.output
	return r
}

// ends runs ksim, and demands an exit code and some texts.
func (r *liveRun) ends(t *testing.T, code int, texts ...string) {
	t.Helper()
	_ = r.Run() // ProcessState says how it went.
	r.ended(t, code, texts...)
}

func (r *liveRun) ended(t *testing.T, code int, texts ...string) {
	t.Helper()
	output := r.output.String()
	if got := r.ProcessState.ExitCode(); got != code || strings.Contains(output, livetest.Token) {
		t.Fatalf("%s: the exit code is %d, want %d and no token:\n%s", r.Args, got, code, output)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("%s does not print %q:\n%s", r.Args, text, output)
		}
	}
	if written, _ := os.ReadDir(r.Dir); code != 0 && len(written) > 0 {
		t.Errorf("%s failed, but wrote %s", r.Args, written[0].Name())
	}
}

func TestALiveImportRunsAndKeepsItsWarnings(t *testing.T) {
	s := livetest.NewServer(t, 501)
	hasExpired := false
	s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case strings.HasSuffix(r.URL.Path, "/poddisruptionbudgets"):
			w.WriteHeader(http.StatusForbidden)
		case r.FormValue("continue") != "" && !hasExpired:
			hasExpired = true
			w.WriteHeader(http.StatusGone)
		default:
			return false
		}
		return true
	}
	// With no variable, the kubeconfig is the one in the test's home.
	t.Setenv("KUBECONFIG", "")
	kube := filepath.Join(os.Getenv("HOME"), ".kube")
	config := livetest.Config("arn:aws:eks:eu-west-1:123456789012:cluster/shop", s.Cluster(), "{token: "+livetest.Token+"}")
	if err := os.Rename(filepath.Dir(livetest.Write(t, config)), kube); err != nil {
		t.Fatal(err)
	}
	const lack = "warning: context shop: this user may not list poddisruptionbudgets.policy, so no budget"
	r := newLiveRun(t, "import", "--live", "--json")
	r.ends(t, 0, "reading the cluster again", lack, `"imported":{"Node":1,"Pod":501}`, "Karpenter, Kueue, Carina")
	if strings.Contains(r.output.String(), "twice") {
		t.Errorf("an object was doubled:\n%s", &r.output)
	}
	dir := filepath.Join(r.Dir, "results", "shop")
	for _, secret := range []string{livetest.Token, "123456789012", s.Listener.Addr().String()} {
		if strings.Contains(unzipped(t, filepath.Join(dir, "snapshot.json.gz")), secret) {
			t.Errorf("the snapshot holds %s", secret)
		}
	}
	s.Close()
	r = newLiveRun(t, "run", filepath.Join(dir, "scenario.toml"), "--summary-only", "--json")
	r.ends(t, 0, lack, `"pods_started": 110`)
}

func unzipped(t *testing.T, path string) string {
	t.Helper()
	zipped, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	r, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestALiveImportThatFailsWritesNothing(t *testing.T) {
	s := livetest.NewServer(t, 501)
	s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		isLastPage := r.FormValue("continue") != ""
		if isLastPage {
			w.WriteHeader(http.StatusBadRequest)
		}
		return isLastPage
	}
	config := s.Kubeconfig(t)
	newLiveRun(t, "import", "--live", "--kubeconfig", config).ends(t, 3, "listing pods: the server answered 400")
	newLiveRun(t, "import", "--live").ends(t, 2, "found no kubeconfig")
	newLiveRun(t, "import", "--live", "--kubeconfig", config, "--context", "test").ends(t, 2, `no context "test"`)
	newLiveRun(t, "import", "--live", "--kubeconfig", config, "--context=").ends(t, 2, "--context is empty")
	newLiveRun(t, "import", "--live", "prod").ends(t, 2, "--live takes no path")
	newLiveRun(t, "import", "--context", "prod").ends(t, 2, "--context needs --live")

	// The 401 makes client-go run the plugin again, and log what is wrong with its second answer.
	script := fmt.Sprintf(`if test -e '%[1]s'; then echo '{"kind":"%[2]s"}'; else touch '%[1]s'; echo '%[3]s'; fi`,
		filepath.Join(t.TempDir(), "asked"), livetest.Token,
		`{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"old"}}`)
	config = livetest.Write(t, livetest.Config("prod", s.Cluster(), livetest.Plugin(script)))
	newLiveRun(t, "import", "--live", "--kubeconfig", config).ends(t, 3, "credentials")
}

func TestCtrlCEndsALiveImport(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt")
	}
	s := livetest.NewServer(t, 501)
	isStuck := make(chan struct{})
	s.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if r.FormValue("continue") != "" {
			close(isStuck)
			<-r.Context().Done()
		}
		return false
	}
	r := newLiveRun(t, "import", "--live", "--kubeconfig", s.Kubeconfig(t))
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		select {
		case <-isStuck:
			_ = r.Process.Signal(os.Interrupt) // The exit code shows whether it arrived.
		case <-t.Context().Done():
		}
	}()
	_ = r.Wait()
	r.ended(t, 130, "interrupted")
}
