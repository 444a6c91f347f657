package statefulset_test

import (
	"slices"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

func TestStatefulSets(t *testing.T) {
	simtest.CheckStories(t, []simtest.Story{{
		Name: "each waits for the one before", Workload: "kind = 'statefulset', count = 3",
		Lives: []string{"w-0 n-0 0 10 -", "w-1 n-0 10 20 -", "w-2 n-0 20 30 -"},
	}, {
		Name: "unless they are parallel", Workload: "kind = 'statefulset', count = 2, pod_management = 'parallel'",
		Lives: []string{"w-0 n-0 0 10 -", "w-1 n-0 0 10 -"},
	}, {
		Name: "a pod that fits nowhere holds up the rest", Workload: "kind = 'statefulset', count = 3, cpu = 5",
		Lives: []string{"w-0 n-0 0 10 -", "w-1 - 10 - - 0/1 nodes", "w-2 - - - - an earlier pod"},
	}, {
		Name: "a rollout goes from the last down, and keeps the names", Workload: "kind = 'statefulset', count = 2",
		Events: []string{simtest.RolloutAt100},
		Lives:  []string{"w-0 n-0 0 10 110 RolledOut", "w-1 n-0 10 20 100 RolledOut", "w-1 n-0 100 110 -", "w-0 n-0 110 120 -"},
	}, {
		// Each call takes 1 s: the controller's DELETE, and then the kubelet's GET, PATCH and DELETE.
		Name: "scaling down goes from the last, one at a time", Workload: "kind = 'statefulset', count = 3",
		Events: []string{"at = '90s', do = 'api_latency', latency = '1s'", simtest.ScaleTo(1, "100s")},
		Lives:  []string{"w-0 n-0 0 10 -", "w-1 n-0 10 20 108 ScaledDown", "w-2 n-0 20 30 104 ScaledDown"},
	}, {
		Name: "scaling up again spares those that it had not reached", Workload: "kind = 'statefulset', count = 3",
		Events: []string{"at = '90s', do = 'api_latency', latency = '1s', for = '11500ms'", simtest.ScaleTo(1, "100s"), simtest.ScaleTo(2, "100500ms")},
		Lives:  []string{"w-0 n-0 0 10 -", "w-1 n-0 10 20 -", "w-2 n-0 20 30 104 ScaledDown"},
	}, {
		// The first binding waits 1 s for its volume.
		Name: "its claim holds a pod to a drained node", Nodes: "count = 2", Workload: "kind = 'statefulset'" + simtest.WithVolume,
		Events: []string{"at = '100s', do = 'drain', node = 'n-0', for = '100s'"},
		Lives:  []string{"w-0 n-0 0 11 100 Evicted", "w-0 n-0 100 210 -"},
	}, {
		Name:     "an ordered rollout takes max_unavailable at once, and brings them back in order",
		Workload: "kind = 'statefulset', count = 3, max_unavailable = 2", Events: []string{simtest.RolloutAt100},
		Lives: []string{"w-0 n-0 0 10 120 RolledOut", "w-1 n-0 10 20 100 RolledOut", "w-2 n-0 20 30 100 RolledOut",
			"w-2 n-0 110 120 -", "w-1 n-0 100 110 -", "w-0 n-0 120 130 -"},
	}, {
		Name: "a partition keeps the pods below it", Workload: "kind = 'statefulset', count = 2, partition = 1", Events: []string{simtest.RolloutAt100},
		Lives: []string{"w-0 n-0 0 10 -", "w-1 n-0 10 20 100 RolledOut", "w-1 n-0 100 110 -"},
	}, {
		Name: "the next waits for readiness and min_ready", Workload: "kind = 'statefulset', count = 2, ready_time = '20s', min_ready = '5s'",
		Lives: []string{"w-0 n-0 0 10 -", "w-1 n-0 35 45 -"},
	}, {
		// w-1 is next from 10 s, but its creation is refused until w-0 has been evicted.
		Name: "the next waits again if an earlier one goes down", Workload: "kind = 'statefulset', count = 2",
		Events: []string{
			"at = '5s', do = 'api_errors', rate = 1, verb = 'create', resource = 'pods', for = '25s'",
			"at = '20s', do = 'drain', node = 'n-0'",
		},
		Lives: []string{"w-0 n-0 0 10 20 Evicted", "w-1 - - - - an earlier pod", "w-0 - 30 - - 0/1 nodes"},
	}, {
		Name: "each pod has its index as a label",
		Workload: "kind = 'statefulset', count = 3, spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution = " +
			"[{ topologyKey = 'kubernetes.io/hostname', labelSelector.matchLabels = { 'apps.kubernetes.io/pod-index' = '2' } }]",
		Lives: []string{"w-0 n-0 0 10 -", "w-1 n-0 10 20 -", "w-2 - 20 - - 0/1 nodes"},
	}})
}

func TestOnlyAStatefulSetsClaimsOutliveTheirPods(t *testing.T) {
	events := []string{simtest.ScaleTo(0, "100s"), simtest.ScaleTo(2, "200s"), "at = '300s', do = 'delete', workload = 'w'"}
	for kind, want := range map[string][]string{
		"statefulset": {"w-0-vol0 -", "w-1-vol0 -"},
		"deployment":  {"w-0-vol0 100", "w-1-vol0 100", "w-2-vol0 300", "w-3-vol0 300"},
	} {
		o := simtest.Story{Workload: "count = 2, kind = '" + kind + "'" + simtest.WithVolume, Events: events, Sets: []string{simtest.Expecting("pods_started == 4")}}.Run(t)
		var got []string
		for _, v := range o.Volumes {
			got = append(got, v.Claim+" "+simtest.WholeSeconds(v.Deleted))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s: the claims and their deletions are %q, want %q", kind, got, want)
		}
	}
}
