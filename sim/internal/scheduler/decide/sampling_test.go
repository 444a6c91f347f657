package decide_test

import (
	"fmt"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

func TestHowManyNodesASearchExamines(t *testing.T) {
	for _, c := range []struct{ nodes, percentage, want int }{
		{99, 1, 99},
		{150, 0, 100},   // 49% would be 73
		{1000, 0, 420},  // 50 - 1000/125 = 42%
		{5000, 0, 500},  // 10%
		{10000, 0, 500}, // never below 5%
		{1000, 30, 300},
		{1000, 100, 1000},
	} {
		o := simtest.Run(t, simtest.Instant+"[nodes.n]\ncpu = 1\nmemory = \"1Gi\"\n[workloads.p]\n", "scheduler.decision_time.per_node=1ns",
			fmt.Sprint("nodes.n.count=", c.nodes), fmt.Sprint("scheduler.percentage_of_nodes_to_score=", c.percentage))
		if got := int(o.Pod("p-0").Waits[record.StageDecide]); got != c.want {
			t.Errorf("%+v: examined %d", c, got)
		}
	}
}
