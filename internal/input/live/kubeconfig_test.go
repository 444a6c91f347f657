package live

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/live/livetest"
)

// These tests' servers are only named, and never dialled.
func configFor(context, port string) string {
	return livetest.Config(context, `{server: "https://127.0.0.1:`+port+`"}`, "{token: "+livetest.Token+"}")
}

func TestKubectlsRulesChooseTheContext(t *testing.T) {
	livetest.Isolate(t)
	a := livetest.Write(t, configFor("a", "1"))
	b := livetest.Write(t, configFor("b", "2"))
	otherA := livetest.Write(t, configFor("a", "3"))
	t.Setenv("KUBECONFIG", strings.Join([]string{a + "-absent", a, b, otherA}, string(os.PathListSeparator)))
	for _, test := range []struct {
		options Options
		want    string
	}{
		{Options{}, "a 1"},
		{Options{Context: "b"}, "b 2"},
		{Options{Kubeconfig: otherA}, "a 3"},
	} {
		c, err := Open(test.options)
		if err != nil {
			t.Fatal(err)
		}
		if got := c.Context + " " + c.server.Port(); got != test.want {
			t.Errorf("%+v chose %s, want %s", test.options, got, test.want)
		}
	}
}

func TestABadKubeconfigIsNamedAndNotQuoted(t *testing.T) {
	home := livetest.Isolate(t)
	const token, server = livetest.Token, `{server: "https://127.0.0.1:1"}`
	file := func(text string) Options { return Options{Kubeconfig: livetest.Write(t, text)} }
	with := func(cluster, user string) Options { return file(livetest.Config("a", cluster, user)) }
	good := configFor("a", "1")
	for _, test := range []struct {
		options Options
		want    string
	}{
		{Options{}, "found no kubeconfig with a context"},
		{file(""), "found no kubeconfig with a context"},
		{Options{Kubeconfig: filepath.Join(home, "typo")}, "typo: there is no such kubeconfig"},
		{Options{Kubeconfig: home}, "is a directory"},
		{Options{Kubeconfig: livetest.Write(t, good), Context: "b"}, `no context "b"; choose with --context from a`},
		{file(strings.Replace(good, `current-context: "a"`, "", 1)), "there is no current-context"},
		{file(token), "is not a valid kubeconfig"},
		{file("kind: Config\nusers: [{user: {token: " + token + "}\n"), "config:2: this kubeconfig is not valid YAML"},
		{file(good + "users: [{name: a, user: {token: " + token + "}}, {name: a}]"), "is not a valid kubeconfig"},
		{with(server, "{token: *"+token+"}"), "is not a valid kubeconfig"},
		{with("{}", "{}"), "which has no server"},
		{with(`{server: "https://me:`+token+`@127.0.0.1:x"}`, "{}"), "must be a URL"},
		{with(`{server: "127.0.0.1:1", proxy-url: "ftp://me:`+token+`@127.0.0.1:1"}`, "{}"), "the proxy-url of"},
		{with(server, "{tokenFile: absent}"), "no such file"},
		{with(server, "{token: "+token+", username: me, password: "+token+"}"), "more than one authentication method"},
		{with(server, "{client-certificate-data: YQ==, client-key-data: YQ==}"), "PEM"},
		{with(server, "{auth-provider: {name: gcp, config: {access-token: "+token+"}}}"), "no Auth Provider found"},
	} {
		_, err := Open(test.options)
		wantError(t, err, test.want)
		if _, isBadInput := errors.AsType[*input.Error](err); !isBadInput {
			t.Errorf("%v is not an *input.Error", err)
		}
	}
}

func TestAServerMayLieBelowAPath(t *testing.T) {
	s := livetest.NewServer(t, pods)
	s.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		path, hasPrefix := strings.CutPrefix(r.URL.Path, "/k8s/clusters/c-1")
		r.URL.Path = path
		return !hasPrefix
	}
	cluster := strings.Replace(s.Cluster(), s.URL, s.URL+"/k8s/clusters/c-1/", 1)
	readWhole(t, open(t, livetest.Write(t, livetest.Config("prod", cluster, "{token: "+livetest.Token+"}"))))
}

const printCredential = `echo '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}'`

func TestALoginMayTakeItsTimeAndBeRepeated(t *testing.T) {
	s := livetest.NewServer(t, pods)
	script := fmt.Sprintf("cd '%s'; if test -e asked; then %s; else touch asked; sleep 1.1; %s; fi",
		t.TempDir(), fmt.Sprintf(printCredential, livetest.Token), fmt.Sprintf(printCredential, "expired"))
	c := open(t, livetest.Write(t, livetest.Config("prod", s.Cluster(), livetest.Plugin(script))))
	c.limits.first.silence = time.Second
	readWhole(t, c)
}

func TestAnOIDCProvidersTokenIsSent(t *testing.T) {
	s := livetest.NewServer(t, pods)
	claims := fmt.Appendf(nil, `{"exp":%d}`, time.Now().Add(time.Hour).Unix())
	idToken := "e30." + base64.RawURLEncoding.EncodeToString(claims) + ".e30"
	s.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		r.Header.Set("Authorization", strings.Replace(r.Header.Get("Authorization"), idToken, livetest.Token, 1))
		return false
	}
	user := fmt.Sprintf("{auth-provider: {name: oidc, config: {idp-issuer-url: %q, client-id: c, id-token: %s}}}",
		s.URL, idToken)
	readWhole(t, open(t, livetest.Write(t, livetest.Config("prod", s.Cluster(), user))))
}

func TestAFailedLoginIsNotQuoted(t *testing.T) {
	s := livetest.NewServer(t, 0)
	for _, test := range []struct{ user, want string }{
		{livetest.Plugin("exit 7"), "cannot get credentials: executable sh failed with exit code 7"},
		{strings.Replace(livetest.Plugin(""), "command: sh", "command: no-such-login", 1), "no-such-login not found"},
		{livetest.Plugin(`echo '{"kind":"` + livetest.Token + `"}'`), "cannot get credentials"},
		{"{token: wrong-" + livetest.Token + "}", "does not accept the credentials"},
	} {
		_, err := read(t.Context(), open(t, livetest.Write(t, livetest.Config("prod", s.Cluster(), test.user))))
		wantError(t, err, test.want)
	}
}
