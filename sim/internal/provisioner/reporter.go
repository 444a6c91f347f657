package provisioner

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/pqueue"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// reporter publishes a node's free space some time after it changes. Changes in
// the meantime share that report.
type reporter struct {
	report *engine.Action[cluster.NodeID]
	delays engine.Key
	nodes  []unreported
	// Under csi-capacity, one worker writes the reports that are due, with a client of its own.
	client *apiserver.Client
	write  *apiserver.Call[apiserver.DiskReport]
	queue  pqueue.Ring[cluster.NodeID]
	busy   bool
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
	p.report = engine.NewAction(p.Engine, p.reportDue, engine.Driving)
	if p.onDisks == nil || p.config.Plugin != scenario.CSICapacity {
		return
	}
	p.client = p.API.Client(record.Limit{Name: record.CapacityLimit, QPS: p.config.ReportQPS, Burst: p.config.ReportBurst})
	p.write = apiserver.NewCall(p.API, apiserver.Route[apiserver.DiskReport]{
		Name: "report capacity",
		Op:   apiserver.Op{Verb: apiserver.Update, Resource: apiserver.Capacities},
		Serve: func(store *apiserver.Store, report apiserver.DiskReport) error {
			store.ReportDisks(report)
			return nil
		},
		Done: p.reportWritten,
	})
}

func (p *provisioner) reportDue(node cluster.NodeID) {
	if p.client == nil {
		p.API.Direct().ReportDisks(p.takeReport(node))
		return
	}
	p.queue.Push(node)
	p.writeNextReport()
}

// takeReport reads a node's disks. A change from now on needs another report.
func (p *provisioner) takeReport(node cluster.NodeID) apiserver.DiskReport {
	n := &p.nodes[node]
	report := apiserver.DiskReport{Node: node, Free: p.cluster.ReportDisks(node), Made: n.made}
	*n = unreported{reports: n.reports + 1}
	return report
}

func (p *provisioner) writeNextReport() {
	if !p.busy && p.queue.Len() > 0 {
		p.busy = true
		p.write.Send(p.client, p.takeReport(p.queue.Pop()))
	}
}

func (p *provisioner) reportWritten(report apiserver.DiskReport, err error) {
	if err != nil {
		p.resend.After(retryCall, func() { p.write.Send(p.client, report) })
		return
	}
	p.busy = false
	p.writeNextReport()
}

func (p *provisioner) volumeMade(node cluster.NodeID, claim state.ClaimRef) {
	p.nodes[node].made = append(p.nodes[node].made, claim)
	p.disksChanged(node)
}

// disksChanged books a report of a node's disks, unless one is due.
func (p *provisioner) disksChanged(node cluster.NodeID) {
	if p.nodes == nil {
		return
	}
	if n := &p.nodes[node]; !n.due {
		n.due = true
		draw := p.delays.Index(int(node)).Index(n.reports).Uniform()
		p.report.After(p.config.ReportDelay.Quantile(draw), node)
	}
}
