//go:build live

package live_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/ksim/ksim/conformance/internal/realapi"
	"github.com/ksim/ksim/internal/input/live/livetest"
)

var (
	bin  = flag.String("bin", "", "the `folder` that holds etcd, kube-apiserver and kubectl")
	ksim = flag.String("ksim", "", "the `path` of ksim")
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
rules: [{level: Metadata, omitStages: [ResponseComplete]}]
`

// cluster is a real API server, with no controller that would change its objects.
type cluster struct {
	*realapi.Server
	ctx      context.Context
	home     string
	auditLog string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startCluster(t *testing.T, flags ...string) *cluster {
	if *bin == "" || *ksim == "" {
		t.Fatal("this test needs -bin and -ksim; .ci/live gives them")
	}
	home := livetest.Isolate(t)
	ctx, release := context.WithTimeout(t.Context(), 8*time.Minute)
	t.Cleanup(release)
	ctx, cancel := context.WithCancelCause(ctx)
	dir := t.TempDir()
	c := &cluster{Server: realapi.New(*bin, dir, cancel), ctx: ctx, home: home, auditLog: filepath.Join(dir, "audit.log")}
	t.Cleanup(c.Stop)
	flags = append(flags, "--audit-policy-file="+livetest.Write(t, auditPolicy), "--audit-log-path="+c.auditLog)
	if err := c.Start(ctx, flags...); err != nil {
		t.Fatal(err)
	}
	return c
}

// run returns the standard output of a program, which must succeed.
func (c *cluster) run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	cmd.Env = []string{"HOME=" + c.home, "KUBECONFIG=" + os.Getenv("KUBECONFIG")}
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Args, err, &stderr)
	}
	return string(stdout)
}

func (c *cluster) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return c.run(t, realapi.Command(c.ctx, *bin, "kubectl", append(args, "--kubeconfig", c.Kubeconfig())...))
}

// define adds a custom resource that takes any fields.
func (c *cluster) define(t *testing.T, kind, group, version, scope string) {
	t.Helper()
	plural := strings.ToLower(kind) + "s"
	if strings.HasSuffix(kind, "s") {
		plural = strings.ToLower(kind) + "es"
	}
	definition := livetest.Write(t, fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s, annotations: {api-approved.kubernetes.io: unapproved}}
spec:
  group: %[2]s
  names: {plural: %[1]s, kind: %[3]s}
  scope: %[5]s
  versions:
  - {name: %[4]s, served: true, storage: true,
     schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, plural, group, kind, version, scope))
	c.kubectl(t, "create", "-f", definition)
	c.kubectl(t, "wait", "--for=condition=Established", "-f", definition)
}

// addPods puts every other one on a node, and leaves the rest pending.
func (c *cluster) addPods(t *testing.T, count int) {
	var creating errgroup.Group
	creating.SetLimit(16)
	for i := range count {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("p", i)},
			Spec: corev1.PodSpec{
				NodeName:   []string{"a", "", "b", ""}[i%4],
				Containers: []corev1.Container{{Name: "c", Image: "app"}},
			},
		}
		creating.Go(func() error {
			_, err := c.Client.CoreV1().Pods(metav1.NamespaceDefault).Create(c.ctx, pod, metav1.CreateOptions{})
			return err
		})
	}
	must(t, creating.Wait())
}

// user is a ServiceAccount with one ClusterRole.
type user struct{ name, kubeconfig string }

func (c *cluster) addUser(t *testing.T, name, role string) user {
	t.Helper()
	c.kubectl(t, "create", "-f", livetest.Write(t, strings.Replace(role, "ksim-import", name, 1)))
	c.kubectl(t, "create", "serviceaccount", name)
	c.kubectl(t, "create", "clusterrolebinding", name, "--clusterrole", name, "--serviceaccount", "default:"+name)
	u := user{
		name:       "system:serviceaccount:default:" + name,
		kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"),
	}
	token := strings.TrimSpace(c.kubectl(t, "create", "token", name))
	config, err := clientcmd.LoadFromFile(c.Kubeconfig())
	must(t, err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Token: token}
	must(t, clientcmd.WriteToFile(*config, u.kubeconfig))
	return u
}

// request is an entry of the audit log.
type request struct {
	Verb, RequestURI string
}

func (c *cluster) requestsOf(t *testing.T, u user) (requests []request) {
	t.Helper()
	log, err := os.ReadFile(c.auditLog)
	must(t, err)
	for line := range bytes.Lines(log) {
		if !bytes.Contains(line, []byte(`"username":"`+u.name+`"`)) {
			continue
		}
		var r request
		must(t, json.Unmarshal(line, &r))
		requests = append(requests, r)
	}
	return requests
}
