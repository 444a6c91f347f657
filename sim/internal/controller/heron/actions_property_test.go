//go:build property

package heron_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/internal/simtest/draw"
	"github.com/ksim/ksim/sim/record"
)

func init() { simtest.FixRapidSeed() }
func TestAnyActionsOnATopologyKeepItsBooks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := draw.NewDice(rapid.Uint64().Draw(t, "seed"))
		text := d.Lines(`<|until = "20m">
			<|api.latency = "0s"|api.latency = { dist = "exponential", mean = "1s" }>
			<|api.watch_delay = "0s"|api.watch_delay = { dist = "exponential", mean = "1s" }>
			[nodes.n]
			count = <2|6|9>
			cpu = 8
			memory = "32Gi"
			[workloads.wc]
			kind = "topology"
			components = { spout = { parallelism = 4 }, bolt = { parallelism = 3 } }
			<containers = 2|packing = "first-fit-decreasing"|packing = "resource-compliant"|plan = [{ instances = { spout = 4 } }, { instances = { bolt = 3 } }]>
			<|gang = true>
			<|rollback = true>`)
		const (
			update  = `"update" ;; parallelism = { <bolt = 0|bolt = 9|bolt = 20|spout = 1, bolt = 12> }`
			action  = `workload = "wc" ;; do = <` + update + `|` + update + `|"restart"<| ;; container = 1>|"kill"|"delete" ;; name = "wc-<0|3>">`
			trouble = `do = <"api_errors" ;; rate = <0.3|0.5 ;; for = "1m">|"drain" ;; node = "n-1"|"fail_node" ;; node = <"n-0"|"n-1" ;; for = "70s">>`
		)
		for range rapid.IntRange(1, 8).Draw(t, "events") {
			text += d.Lines(`[[events]] ;; at = "<0s|2s|30s|31s|33s|1m|2m|9m>" ;; <` + action + `|` + action + `|` + trouble + `>`)
		}
		t.Log(text)
		o := simtest.Run(t, text)
		deployed, downtime := 0, 0.0
		for _, a := range o.Topologies[0].Actions {
			deployed, downtime = deployed+a.Deployed, downtime+max(0, a.Downtime.Seconds())
			if a.Deployed > a.ToDeploy || a.Removed > a.ToRemove || (a.Reason == "") != (a.Outcome == record.ActionDone) && a.Outcome != record.ActionUnfinished {
				t.Fatalf("the row %+v contradicts itself", a)
			}
			if a.Action == "kill" && a.Outcome == record.ActionDone && slices.ContainsFunc(o.Pods, func(p record.Pod) bool { return !p.Deleted.Happened() && p.Reason == "" }) {
				t.Fatalf("a kill left %s", podsAtEnd(o))
			}
		}
		if total, known := o.Metric("topology_downtime_s").Number(); float64(deployed) != o.Number("pods_created") || known && max(total-downtime, downtime-total) > 1e-6 {
			t.Fatalf("the rows have %d pods deployed and %g s down, against the metrics' %s and %g", deployed, downtime, o.Metric("pods_created"), total)
		}
		lastOf := map[string]record.Pod{}
		for _, pod := range slices.DeleteFunc(slices.Clone(o.Pods), func(p record.Pod) bool { return !p.Created.Happened() }) {
			if last, had := lastOf[pod.Name]; had && (!last.Deleted.Happened() || last.Deleted > pod.Created) {
				t.Fatalf("two pods were called %s at once", pod.Name)
			}
			lastOf[pod.Name] = pod
		}
	})
}
