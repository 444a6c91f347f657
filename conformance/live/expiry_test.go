//go:build live

package live_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/ksim/ksim/internal/input/live/livetest"
)

func TestAListReallyExpires(t *testing.T) {
	c := startCluster(t, "--watch-cache=false", "--etcd-compaction-interval=1s")
	c.kubectl(t, "create", "-f", "testdata/cluster.yaml")
	c.addPods(t, pods)

	// The proxy holds back two requests for a later page, until the server has forgotten their lists.
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig())
	must(t, err)
	server, err := url.Parse(config.Host)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(server)
	forward.Transport, err = rest.TransportFor(config)
	must(t, err)
	var laterPages atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token := r.URL.Query().Get("continue"); token != "" && laterPages.Add(1) <= 2 {
			if err := c.awaitExpiry(token); err != nil {
				t.Error(err)
			}
		}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()

	kubeconfig := livetest.Write(t, livetest.Config("slow", fmt.Sprintf("{server: %q}", proxy.URL), "{}"))
	live := c.importLive(t, user{kubeconfig: kubeconfig})
	proxy.Close()
	live.lacks(t, "the list of pods expired again", "Karpenter, Kueue, Carina")
	c.equalsDump(t, live, builtIn)
}

// awaitExpiry keeps writing, since etcd compacts only revisions that are past.
func (c *cluster) awaitExpiry(token string) error {
	api := c.Client.CoreV1()
	for {
		_, err := api.Pods("").List(c.ctx, metav1.ListOptions{Limit: 1, Continue: token})
		if apierrors.IsResourceExpired(err) {
			return nil
		}
		write := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "write-"}}
		if _, err := api.ConfigMaps(metav1.NamespaceDefault).Create(c.ctx, write, metav1.CreateOptions{}); err != nil {
			return err
		}
		time.Sleep(200 * time.Millisecond)
	}
}
