//go:build shared

package hpa_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ksim/ksim/internal/simtest"
)

// recordedCase has pods of one CPU, a target of 50%, and the bounds 1 and 40.
type recordedCase struct {
	Name           string
	Replicas       int
	Load, Outcome  [][2]int
	Behavior       json.RawMessage
	Pending        int `json:"pending_s"`
	Until          int `json:"until_s"`
	WithoutMetrics int `json:"pods_without_metrics"`
}

func TestTheRecordedCases(t *testing.T) {
	text, err := os.ReadFile(simtest.SharedFile(t, "data/autoscaling/hpa.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []recordedCase
	if err := json.Unmarshal(text, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("found no case (error: %v)", err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			var want []string
			for _, step := range c.Outcome {
				want = append(want, fmt.Sprint(step[0], " ", step[1]))
			}
			files := fstest.MapFS{"scenario.toml": {Data: []byte(c.scenario())}, "dump.yaml": {Data: []byte(c.dump())}}
			wantRescales(t, runFiles(t, files), strings.Join(want, ", "))
		})
	}
}

// In ksim a pod lacks metrics only if its node is down, and then it takes no share of the load.
// So the load is cut by the share that such pods have in the recording, and the others report the same.
func (c *recordedCase) scenario() string {
	var steps []string
	for _, step := range c.Load {
		steps = append(steps, fmt.Sprintf(`{ at = "%ds", cpu = "%dm" }`, step[0], step[1]*(c.Replicas-c.WithoutMetrics)/c.Replicas))
	}
	return fmt.Sprintf(`until = "%ds"
		events = [{ at = "0s", do = "fail_node", node = "silent" }]
		kubelet = { sandbox_time = "%ds", container_time = "0s", runtime_slots = 100 }
		import.paths = ["dump.yaml"]
		import.workloads."default/web".load.steps = [%s]`, c.Until, c.Pending, strings.Join(steps, ", "))
}

func (c *recordedCase) dump() string {
	const spec = `tolerations: [{operator: Exists, effect: NoExecute}], containers: [{name: c, resources: {requests: {cpu: 1}}}]`
	objects := []string{
		`{kind: Node, metadata: {name: live}, status: {allocatable: {cpu: 64, pods: 110}}}`,
		`{kind: Node, metadata: {name: silent}, spec: {unschedulable: true}, status: {allocatable: {cpu: 64, pods: 110}}}`,
		fmt.Sprintf(`{kind: ReplicaSet, metadata: {name: web}, spec: {replicas: %d, selector: {matchLabels: {app: web}},
			template: {metadata: {labels: {app: web}}, spec: {%s}}}}`, c.Replicas, spec),
		fmt.Sprintf(`{kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {scaleTargetRef: {kind: ReplicaSet, name: web},
			maxReplicas: 40, targetCPUUtilizationPercentage: 50, behavior: %s}}`, cmp.Or(string(c.Behavior), "null")),
	}
	for i := range c.Replicas {
		node := "live"
		if i < c.WithoutMetrics {
			node = "silent"
		}
		objects = append(objects, fmt.Sprintf(`{kind: Pod, metadata: {name: web-%d, labels: {app: web}}, spec: {nodeName: %s, %s}}`, i, node, spec))
	}
	return "---\n" + strings.ReplaceAll(strings.Join(objects, "\n---\n"), "\t", " ")
}
