package provisioner

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/prefetch"
	"github.com/ksim/ksim/sim/internal/state"
)

// reporter publishes a node's free space some time after it changes. Changes in
// the meantime share that report.
type reporter struct {
	report *engine.Action[cluster.NodeID]
	delays engine.Key
	nodes  []unreported
}

type unreported struct {
	due     bool
	made    []state.ClaimRef
	reports int
}

func (p *Provisioner) startReporter() {
	p.nodes, p.delays = make([]unreported, len(p.cluster.Nodes())), p.Draws.Name("disk reports")
	if len(p.cluster.Groups) > 0 {
		p.API.OnNodePrefetch(func(node cluster.NodeID) { prefetch.Value(&p.nodes[node]) })
	}
	p.report = engine.NewAction(p.Engine, func(node cluster.NodeID) {
		n := &p.nodes[node]
		p.API.Direct().ReportDisks(apiserver.DiskReport{Node: node, Free: p.cluster.ReportDisks(node), Made: n.made})
		*n = unreported{reports: n.reports + 1}
	}, engine.Driving)
}

func (p *Provisioner) volumeMade(node cluster.NodeID, claim state.ClaimRef) {
	p.nodes[node].made = append(p.nodes[node].made, claim)
	p.DisksChanged(node)
}

// DisksChanged books a report of a node's disks, unless one is due.
func (p *Provisioner) DisksChanged(node cluster.NodeID) {
	if n := &p.nodes[node]; !n.due {
		n.due = true
		p.report.After(p.config.ReportDelay.Quantile(p.delays.Index(int(node)).Index(n.reports).Uniform()), node)
	}
}
