// Package causes describes each cause of waiting: its flow, its meaning, the remedy that a
// summary gives for it, and how ksim bottleneck relaxes it. The wait ledger, the tables, the
// plots and docs/reference/metrics.md all follow from these descriptors.
//
// To add a cause, append a constant with its name in package record, and a descriptor here.
// To add a controller, give it a line in controllers.go.
package causes

import (
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Descriptor is all that ksim knows of a cause, beyond the actors that charge waits to it.
type Descriptor struct {
	Flow record.Flow
	// FoldsInto is set for a cause of start-up that record.Pod.Causes has no place for.
	// It is the cause that takes its waits there, so that a pod's causes still add up.
	FoldsInto *record.Cause
	// Meaning completes the sentence "It waits for", in Markdown.
	Meaning string

	// Limit completes the sentence "Start-up was limited by", and Remedy says what to change.
	// Read them through Advise.
	Limit, Remedy string
	// tailor, if set, fits that advice to a run. A field that it leaves empty stays as above.
	tailor func(Run) Advice
	// IdleKeys names the keys that set this wait on an idle cluster, if it has one there.
	IdleKeys string
	// Unschedulable is set if the cause keeps a pod off every node, which can last for ever.
	Unschedulable bool

	// relax lists the ways to relax the cause, other than through its API clients.
	relax func(Run) []Relaxation
}

var descriptors = [record.NumCauses]Descriptor{
	record.CauseSchedulerQPS: {
		Flow:    record.FlowStartup,
		Meaning: "a token of the scheduler's API client",
		Limit:   "the scheduler's API rate limit",
		tailor:  adviseSchedulerQPS,
	},
	record.CauseBindLimiter: {
		Flow:    record.FlowStartup,
		Meaning: "a token of the 2015 scheduler's bind limiter",
		Limit:   "the scheduler's bind limiter",
		tailor:  adviseBindLimiter,
	},
	record.CauseSchedulerCPU: {
		Flow:     record.FlowStartup,
		Meaning:  "the scheduler's decisions: the pod's own, and those ahead of it",
		Limit:    "the time that the scheduler takes to decide",
		Remedy:   "To change it, lower scheduler.percentage_of_nodes_to_score or scheduler.decision_time.",
		tailor:   adviseLegacyDecisions,
		IdleKeys: "scheduler.decision_time",
		relax:    relaxDecisions,
	},
	record.CauseAPILatency: {
		Flow:     record.FlowStartup,
		Meaning:  "an API call or a watch",
		Limit:    "the API server's latency",
		Remedy:   "To change it, lower api.latency or api.watch_delay.",
		tailor:   adviseAPIEvents,
		IdleKeys: "api.latency and api.watch_delay",
		relax:    relaxAPI,
	},
	record.CauseNodeCapacity: {
		Flow:          record.FlowStartup,
		Meaning:       "room: some node rejects the pod only for lack of CPU, memory, pod slots, GPU or another resource",
		Limit:         "room on the nodes",
		tailor:        adviseNodes,
		Unschedulable: true,
		relax:         relaxNodes,
	},
	record.CauseDiskCapacity: {
		Flow: record.FlowStartup,
		Meaning: "disk: some node rejects the pod only for lack of that, or its volume could not be made. " +
			"This goes before `node_capacity`",
		Limit:         "room on the local disks",
		tailor:        adviseDisks,
		Unschedulable: true,
		relax:         relaxDisks,
	},
	record.CauseConstraints: {
		Flow:          record.FlowStartup,
		Meaning:       "a node that is not cordoned, and that the pod's selectors, tolerations, affinities and other rules allow",
		Limit:         "the pods' own placement rules",
		Remedy:        "The reason in the pods table says which rule no node met.",
		Unschedulable: true,
	},
	record.CauseProvisioner: {
		Flow:     record.FlowStartup,
		Meaning:  "the pod's volumes to be made, bound or attached",
		Limit:    "the making of volumes",
		tailor:   adviseProvisioner,
		IdleKeys: "storage.provision_time and the classes' attach_time",
		relax:    relaxProvisioner,
	},
	record.CauseKubelet: {
		Flow:     record.FlowStartup,
		Meaning:  "the pod's sandbox, its containers, a runtime slot, a relist or the kubelet's token",
		Limit:    "the kubelets",
		tailor:   adviseKubelets,
		IdleKeys: "the times in [kubelet]",
		relax:    relaxKubelets,
	},
	record.CauseJobController: {
		Flow:    record.FlowStartup,
		Meaning: "the Job controller to create the pod, or Kueue's workers and tokens to let it",
		Limit:   "the Job controller",
		tailor:  adviseJobControllers,
	},
	record.CauseReplicaController: {
		Flow:    record.FlowStartup,
		Meaning: "a controller of replicas to create the pod",
		tailor:  adviseBusiestController(record.CauseReplicaController),
	},
	record.CauseWorkloadPolicy: {
		Flow:    record.FlowStartup,
		Meaning: "the workload's own rules: an ordered start, a gang, a gate, or a Job's backoff or restart",
		Limit:   "the workloads' own rules",
		Remedy: "A pod may wait until the one that it replaces has gone, or for an earlier step of its topology's update. " +
			"To change that, see workloads.NAME.stop_time and rollback.",
	},
	record.CauseTTLController: {
		Flow:    record.FlowCleanup,
		Meaning: "the TTL controller's DELETE",
		Limit:   "the TTL controller",
		tailor:  adviseController("ttl"),
	},
	record.CauseGarbageCollector: {
		Flow:    record.FlowCleanup,
		Meaning: "the garbage collector, after that DELETE",
		Limit:   "the garbage collector",
		tailor:  adviseController("gc"),
	},
	record.CauseVolume: {
		Flow:      record.FlowStartup,
		FoldsInto: new(record.CauseConstraints),
		Meaning: "a volume: no node that reaches the pod's will do, another node still has it attached, " +
			"or its claim can get none",
		Limit: "where the pods' volumes are",
		Remedy: "The reason in pods.csv names each pod's claim. A volume never moves, so keep a working node " +
			"with room where it lies, or use a class of wider scope. A claim with no volume needs a free one, " +
			"or a class that makes one.",
		Unschedulable: true,
	},
	record.CauseNodeProvisioning: {
		Flow:      record.FlowStartup,
		FoldsInto: new(record.CauseNodeCapacity),
		Meaning:   "a node that the autoscaler is about to order, or that is booting",
		Limit:     "the wait for new nodes",
		tailor:    adviseProvisioning,
		relax:     relaxProvisioning,
	},
	record.CauseNodeFailure: {
		Flow:      record.FlowStartup,
		FoldsInto: new(record.CauseKubelet),
		Meaning:   "a node that has failed: the one that it was bound to, or every one that it could use",
		Limit:     "nodes that had failed",
		Remedy: "A pod that is bound to one waits until the failure is noticed, and then until its toleration runs out, " +
			"and no kubelet setting helps. To shorten that, give workloads.NAME.spec.tolerations one for " +
			"node.kubernetes.io/unreachable with tolerationSeconds below 300. A pod that can use no other node needs a spare.",
		Unschedulable: true,
	},
	record.CauseQuota: {
		Flow:      record.FlowStartup,
		FoldsInto: new(record.CauseWorkloadPolicy),
		Meaning:   "its Job to be admitted from a queue, or room in a ResourceQuota",
		Limit:     "quota",
		Remedy:    "To change it, see the reasons in the pods table.",
		tailor:    adviseQueues,
		relax:     relaxQuotas,
	},
	record.CauseAPICapacity: {
		Flow:      record.FlowStartup,
		FoldsInto: new(record.CauseAPILatency),
		Meaning: "a turn at an API server that is at its `api.capacity`: for the pod's own call, or for those of " +
			"the workers that it waits for. Clean-up can wait for it too",
		Limit:  "the API server's capacity",
		tailor: adviseAPICapacity,
		relax:  relaxAPICapacity,
	},
}

// Of returns a cause's descriptor.
func Of(cause record.Cause) Descriptor { return descriptors[cause] }

// In lists the causes of a flow, in order.
func In(flow record.Flow) []record.Cause {
	var found []record.Cause
	for cause := range record.NumCauses {
		if descriptors[cause].Flow == flow {
			found = append(found, cause)
		}
	}
	return found
}

// Fold returns the place in record.Pod.Causes of a cause of start-up.
func Fold(cause record.Cause) record.Cause {
	if cause < record.NumStartupCauses {
		return cause
	}
	return *descriptors[cause].FoldsInto
}

// Named returns the cause that has a name.
func Named(name string) (record.Cause, bool) {
	for cause := range record.NumCauses {
		if cause.String() == name {
			return cause, true
		}
	}
	return 0, false
}

// Run is a finished run, to which advice and relaxations are fitted.
type Run struct {
	Scenario *scenario.Scenario
	Result   *record.Result
	// Flow, if set, decides which cause a relaxation is given where it has several.
	Flow record.Flow
	// Spelling is needed only for advice.
	Spelling Spelling
	// about is what the advice in hand is on.
	about record.Holdup
}

// Spelling is how advice spells numbers. The caller brings it, since the simulation
// imports this package and must not depend on the output.
type Spelling struct{ Number, Seconds func(float64) string }

// metric returns a metric of the run, or 0 if it is null.
func (r Run) metric(name string) float64 {
	x, _ := r.Result.Metrics.Get(name).Number()
	return x
}
