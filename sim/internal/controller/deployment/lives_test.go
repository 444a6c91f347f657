package deployment_test

import (
	"testing"
	"time"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

func TestDeployments(t *testing.T) {
	const apart = "kind = 'deployment', max_unavailable = 0, labels.app = 'w', " +
		"spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution = " +
		"[{ topologyKey = 'kubernetes.io/hostname', labelSelector.matchLabels.app = 'w'"
	simtest.CheckStories(t, []simtest.Story{{
		Name: "a deleted pod is replaced at once", Workload: "kind = 'deployment', count = 2",
		Events: []string{"at = '100s', do = 'delete', workload = 'w', name = 'w-0'"},
		Lives:  []string{"w-0 n-0 0 10 100 Deleted", "w-1 n-0 0 10 -", "w-0-r1 n-0 100 110 -"},
	}, {
		Name: "so is one that ends", Workload: "kind = 'deployment', duration = '30s'", Sets: []string{"until=60s"},
		Lives: []string{"w-0 n-0 0 10 40", "w-0-r1 n-0 40 50 -"},
	}, {
		Name: "scaling down takes the newest, and no name comes back", Workload: "kind = 'deployment', count = 2",
		Events: []string{simtest.ScaleTo(1, "100s"), simtest.ScaleTo(2, "200s")},
		Lives:  []string{"w-0 n-0 0 10 -", "w-1 n-0 0 10 100 ScaledDown", "w-2 n-0 200 210 -"},
	}, {
		Name: "but first those that do not run", Workload: "kind = 'deployment', count = 2",
		Events: []string{"at = '100s', do = 'delete', workload = 'w', name = 'w-0'", simtest.ScaleTo(1, "105s")},
		Lives:  []string{"w-0 n-0 0 10 100 Deleted", "w-1 n-0 0 10 -", "w-0-r1 n-0 100 - 105 ScaledDown"},
	}, {
		Name: "with only a surge, an old pod goes once a new one runs", Workload: "kind = 'deployment', count = 2, max_surge = 1, max_unavailable = 0",
		Events: []string{simtest.RolloutAt100},
		Lives:  []string{"w-0 n-0 0 10 120 RolledOut", "w-1 n-0 0 10 110 RolledOut", "w-0-r1 n-0 100 110 -", "w-1-r1 n-0 110 120 -"},
	}, {
		Name: "with no surge, it goes first", Workload: "kind = 'deployment', count = 2, max_surge = 0, max_unavailable = 1",
		Events: []string{simtest.RolloutAt100},
		Lives:  []string{"w-0 n-0 0 10 110 RolledOut", "w-1 n-0 0 10 100 RolledOut", "w-0-r1 n-0 100 110 -", "w-1-r1 n-0 110 120 -"},
	}, {
		Name: "a surge with no room never ends", Workload: "kind = 'deployment', cpu = 8, max_unavailable = 0",
		Events: []string{simtest.RolloutAt100},
		Lives:  []string{"w-0 n-0 0 10 -", "w-0-r1 - 100 - - 0/1 nodes are available"},
	}, {
		Name: "deleting it deletes its pods", Workload: "kind = 'deployment'",
		Events: []string{"at = '100s', do = 'delete', workload = 'w'", simtest.ScaleTo(2, "200s")},
		Lives:  []string{"w-0 n-0 0 10 100 Deleted"}, Warning: "scale w at 3m20s found nothing",
	}, {
		// The new pod is Ready at 130 and available at 135.
		Name: "a rollout waits for readiness and min_ready", Events: []string{simtest.RolloutAt100},
		Workload: "kind = 'deployment', ready_time = '20s', min_ready = '5s', stop_time = '7s'",
		Lives:    []string{"w-0 n-0 0 10 142 RolledOut", "w-0-r1 n-0 100 110 -"},
	}, {
		Name: "the probe and the preStop hook give those times", Events: []string{simtest.RolloutAt100},
		Workload: "kind = 'deployment', spec.containers = [{ readinessProbe.initialDelaySeconds = 20, lifecycle.preStop.sleep.seconds = 7 }]",
		Lives:    []string{"w-0 n-0 0 10 137 RolledOut", "w-0-r1 n-0 100 110 -"},
	}, {
		Name: "the grace period cuts a stop short", Events: []string{simtest.ScaleTo(0, "100s")},
		Workload: "kind = 'deployment', stop_time = '5m', spec.terminationGracePeriodSeconds = 40",
		Lives:    []string{"w-0 n-0 0 10 140 ScaledDown"},
	}, {
		Name: "recreate waits until the last old pod has gone", Events: []string{simtest.RolloutAt100},
		Workload: "kind = 'deployment', count = 2, strategy = 'recreate', stop_time = '7s'",
		Lives:    []string{"w-0 n-0 0 10 107 RolledOut", "w-1 n-0 0 10 107 RolledOut", "w-0-r1 n-0 107 117 -", "w-1-r1 n-0 107 117 -"},
	}, {
		Name: "a rollout can change the template", Workload: "kind = 'deployment', cpu = 1", Events: []string{simtest.RolloutAt100 + ", cpu = 9"},
		Lives: []string{"w-0 n-0 0 10 -", "w-0-r1 - 100 - - 0/1 nodes are available: 1 Insufficient cpu"},
	}, {
		Name: "anti-affinity keeps a new pod from an old one", Workload: apart + " }]", Events: []string{simtest.RolloutAt100},
		Lives: []string{"w-0 n-0 0 10 -", "w-0-r1 - 100 - - 0/1 nodes"},
	}, {
		Name: "unless it goes by pod-template-hash", Workload: apart + ", matchLabelKeys = ['pod-template-hash'] }]", Events: []string{simtest.RolloutAt100},
		Lives: []string{"w-0 n-0 0 10 110 RolledOut", "w-0-r1 n-0 100 110 -"},
	}})
}

func TestARolloutUsesItsWholeAllowanceAndNoMore(t *testing.T) {
	// Of 10 replicas, a surge of 25% rounds up to 3, and 25% unavailable rounds down to 2.
	for keys, want := range map[string][2]int{"": {13, 8}, ", max_surge = 0, max_unavailable = 4": {10, 6}, ", max_surge = '100%', max_unavailable = 0": {20, 10}} {
		o := simtest.Story{
			Workload: "kind = 'deployment', count = 10" + keys, Events: []string{simtest.RolloutAt100},
			Sets: []string{"kubelet.container_time={ dist = 'uniform', min = '1s', max = '30s' }"},
		}.Run(t)
		most, fewest := 0, 10
		for at := record.Time(99500 * time.Millisecond); at < o.End; at += record.Time(100*time.Millisecond + 1) {
			live := simtest.Where(o.Pods, func(p record.Pod) bool { return p.Created <= at && (!p.Deleted.Happened() || p.Deleted > at) })
			most, fewest = max(most, len(live)), min(fewest, len(simtest.Where(live, func(p record.Pod) bool { return p.Running <= at })))
		}
		if got := [2]int{most, fewest}; got != want || o.Number("pods_started") != 20 {
			t.Errorf("with %q, the most pods and the fewest running are %v, want %v; %v started", keys, got, want, o.Number("pods_started"))
		}
	}
}
