package events_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/scenario"
)

func TestOtherEvents(t *testing.T) {
	simtest.CheckStories(t, []simtest.Story{{
		Name: "add_nodes wakes a pending pod", Workload: "count = 2, cpu = 5", Events: []string{"at = '50s', do = 'add_nodes', pool = 'n', count = 1"},
		Lives: []string{"w-0 n-0 0 10 -", "w-1 n-1 0 60 -"},
	}, {
		Name: "delete takes a plain pod for good", Workload: "count = 2", Events: []string{"at = '50s', do = 'delete', workload = 'w', name = 'w-1'"},
		Lives: []string{"w-0 n-0 0 10 -", "w-1 n-0 0 10 50 Deleted"},
	}, {
		Name: "a name that nothing has gets a warning", Workload: "count = 1", Events: []string{"at = '50s', do = 'delete', workload = 'w', name = 'w-7'"},
		Lives: []string{"w-0 n-0 0 10 -"}, Warning: "delete w-7 at 50s found nothing",
	}, {
		Name: "recreate keeps the name", Workload: "count = 1", Events: []string{"at = '50s', do = 'recreate', workload = 'w'"},
		Lives: []string{"w-0 n-0 0 10 50 Deleted", "w-0 n-0 50 60 -"},
	}, {
		// The submission is not slowed, but the binding and the status's two calls are.
		Name: "api_latency holds while it lasts", Workload: "count = 2, start = '10s', arrival = { process = 'batches', size = 1, every = '100s' }",
		Events: []string{"at = '0s', do = 'api_latency', latency = '3s', for = '50s'"},
		Lives:  []string{"w-0 n-0 10 29 -", "w-1 n-0 110 120 -"},
	}, {
		// Retries wait 5 ms, doubling: the 12th comes 5 ms × (2¹² − 1) = 20.475 s after the first try.
		Name: "api_errors make a controller back off", Workload: simtest.OneReplica + ", start = '10s'",
		Events: []string{"at = '0s', do = 'api_errors', rate = 1, verb = 'create', resource = 'pods', for = '25s'"},
		Lives:  []string{"w-0 n-0 30 40 -"},
	}, {
		Name: "but not on another resource", Workload: simtest.OneReplica + ", start = '10s'",
		Events: []string{"at = '0s', do = 'api_errors', rate = 1, resource = 'jobs', for = '25s'"},
		Lives:  []string{"w-0 n-0 10 20 -"},
	}, {
		Name: "fail_disk fails a pod, whose replacement waits for the new disk", Workload: simtest.OneReplica + simtest.WithVolume,
		Events: []string{"at = '100s', do = 'fail_disk', node = 'n-0', group = 'ssd', for = '100s'"}, Sets: []string{"api.latency=1ms"},
		Lives: []string{"w-0 n-0 0 11 100 DiskFailed", "w-0-r1 n-0 100 211 -"},
	}, {
		Name: "a StatefulSet's pod stays with its lost claim", Nodes: "count = 2", Workload: "kind = 'statefulset'" + simtest.WithVolume,
		Events: []string{"at = '100s', do = 'fail_disk', node = 'n-0', for = '100s'"},
		Lives:  []string{"w-0 n-0 0 11 100 DiskFailed", "w-0 n-0 100 - - its volume was lost"},
	}, {
		// The pod garbage collector's next pass is at 120, and it waits 40 s for the node to come back.
		Name: "remove_nodes leaves the pods to the collector", Nodes: "count = 2", Workload: simtest.OneReplica,
		Events: []string{"at = '110s', do = 'remove_nodes', node = 'n-0'"},
		Lives:  []string{"w-0 n-0 0 10 160 NodeRemoved", "w-0-r1 n-1 160 170 -"},
	}, {
		Name: "and so it does a later pod that names the node", Nodes: "count = 2", Workload: "spec.nodeName = 'n-0', start = '210s'",
		Events: []string{"at = '110s', do = 'remove_nodes', node = 'n-0'"},
		Lives:  []string{"w-0 n-0 210 - 260 NodeRemoved"},
	}, {
		Name: "a pod's deadline counts from its binding", Workload: "spec.activeDeadlineSeconds = 50, stop_time = '5s'",
		Lives: []string{"w-0 n-0 0 10 55 DeadlineExceeded"},
	}, {
		Name: "a preemptor waits for its victim to stop", Workload: "cpu = 8, stop_time = '20s'",
		Sets:  []string{"workloads.p={ cpu = 8, priority = 1, start = '100s' }"},
		Lives: []string{"w-0 n-0 0 10 120 Preempted", "p-0 n-0 100 130 -"},
	}})
}

func TestEventsThatMoveAnExpiry(t *testing.T) {
	// The pod ends at 30 s, and the controller hears of it in its next batch, at 31 s.
	for event, want := range map[string]string{
		"at = '40s', do = 'set_ttl', workload = 'w', ttl = '200s'":   "231",
		"at = '40s', do = 'set_ttl', workload = 'w', ttl = '0s'":     "40",
		"at = '0s', do = 'clock_skew', skew = '60s'":                 "191",
		"at = '0s', do = 'clock_skew', skew = '-20s'":                "111",
		"at = '0s', do = 'clock_skew', skew = '60s', for = '20s'":    "131",
		"at = '40s', do = 'delete', workload = 'w', name = 'w-0'":    "40",
		"at = '40s', do = 'api_latency', latency = '2s', for = '1h'": "135",
	} {
		o := simtest.Story{Workload: "kind = 'job', duration = '20s', ttl = '100s'", Events: []string{event}}.Run(t)
		if got := simtest.WholeSeconds(o.Jobs[0].DeleteRequested); got != want {
			t.Errorf("%s: deleted at %s s, want %s", event, got, want)
		}
	}
}

func TestExpandGrowsTheVolumesThatHaveRoom(t *testing.T) {
	// Two volumes of 3 GiB leave 4 of the 10.
	for size, want := range map[string][]string{
		"5Gi": {"n-0 ssd 5 Bound", "n-0 ssd 5 Bound"},
		"6Gi": {"n-0 ssd 3 Bound", "n-0 ssd 6 Bound"},
		"1Gi": {"n-0 ssd 3 Bound", "n-0 ssd 3 Bound"},
	} {
		o := simtest.Story{Workload: "count = 2" + simtest.WithVolume, Events: []string{"at = '100s', do = 'expand', workload = 'w', size = '" + size + "'"}}.Run(t)
		if got := simtest.VolumeRows(o); !slices.Equal(got, want) {
			t.Errorf("to %s: got %q, want %q", size, got, want)
		}
		if failed := o.Number("provision_failures") == 1; failed != (size == "6Gi") {
			t.Errorf("to %s: %v failures", size, o.Number("provision_failures"))
		}
	}
}

func TestExpandFailsOnANodeThatIsDown(t *testing.T) {
	o := simtest.Story{
		Workload: "count = 1" + simtest.WithVolume, Sets: []string{simtest.Expecting("provision_failures == 1")},
		Events: []string{simtest.FailAt100 + ", for = '20s'", "at = '110s', do = 'expand', workload = 'w', size = '5Gi'"},
	}.Run(t)
	if got, want := simtest.VolumeRows(o), []string{"n-0 ssd 3 Bound"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadEventsAreRefused(t *testing.T) {
	for event, want := range map[string]string{
		"do = 'fail_nod', node = 'n-0'":                    "fail_node",
		"do = 'fail_node', node = 'n-9'":                   `there is no node "n-9"`,
		"do = 'drain', pool = 'm'":                         `there is no pool "m"`,
		"do = 'cordon', zone = 'z'":                        `there is no zone "z"`,
		"do = 'upgrade', pool = 'n', max_unavailable = 0":  "could take no node",
		"do = 'remove_nodes', pool = 'n', count = 0":       "must be at least 1",
		"do = 'suspend', workload = 'w'":                   "is of kind deployment",
		"do = 'cordon'":                                    "exactly one target",
		"do = 'cordon', node = 'n-0', pool = 'n'":          "exactly one target",
		"do = 'cordon', node = 'n-0', count = 2":           "count",
		"do = 'cordon', node = 'n-0', for = '0s'":          "for",
		"do = 'fail_disk', node = 'n-0', group = 'hdd'":    `no disk group "hdd"`,
		"do = 'add_nodes', pool = 'm', count = 1":          `there is no pool "m"`,
		"do = 'add_nodes', pool = 'n'":                     "count",
		"do = 'scale', workload = 'x', count = 1":          `there is no workload "x"`,
		"do = 'scale', workload = '', count = 1":           `there is no workload ""`,
		"do = 'scale', workload = 'w', count = -1":         "count",
		"do = 'rollout', workload = 'w', for = '1s'":       "for",
		"do = 'set_ttl', workload = 'w', ttl = '1s'":       "is of kind deployment",
		"do = 'recreate', workload = 'w'":                  "is of kind deployment",
		"do = 'delete', workload = 'w', name = 'x-0'":      "cannot belong",
		"do = 'delete', workload = 'w', name = ''":         "cannot belong",
		"do = 'expand', workload = 'w', size = '1Gi'":      "no volumes",
		"do = 'api_errors', rate = 1":                      "retries never end",
		"do = 'api_errors', rate = 0.1, verb = 'watch'":    "verb",
		"do = 'clock_skew', skew = 5":                      "skew",
		"do = 'api_latency', latency = '1s', node = 'n-0'": "node",
	} {
		text := simtest.Story{Workload: simtest.OneReplica, Events: []string{"at = '1s', " + event}}.TOML()
		sc, err := scenario.LoadFS(fstest.MapFS{"bad.toml": {Data: []byte(text)}}, "bad.toml")
		if err == nil {
			_, err = sim.Validate(sim.Input{Scenario: sc})
		}
		_, isInput := errors.AsType[*input.Error](err)
		if message := fmt.Sprint(err); !isInput || !strings.Contains(message, "bad.toml:1") || !strings.Contains(message, want) {
			t.Errorf("%s: got %v, want an input error on line 1 with %q", event, err, want)
		}
	}
}
