// Package livetest has a small API server for tests, and keeps them away from any real cluster.
package livetest

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Token is the one that a Server accepts. No output may hold it.
const Token = "s3cr3t-t0k3n"

// Isolate leaves the test and its children no way to a cluster but a kubeconfig of its own. It returns the new home.
func Isolate(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("KUBECONFIG", filepath.Join(home, "absent"))
	for _, name := range []string{"KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "KUBERNETES_MASTER"} {
		t.Setenv(name, "")
	}
	return home
}

// Server serves lists in pages, over TLS on loopback.
type Server struct {
	*httptest.Server
	// Groups has the versions of each API group, the preferred one first.
	Groups map[string][]string
	// Lists has the objects at each path, as JSON. Any other list of a group's version is empty.
	Lists map[string][]string
	// Intercept, if set, may answer in the server's place. It then returns true. Requests reach it one at a time.
	Intercept func(w http.ResponseWriter, r *http.Request) bool

	mu       sync.Mutex
	requests []string
}

// NewServer starts a cluster with no add-on, one node and some pods, in an isolated test.
func NewServer(t *testing.T, pods int) *Server {
	t.Helper()
	Isolate(t)
	s := &Server{Groups: map[string][]string{"autoscaling": {"v2", "v1"}}, Lists: map[string][]string{}}
	for _, group := range []string{"apps", "batch", "policy", "node.k8s.io", "scheduling.k8s.io", "storage.k8s.io"} {
		s.Groups[group] = []string{"v1"}
	}
	s.Lists["/api/v1/nodes"] = []string{
		`{"metadata":{"name":"n"},"status":{"allocatable":{"cpu":"8","memory":"8Gi","pods":"110"}}}`,
	}
	for i := range pods {
		s.Lists["/api/v1/pods"] = append(s.Lists["/api/v1/pods"], fmt.Sprintf(`{"metadata":{"name":"p%d"},`+
			`"spec":{"containers":[{"name":"c","image":"i","env":[{"name":"A","value":%q}]}]}}`, i, Token))
	}
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.EnableHTTP2 = true
	s.StartTLS()
	t.Cleanup(s.Close)
	return s
}

// Requests lists the method and URL of each so far.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.URL.RequestURI())
	switch {
	case s.Intercept != nil && s.Intercept(w, r):
	case r.Header.Get("Authorization") != "Bearer "+Token:
		http.Error(w, "unknown: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	case r.URL.Path == "/apis":
		fmt.Fprint(w, s.groupList())
	default:
		fmt.Fprintln(w, s.Page(r))
	}
}

func (s *Server) groupList() string {
	var groups []string
	for name, versions := range s.Groups {
		groups = append(groups, fmt.Sprintf(`{"name":%q,"preferredVersion":{"version":%q},"versions":[{"version":"%s"}]}`,
			name, versions[0], strings.Join(versions, `"},{"version":"`)))
	}
	return `{"kind":"APIGroupList","groups":[` + strings.Join(groups, ",") + `]}`
}

// Page answers a request for a list. Its token is the index of the next object.
func (s *Server) Page(r *http.Request) string {
	all := s.Lists[r.URL.Path]
	from, _ := strconv.Atoi(r.FormValue("continue"))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	to, next := len(all), ""
	if limit > 0 && from+limit < to {
		to = from + limit
		next = strconv.Itoa(to)
	}
	// As in a real server's answer, the items of built-in kinds leave their kind to the list.
	kind := map[string]string{"/api/v1/nodes": "Node", "/api/v1/pods": "Pod"}[r.URL.Path]
	return fmt.Sprintf(`{"kind":"%sList","apiVersion":"v1","metadata":{"continue":%q},"items":[%s]}`,
		kind, next, strings.Join(all[from:to], ","))
}

// Cluster is the server's entry in a kubeconfig.
func (s *Server) Cluster() string {
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
	return fmt.Sprintf("{server: %q, certificate-authority-data: %s}", s.URL, base64.StdEncoding.EncodeToString(authority))
}

// Kubeconfig writes one whose current context, prod, is the server with its Token.
func (s *Server) Kubeconfig(t *testing.T) string {
	t.Helper()
	return Write(t, Config("prod", s.Cluster(), "{token: "+Token+"}"))
}

// Config is a kubeconfig with one context. The cluster and the user are YAML on one line.
func Config(context, cluster, user string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: %[1]q
contexts: [{name: %[1]q, context: {cluster: %[1]q, user: %[1]q}}]
clusters: [{name: %[1]q, cluster: %[2]s}]
users: [{name: %[1]q, user: %[3]s}]
`, context, cluster, user)
}

// Plugin is a kubeconfig's user whose credentials a shell script prints.
func Plugin(script string) string {
	quoted, _ := json.Marshal(script) // A string always has a JSON form.
	return fmt.Sprintf("{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, "+
		"command: sh, args: [-c, %s]}}", quoted)
}

// Write saves a text, and returns its path.
func Write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Role returns the ClusterRole that the import guide gives.
func Role(t *testing.T, repository string) string {
	t.Helper()
	guide, err := os.ReadFile(filepath.Join(repository, "docs", "guides", "import.md"))
	if err != nil {
		t.Fatal(err)
	}
	for block := range strings.SplitSeq(string(guide), "```") {
		if role, isYAML := strings.CutPrefix(block, "yaml\n"); isYAML && strings.Contains(role, "kind: ClusterRole\n") {
			return role
		}
	}
	t.Fatal("the import guide has no ClusterRole")
	return ""
}
