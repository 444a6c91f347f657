package imported_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
)

const shopDump = `
{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: "64", memory: 64Gi, pods: "110"}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web.v1, namespace: shop}
spec:
  replicas: 4
  strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {hostPID: true, containers: [{name: c, image: web}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: c, image: db}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: db, namespace: shop}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: migrate}]}}}
`

func loadShop(t *testing.T, toml string) sim.Input {
	t.Helper()
	in, err := simtest.LoadFiles(fstest.MapFS{
		"s.toml":    {Data: []byte("import.paths = ['shop.yaml']\n" + toml)},
		"shop.yaml": {Data: []byte(shopDump)},
	}, "s.toml")
	if err != nil {
		t.Fatal(err)
	}
	return in
}

// web.v1 starts 4 pods, and 4 more in its rollout. The StatefulSet starts 3, and the Job 1.
func TestEventsAndMetricsNameImportedControllers(t *testing.T) {
	o := simtest.RunInput(t, loadShop(t, `
expect = [
  "workloads.shop/web.v1.pods_started == 8",
  "workloads.shop/StatefulSet/db.pods_started == 3",
  "workloads.shop/job/db.jobs_deleted == 1",
  "workloads.imported.pods_started == 12",
  "pods_started == 12",
]
events = [
  { at = "1m", do = "rollout", workload = "shop/web.v1" },
  { at = "1m", do = "scale", workload = "shop/statefulset/db", count = 3 },
  { at = "1m", do = "delete", workload = "shop/job/db" },
]`))
	named := 0
	for _, metric := range o.Metrics {
		if strings.Contains(metric.Name, "/") {
			named++
		}
	}
	if named != 3 {
		t.Errorf("the result has %d metrics of controllers, and 3 were named", named)
	}
}

func TestMistakesInNamingAController(t *testing.T) {
	for toml, want := range map[string]string{
		`events = [{ at = "1m", do = "delete", workload = "shop/web" }]`:     `s.toml:2: events.0.workload: the import has no controller "shop/web"`,
		`events = [{ at = "1m", do = "delete", workload = "shop/db" }]`:      "write shop/statefulset/db or shop/job/db",
		`events = [{ at = "1m", do = "rollout", workload = "shop/job/db" }]`: "is of kind job, and rollout is for deployment",
		`expect = ["workloads.shop/web.v1.pods_startd == 1"]`:                `did you mean "workloads.shop/web.v1.pods_started"`,
		`import.metrics = ["workloads.shop/cart.pods_started"]`:              `the import has no controller "shop/cart"`,
	} {
		if _, err := sim.Validate(loadShop(t, toml)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", toml, err, want)
		}
	}
}

func TestAFieldWarnsAlikeFromTOMLAndFromAnImport(t *testing.T) {
	warnings, err := sim.Validate(loadShop(t, "workloads.own.spec.hostPID = true"))
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"s.toml:2: workloads.own.spec: not modelled, and so without effect: hostPID",
		"import: shop/web.v1: not modelled, and so without effect: hostPID",
	}
	if !slices.Equal(warnings, want) {
		t.Errorf("warned %q, want %q", warnings, want)
	}
}
