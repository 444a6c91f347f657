// Package realkarpenter runs the controllers of sigs.k8s.io/karpenter v1.14.1, with their default settings.
//
// The cloud, the storage of NodePools and NodeClaims, and the manager that hands events to controllers are stand-ins.
// The package imports nothing of ksim.
package realkarpenter

import (
	"context"
	"flag"

	"github.com/go-logr/logr"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/dynamicresources/deviceallocation"
	nodeclaimdisruption "sigs.k8s.io/karpenter/pkg/controllers/nodeclaim/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/nodeclaim/lifecycle"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/controllers/state/informer"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	"sigs.k8s.io/karpenter/pkg/state/cost"
	"sigs.k8s.io/karpenter/pkg/state/nodepoolhealth"
	"sigs.k8s.io/karpenter/pkg/state/virtualpods"
)

func init() { log.SetLogger(logr.Discard()) }

// core has the controllers that both a single decision and a run over time need.
type core struct {
	store   *store
	cluster *state.Cluster

	// These keep up the cluster's state.
	nodePools  *informer.NodePoolController
	nodeClaims *informer.NodeClaimController
	nodes      *informer.NodeController
	pods       *informer.PodController
	daemonSets *informer.DaemonSetController

	provisioner *provisioning.Provisioner
	lifecycle   *lifecycle.Controller
	// conditions marks the NodeClaims that may be consolidated.
	conditions *nodeclaimdisruption.Controller
	disruption *disruption.Controller
	queue      *disruption.Queue
}

func newCore(ctx context.Context, clk clock.Clock, s *store, cloud *provider) *core {
	cluster := state.NewCluster(clk, s, cloud)
	costs := cost.NewClusterCost(ctx, cloud, s)
	provisioner := provisioning.NewProvisioner(s, noEvents{}, cloud, cluster, clk,
		deviceallocation.NewController(s), virtualpods.NewVirtualPodCache(s))
	queue := disruption.NewQueue(s, noEvents{}, cluster, clk, provisioner)
	return &core{
		store:       s,
		cluster:     cluster,
		nodePools:   informer.NewNodePoolController(s, cloud, cluster, costs),
		nodeClaims:  informer.NewNodeClaimController(s, cloud, cluster, costs),
		nodes:       informer.NewNodeController(s, cluster),
		pods:        informer.NewPodController(s, cluster),
		daemonSets:  informer.NewDaemonSetController(s, cluster),
		provisioner: provisioner,
		lifecycle:   lifecycle.NewController(clk, s, cloud, noEvents{}, nodepoolhealth.NewState(), nil),
		conditions:  nodeclaimdisruption.NewController(clk, s, cloud),
		disruption:  disruption.NewController(clk, s, provisioner, cloud, noEvents{}, cluster, queue, costs),
		queue:       queue,
	}
}

// withOptions returns a context that holds Karpenter's default flags.
func withOptions(ctx context.Context, spotToSpot bool) (context.Context, error) {
	flags := &options.FlagSet{FlagSet: flag.NewFlagSet("karpenter", flag.ContinueOnError)}
	settings := &options.Options{}
	settings.AddFlags(flags)
	err := settings.Parse(flags)
	settings.FeatureGates.SpotToSpotConsolidation = spotToSpot
	return options.ToContext(ctx, settings), err
}

type noEvents struct{}

func (noEvents) Publish(...events.Event) {}
