package imported_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/simtest"
)

const oneGPUQueue = `
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: f}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: local}, spec: {clusterQueue: team}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: team}, spec: {namespaceSelector: {},
  resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [{name: f, resources: [{name: nvidia.com/gpu, nominalQuota: 1}]}]}]}}`

// The queue has room for one Job of 10 minutes. The one that runs is the newest, and keeps its place.
func TestQueuedJobsOfADumpGoOnInOrderOfAge(t *testing.T) {
	job := func(name string, minute int, suspend bool) string {
		return fmt.Sprintf("{kind: Job, metadata: {name: %s, creationTimestamp: '2025-01-01T00:0%d:00Z', "+
			"labels: {kueue.x-k8s.io/queue-name: local}}, spec: {suspend: %t, "+
			"template: {spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}", name, minute, suspend)
	}
	dump := strings.Join([]string{oneGPUQueue, job("a", 2, true), job("b", 1, true), job("c", 3, false)}, "\n---\n")
	for _, policy := range []string{"kueue", "fcfs"} {
		in, err := simtest.LoadFiles(fstest.MapFS{"dump.yaml": {Data: []byte(dump)}, "s.toml": {Data: []byte(`
import = { paths = ["dump.yaml"], duration = "10m" }
nodes.n = { count = 1, cpu = 8, memory = "8Gi", gpus = 8, resources = { "nvidia.com/gpu" = 8 } }
workloads.own = { kind = "job", queue = "local", gpu = 1, duration = "1m", start = "1s" }`)}}, "s.toml", "admission.policy="+policy)
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]int{}
		for _, row := range simtest.RunInput(t, in).Jobs {
			got[row.Queue+" "+row.Name] = int(row.Admitted.Seconds() / 60)
		}
		if diff := cmp.Diff(map[string]int{"team c": 0, "team b": 10, "team a": 20, "team own-0": 30}, got); diff != "" {
			t.Errorf("%s: the minutes of admission (-want +got):\n%s", policy, diff)
		}
	}
}
