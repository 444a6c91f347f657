package provisioner

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
)

// reporter publishes a node's free space some time after it changes. Changes in
// the meantime share that report.
type reporter struct {
	report *engine.Action[cluster.NodeID]
	delays engine.Key
	nodes  []unreported
}

// unreported is what has happened on a node since its last report.
type unreported struct {
	due     bool // a report is booked
	made    []state.ClaimRef
	reports int // how many came before, which keys the draw of the delay
}

func (p *provisioner) startReporter() {
	if len(p.cluster.Groups) > 0 { // Without disks there is nothing to report, and so nothing to prefetch.
		p.nodes = state.NewNodeColumn[unreported](p.Columns.Nodes, 1)
	}
	p.delays = p.Draws.Name("disk reports")
	p.report = engine.NewAction(p.Engine, func(node cluster.NodeID) {
		n := &p.nodes[node]
		p.API.Direct().ReportDisks(apiserver.DiskReport{Node: node, Free: p.cluster.ReportDisks(node), Made: n.made})
		*n = unreported{reports: n.reports + 1}
	}, engine.Driving)
}

func (p *provisioner) volumeMade(node cluster.NodeID, claim state.ClaimRef) {
	p.nodes[node].made = append(p.nodes[node].made, claim)
	p.disksChanged(node)
}

// disksChanged books a report of a node's disks, unless one is due.
func (p *provisioner) disksChanged(node cluster.NodeID) {
	if n := &p.nodes[node]; !n.due {
		n.due = true
		draw := p.delays.Index(int(node)).Index(n.reports).Uniform()
		p.report.After(p.config.ReportDelay.Quantile(draw), node)
	}
}
