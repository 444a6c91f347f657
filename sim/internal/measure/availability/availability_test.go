package availability_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

// figures is the five metrics, in the order of the catalogue.
func figures(o *simtest.Outcome) string {
	var values []string
	for _, name := range []string{
		"available_min_pct", "unavailable_replica_s", "outage_s", "recovery_max_s", "replicas_missing",
	} {
		value := "null"
		if x, ok := o.Metric(name).Number(); ok {
			value = fmt.Sprintf("%.0f", x)
		}
		values = append(values, value)
	}
	return strings.Join(values, " ")
}

// In these stories a container takes 10 s to start, and pods go to n-0 while it has room.
func TestFigures(t *testing.T) {
	const (
		twoOnEachNode = "kind = 'deployment', count = 4, cpu = 4"
		failFor60     = simtest.FailAt100 + ", for = '60s'"
	)
	for _, c := range []struct {
		simtest.Story
		want string
	}{
		{simtest.Story{Name: "bare pods are no replicas", Workload: "cpu = 1"}, "null null null null null"},
		{
			simtest.Story{Name: "a start and a scale-up are no outage", Workload: simtest.OneReplica,
				Events: []string{simtest.ScaleTo(5, "100s"), simtest.ScaleTo(2, "200s")}},
			"100 0 0 0 0",
		},
		{
			simtest.Story{Name: "a replica that never served is missing, but not due", Workload: "kind = 'deployment', cpu = 9"},
			"null 0 0 0 1",
		},
		{
			// It is down for 60 s, and its container then takes 10 s.
			simtest.Story{Name: "a failure counts before anyone notices", Workload: simtest.OneReplica, Events: []string{failFor60}},
			"0 70 70 70 0",
		},
		{
			simtest.Story{Name: "serving waits for readiness", Workload: simtest.OneReplica + ", ready_time = '5s'",
				Events: []string{failFor60}},
			"0 75 75 75 0",
		},
		{
			// 50 s to notice, 300 s of toleration, and 10 s to start.
			simtest.Story{Name: "a replacement ends the outage", Nodes: "count = 2", Workload: simtest.OneReplica,
				Events: []string{simtest.FailAt100}},
			"0 360 360 360 0",
		},
		{
			simtest.Story{Name: "a loss that lasts has no recovery", Nodes: "count = 2", Workload: twoOnEachNode,
				Events: []string{simtest.FailAt100}, Sets: []string{"until=1000s"}},
			"50 1800 0 null 2",
		},
		{
			simtest.Story{Name: "a scale-down ends a loss", Nodes: "count = 2", Workload: twoOnEachNode,
				Events: []string{simtest.FailAt100, simtest.ScaleTo(2, "200s")}},
			"50 200 0 100 0",
		},
		{
			simtest.Story{Name: "only the measured interval counts", Workload: simtest.OneReplica,
				Events: []string{failFor60}, Sets: []string{"measure.from=150s"}},
			"0 20 20 20 0",
		},
		{
			simtest.Story{Name: "a loss after the measured interval does not count", Workload: simtest.OneReplica,
				Events: []string{simtest.FailAt100}, Sets: []string{"measure.to=50s"}},
			"100 0 0 0 1",
		},
		{
			simtest.Story{Name: "a surge hides a rollout", Workload: simtest.OneReplica, Events: []string{simtest.RolloutAt100}},
			"100 0 0 0 0",
		},
		{
			simtest.Story{Name: "a pod that is stopping does not serve",
				Workload: simtest.OneReplica + ", strategy = 'recreate', stop_time = '20s'", Events: []string{simtest.RolloutAt100}},
			"0 30 30 30 0",
		},
		{
			// w-1 serves from 130 s, which ends the outage and not w-0's absence.
			simtest.Story{Name: "one ordinal does not stand in for another", Nodes: "count = 2",
				Workload: "kind = 'statefulset', pod_management = 'parallel', cpu = 8",
				Events:   []string{failFor60, simtest.ScaleTo(2, "120s")}},
			"0 70 30 70 0",
		},
		{
			simtest.Story{Name: "a daemon is missed on a node that will be back", Nodes: "count = 2",
				Workload: "kind = 'daemonset'", Events: []string{failFor60}},
			"50 70 0 70 0",
		},
		{
			simtest.Story{Name: "a daemon is given up with its node", Nodes: "count = 2",
				Workload: "kind = 'daemonset'", Events: []string{simtest.FailAt100}},
			"50 50 0 50 0",
		},
	} {
		t.Run(c.Name, func(t *testing.T) {
			if got := figures(c.Run(t)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestALongHistoryKeepsItsDip(t *testing.T) {
	o := simtest.Story{
		Nodes:    "pods = 6000",
		Workload: "kind = 'statefulset', count = 5000",
		Events:   []string{"at = '1000s', do = 'delete', workload = 'w', name = 'w-3'"},
	}.Run(t)
	history := o.Availability[0].History
	hasDip := slices.ContainsFunc(history, func(p record.ReplicaPoint) bool { return p.Down == 1 })
	if last := history[len(history)-1]; len(history) >= 5000 || !hasDip || last.Serving != 5000 {
		t.Errorf("the history has %d points and ends with %+v; its dip is kept: %t", len(history), last, hasDip)
	}
}

func TestADeadNodeIsNoCapacity(t *testing.T) {
	// Of three nodes of 8 cores, n-0 holds the one pod until it fails. Its replacement then has 8 of 16.
	o := simtest.Story{
		Nodes: "count = 3", Workload: "kind = 'deployment', cpu = 8",
		Events: []string{simtest.FailAt100 + ", for = '1h'"}, Sets: []string{"measure.from=500s", "until=1000s"},
	}.Run(t)
	if got := o.Number("cpu_utilization"); got != 0.5 {
		t.Errorf("cpu_utilization is %v, want 0.5", got)
	}
}
