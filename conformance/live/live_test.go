//go:build live

// Package live_test holds ksim import --live to a real API server, and to kubectl.
package live_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/internal/input/kueue"
	"github.com/ksim/ksim/internal/input/live/livetest"
	"github.com/ksim/ksim/internal/input/manifest"
	"github.com/ksim/ksim/sim/source"
)

// With the pod of cluster.yaml, these take three pages.
const pods = 1100

// The kinds that kubectl is asked for.
const (
	builtIn = "nodes,namespaces,pods,services,pdb,pvc,pv,storageclasses,csinodes,csidrivers,csistoragecapacities," +
		"priorityclasses,runtimeclasses,limitranges,resourcequotas,deploy,rs,rc,sts,ds,jobs,cronjobs,hpa"
	custom = "resourceflavors,clusterqueues,localqueues,cohorts,workloadpriorityclasses,workloads,nodepools"
)

func TestLive(t *testing.T) {
	c := startCluster(t)
	role := livetest.Role(t, "../..")
	reader := c.addUser(t, "reader", role)
	partial := c.addUser(t, "partial", strings.Replace(role, "[jobs, cronjobs]", "[jobs]", 1))
	c.kubectl(t, "create", "-f", "testdata/cluster.yaml")
	c.addPods(t, pods)

	t.Run("the guide's role gives what kubectl does", func(t *testing.T) {
		live := c.importLive(t, reader)
		live.lacks(t, "the result has none of their objects: Karpenter, Kueue, Carina")
		c.equalsDump(t, live, builtIn)
		if len(live.Imported) != strings.Count(builtIn, ",")+1 || live.Imported["Pod"] != pods+1 {
			t.Errorf("it imported %v", live.Imported)
		}
	})
	t.Run("it only lists, in pages", func(t *testing.T) {
		laterPages := 0
		for _, r := range c.requestsOf(t, reader) {
			isPage := r.Verb == "list" && strings.HasSuffix(r.RequestURI, "limit=500")
			if !isPage && r != (request{"get", "/apis"}) || regexp.MustCompile(`/(secrets|configmaps)`).MatchString(r.RequestURI) {
				t.Errorf("it asked for %v", r)
			}
			if strings.HasPrefix(r.RequestURI, "/api/v1/pods?continue=") {
				laterPages++
			}
		}
		if laterPages != 2 {
			t.Errorf("it asked for %d pages of pods after the first, want 2", laterPages)
		}
	})
	t.Run("a kind is forbidden", func(t *testing.T) {
		live := c.importLive(t, partial)
		live.lacks(t, "this user may not list cronjobs.batch, so no Job starts on a schedule", "Karpenter, Kueue, Carina")
		c.equalsDump(t, live, strings.Replace(builtIn, "cronjobs,", "", 1))
	})
	t.Run("all custom resources but one are there", func(t *testing.T) {
		for _, kind := range []string{"ResourceFlavor", "ClusterQueue", "WorkloadPriorityClass"} {
			c.define(t, kind, kueue.Group, "v1beta1", "Cluster")
		}
		c.define(t, "LocalQueue", kueue.Group, "v1beta1", "Namespaced")
		c.define(t, "Workload", kueue.Group, "v1beta1", "Namespaced")
		c.define(t, "Cohort", kueue.Group, "v1alpha1", "Cluster")
		c.define(t, "NodePool", "karpenter.sh", "v1", "Cluster")
		c.kubectl(t, "create", "-f", "testdata/custom.yaml", "--cache-dir", t.TempDir())
		live := c.importLive(t, reader)
		live.lacks(t, "does not serve nodeclaims.karpenter.sh", "Kueue's Configuration", "none of their objects: Carina")
		c.equalsDump(t, live, builtIn+","+custom)
		if live.Imported["Cohort"] != 1 || live.Imported["NodePool"] != 1 {
			t.Errorf("it imported %v", live.Imported)
		}
	})
}

// result is what ksim import prints with --json.
type result struct {
	Scenario string
	Imported map[string]int
	Warnings []string
}

func (c *cluster) importing(t *testing.T, args ...string) (r result) {
	t.Helper()
	args = append([]string{"import", "--json", "--out", filepath.Join(t.TempDir(), "out")}, args...)
	must(t, json.Unmarshal([]byte(c.run(t, exec.CommandContext(c.ctx, *ksim, args...))), &r))
	return r
}

func (c *cluster) importLive(t *testing.T, u user) result {
	t.Helper()
	return c.importing(t, "--live", "--kubeconfig", u.kubeconfig)
}

// aboutListing matches the warnings that no dump can earn.
var aboutListing = regexp.MustCompile(`^context \w+: (the cluster|this user|the list|Kueue's Configuration)`)

// lacks demands those warnings about the listing, and no other.
func (r result) lacks(t *testing.T, texts ...string) {
	t.Helper()
	got := slices.DeleteFunc(slices.Clone(r.Warnings), func(w string) bool { return !aboutListing.MatchString(w) })
	if !slices.EqualFunc(got, texts, strings.Contains) {
		t.Errorf("the warnings are %q, want %q", got, texts)
	}
}

// equalsDump compares the objects that a live import holds, and the tables of a run, with those from kubectl.
func (c *cluster) equalsDump(t *testing.T, live result, kinds string) {
	t.Helper()
	yaml := c.kubectl(t, "get", kinds, "-A", "-o", "yaml", "--cache-dir", t.TempDir())
	dumped := c.importing(t, livetest.Write(t, yaml))
	if diff := cmp.Diff(dumped.Imported, live.Imported); diff != "" {
		t.Fatal(diff)
	}
	if diff := cmp.Diff(dumped.objects(t), live.objects(t), cmpopts.IgnoreTypes(metav1.TypeMeta{})); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(c.tables(t, dumped), c.tables(t, live)); diff != "" {
		t.Error(diff)
	}
}

// objects reads the snapshot. Its warnings are left out, since they name the source.
func (r result) objects(t *testing.T) *source.Cluster {
	t.Helper()
	snapshot := filepath.Join(filepath.Dir(r.Scenario), "snapshot.json.gz")
	dump, err := manifest.Read([]string{snapshot}, func(path string) (fs.File, error) { return os.Open(path) })
	must(t, err)
	dump.Cluster.Warnings = nil
	return dump.Cluster
}

func (c *cluster) tables(t *testing.T, r result) map[string]string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	c.run(t, exec.CommandContext(c.ctx, *ksim, "run", r.Scenario, "--set", "until=2h", "--no-plots", "--out", out))
	paths, err := filepath.Glob(filepath.Join(out, "*.csv"))
	must(t, err)
	tables := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		tables[filepath.Base(path)] = string(text)
	}
	if strings.Count(tables["pods.csv"], "\n") < pods/2 {
		t.Fatalf("the run's pods are only\n%s", tables["pods.csv"])
	}
	return tables
}
