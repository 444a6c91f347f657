//go:build property

package provisioner_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

func init() { simtest.FixRapidSeed() }

// diskGiB is what each node of randomDisks has.
var diskGiB = map[string]int64{"hdd": 30, "ssd": 12, "raw": 6 + 10}

// randomDisks draws a crowded scenario. A safe one keeps to what reserving can protect.
func randomDisks(t *rapid.T, safe bool) string {
	pick := func(label string, values ...string) string { return rapid.SampledFrom(values).Draw(t, label) }
	number := func(label string, low, high int) int { return rapid.IntRange(low, high).Draw(t, label) }
	delay := func(label string) string {
		return pick(label, `"0s"`, `"5ms"`, `{ dist = "exponential", mean = "2s" }`, `{ dist = "uniform", min = "0s", max = "40s" }`, `{ dist = "choice", values = ["1ms", "11m"], weights = [20, 1] }`)
	}
	plugins, classes, reserve := []string{"carina-2021", "carina-2025", "topolvm", "open-local"}, []string{"hdd", "ssd", "kept"}, "true"
	if !safe {
		plugins, classes = append(plugins, "csi-capacity"), append(classes, "any", "cached", "raw", "whole", "early")
		reserve = pick("reserve", "true", "false")
	}
	var b strings.Builder
	fmt.Fprintf(&b, `seed = %d
		nodes.n = { count = %d, cpu = 4, memory = "8Gi", disks = { hdd = "30Gi", ssd = "12Gi", raw = ["6Gi", "10Gi"] } }
		scheduler = { strategy = %q, qps = %s, burst = 2 }
		api = { latency = %s, watch_delay = %s }
		storage = { plugin = %q, reserve = %s, on_failure = %q, workers = %d, report_delay = %s, provision_time = %s }
		[storage_classes]
		hdd = { disk_group = "hdd" }
		ssd = { disk_group = "ssd" }
		kept = { disk_group = "ssd", reclaim = "Retain" }
		any = {}
		cached = { disk_group = "hdd", cache_group = "ssd", cache_ratio = 50 }
		raw = { disk_group = "raw" }
		whole = { disk_group = "raw", exclusive = true }
		early = { disk_group = "ssd", binding = "Immediate" }
		`, number("seed", 0, 1000), number("nodes", 1, 3), pick("strategy", "binpack", "spreadout"), pick("qps", "50", "0.5"),
		delay("latency"), delay("watch"), pick("plugin", plugins...), reserve, pick("on_failure", "retry", "reschedule"),
		number("workers", 1, 3), delay("report"), delay("provision"))
	for w := range number("workloads", 1, 3) {
		fmt.Fprintf(&b, "[workloads.w%d]\ncount = %d\ncpu = %s\n%s\n%s\nvolumes = [", w, number("count", 1, 12), pick("cpu", "0.1", "1", "3"),
			pick("arrival", "", `arrival = { process = "poisson", rate = 0.1 }`),
			pick("duration", "", `duration = "1ms"`, `duration = { dist = "exponential", mean = "1m" }`))
		for range number("volumes", 1, 3) {
			mib := 1024 * number("GiB", 1, 11)
			if !safe {
				mib -= 512 * number("halves", 0, 1)
			}
			fmt.Fprintf(&b, `{ class = %q, size = "%dMi" },`, pick("class", classes...), mib)
		}
		b.WriteString("]\n")
	}
	return b.String()
}

// heldAt recounts the bytes that a node's volumes hold in each group.
func heldAt(volumes []record.Volume, node string, at record.Time) map[string]int64 {
	held := map[string]int64{}
	for _, v := range volumes {
		gone := v.Deleted.Happened() && v.Deleted <= at && v.Phase != record.ClaimReleased
		if v.Node != node || !v.Bound.Happened() || v.Bound > at || gone {
			continue
		}
		cache := int64(0)
		if v.StorageClass == "cached" {
			cache = (v.SizeBytes/2 + 1<<30 - 1) >> 30 << 30
		}
		held[v.Group] += v.AllocatedBytes - cache
		held["ssd"] += cache
	}
	return held
}

func TestEveryRunEndsWithNoDiskOverfull(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := simtest.RunToItsEnd(t, randomDisks(t, false))
		for _, v := range o.Volumes {
			if !v.Bound.Happened() {
				continue
			}
			if v.AllocatedBytes < v.SizeBytes {
				t.Fatalf("a volume is smaller than its claim: %+v", v)
			}
			for group, bytes := range heldAt(o.Volumes, v.Node, v.Bound) {
				if bytes > diskGiB[group]<<30 {
					t.Fatalf("%s holds %d bytes in %s at %v", v.Node, bytes, group, v.Bound)
				}
			}
		}
		for _, pod := range o.Pods {
			for _, v := range o.Volumes {
				if v.Pod == pod.Name && pod.Bound.Happened() && (v.Node != pod.Node || !v.Bound.Happened() || v.Bound > pod.Bound) {
					t.Fatalf("%+v was bound without %+v", pod, v)
				}
			}
		}
	})
}

func TestReservingPreventsEveryFailureAndLeaksNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := simtest.RunToItsEnd(t, randomDisks(t, true))
		if failures := o.Number("provision_failures"); failures != 0 {
			t.Fatalf("%v volumes failed", failures)
		}
		// A reservation that leaked would keep a pod from a node that has room for it.
		for _, pod := range o.Pods {
			for _, node := range o.Nodes {
				if !pod.Running.Happened() && hasRoomAtTheEnd(o, node.Name, pod) {
					t.Fatalf("%s never started (%s), though %s has room", pod.Name, pod.Reason, node.Name)
				}
			}
		}
	})
}

func hasRoomAtTheEnd(o *simtest.Outcome, node string, pod record.Pod) bool {
	cpu, held := pod.CPUMilli, heldAt(o.Volumes, node, o.End)
	for _, other := range o.Pods {
		if other.Node == node && other.Running.Happened() && !other.Finished.Happened() {
			cpu += other.CPUMilli
		}
	}
	for _, v := range o.Volumes {
		switch {
		case v.Pod != pod.Name:
		case !v.Bound.Happened():
			held[v.Group] += v.SizeBytes
		case v.Node != node:
			return false
		}
	}
	return cpu <= 4000 && held["hdd"] <= diskGiB["hdd"]<<30 && held["ssd"] <= diskGiB["ssd"]<<30
}
