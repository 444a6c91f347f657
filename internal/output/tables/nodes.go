package tables

import "github.com/ksim/ksim/sim/record"

// WriteNodes writes nodes.csv.
func WriteNodes(d Dest, r *record.Result) error {
	return writeTable(d, nodeColumns(r.NodeResources), r.Nodes)
}

func nodeColumns(resources []record.NodeResource) []column[record.Node] {
	type row = record.Node
	columns := []column[row]{
		text("name", "The node's name.", func(n row) string { return n.Name }),
		text("pool", "The pool or trace that the node came from.", func(n row) string { return n.Pool }),
		text("zone", "The node's zone, if any.", func(n row) string { return n.Zone }),
		number("in_use_hours", "How long the node was in use.", func(n row) float64 { return n.Hours }),
	}
	for i, resource := range resources {
		name := func(figure string) string {
			if resource.Unit != "" {
				figure += "_" + resource.Unit
			}
			return resource.Name + "_" + figure
		}
		columns = append(columns,
			integer(name("capacity"), "The allocatable amount.", func(n row) int64 { return n.Use[i].Capacity }),
			integer(name("peak"), "The most that was requested at once.", func(n row) int64 { return n.Use[i].Peak }),
			number(name("mean"), "The amount requested, as a mean over time.", func(n row) float64 { return n.Use[i].Mean }),
		)
	}
	return append(columns,
		text("instance_type", "Its instance type, if it has one.", func(n row) string { return n.InstanceType }),
		number("price", "What it costs for an hour.", func(n row) float64 { return n.Price }),
		seconds("ordered_s", "When its bill began.", func(n row) micros { return toMicros(n.Ordered) }),
		seconds("ready_s", "When it joined the cluster.", func(n row) micros { return toMicros(n.Ready) }),
		seconds("removed_s", "When its bill ended.", func(n row) micros { return toMicros(n.Removed) }),
		text("kept_by", "The [last reason](autoscaling.md#why-is-this-node-still-here) why the autoscaler did not remove it. [Karpenter](autoscaling.md#consolidating) has its own.",
			func(n row) string { return string(n.KeptBy) }),
	)
}
