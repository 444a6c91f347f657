package catalog

import (
	"strings"
	"testing"
)

func TestEveryMetricHasALabelOfItsOwn(t *testing.T) {
	owners := map[string]string{}
	for _, d := range Metrics() {
		label := labels[d.Name]
		if label == "" || strings.Contains(label, "_") {
			t.Errorf("%s needs plain words in labels.go, and has %q", d.Name, label)
		} else if other, isTaken := owners[label]; isTaken {
			t.Errorf("%s and %s are both %q", d.Name, other, label)
		}
		owners[label] = d.Name
	}
	for name := range labels {
		if Lookup(name).Name != name {
			t.Errorf("%s has a label, and is no metric", name)
		}
	}
}

func TestLabelsAndUnits(t *testing.T) {
	for _, tc := range []struct {
		metric, label string
		unit          Unit
	}{
		{"startup_p99_s", "p99 start-up time", Seconds},
		{"sim_seconds", "Length of the run", Seconds},
		{"binds_per_s", "Bindings a second", Plain},
		{"cost", "Cost of the nodes in use", Plain},
		{"cpu_utilization", "CPU requested", Share},
		{"disk_stranded_bytes", "Disk stranded at the end", Bytes},
		{"workloads.shop/web.v2.available_min_pct", "shop/web.v2: Lowest availability", Percent},
		{"workloads.my_s.pods_started", "my_s: Pods started", Plain},
		{"plugins.headroom.longest_hold_s", "headroom: Longest hold", Seconds},
		{"plugins.head_room.moves_per_s", "head_room: Moves per second", Plain},
		{"plugins.p.rack_utilization", "p: Rack utilization", Plain},
		{"plugins.p.cost", "p: Cost", Plain},
	} {
		if label, unit := Label(tc.metric), UnitOf(tc.metric); label != tc.label || unit != tc.unit {
			t.Errorf("%s is %q in unit %d, want %q in %d", tc.metric, label, unit, tc.label, tc.unit)
		}
	}
}
