package summary

import (
	"fmt"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/output/format"
)

// lowerBoundNote goes wherever one of the metrics that isLowerBound picks is shown.
const lowerBoundNote = "cost and node_hours are a lower bound, which assumes that empty nodes are free. " +
	"The bill is billed_cost and billed_node_hours."

func isLowerBound(metric string) bool { return catalog.Lookup(metric).IsLowerBound }

func (r *run) describeBill() {
	bill := format.Number(r.number("billed_node_hours")) + " node-hours"
	if cost := r.number("billed_cost"); cost > 0 {
		bill = format.Number(cost) + ", for " + bill
	}
	r.line("Bill", bill)

	nodes := fmt.Sprintf("%s at the peak, and up to %s in use",
		format.Count(r.number("nodes_peak")), format.Count(r.number("nodes_used_peak")))
	if added, removed := r.number("nodes_added"), r.number("nodes_removed"); added+removed > 0 {
		nodes += fmt.Sprintf("; %s added, %s removed", format.Count(added), format.Count(removed))
	}
	r.line("Nodes", nodes)
	r.describeIdle()
}

// describeIdle adds up the unrequested part of the autoscaled nodes by what kept them.
func (r *run) describeIdle() {
	const most = 4
	var total float64
	var parts []string
	for i, idle := range r.Idle {
		total += idle.Hours
		if i < most {
			parts = append(parts, string(idle.KeptBy)+" "+format.Number(idle.Hours))
		}
	}
	if len(parts) > 0 {
		r.line("Idle", format.Number(total)+" node-hours, kept by "+strings.Join(parts, ", "))
	}
}

// size is the number of nodes, for a heading.
func (r *run) size() string {
	if r.Idle == nil && r.number("nodes_added")+r.number("nodes_removed") == 0 {
		return format.Plural(len(r.Nodes), "node")
	}
	return "up to " + format.Plural(r.number("nodes_peak"), "node")
}
