package sim

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/controller/admission"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue"
	"github.com/ksim/ksim/sim/internal/controller/attachdetach"
	"github.com/ksim/ksim/sim/internal/controller/autoscaler"
	"github.com/ksim/ksim/sim/internal/controller/cronjob"
	"github.com/ksim/ksim/sim/internal/controller/daemonset"
	"github.com/ksim/ksim/sim/internal/controller/deployment"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/controller/gc"
	"github.com/ksim/ksim/sim/internal/controller/heron"
	"github.com/ksim/ksim/sim/internal/controller/hpa"
	"github.com/ksim/ksim/sim/internal/controller/job"
	"github.com/ksim/ksim/sim/internal/controller/karpenter"
	"github.com/ksim/ksim/sim/internal/controller/nodelifecycle"
	"github.com/ksim/ksim/sim/internal/controller/persistentvolume"
	"github.com/ksim/ksim/sim/internal/controller/statefulset"
	"github.com/ksim/ksim/sim/internal/controller/ttl"
	"github.com/ksim/ksim/sim/internal/driver/drain"
	"github.com/ksim/ksim/sim/internal/driver/events"
	"github.com/ksim/ksim/sim/internal/driver/spot"
	"github.com/ksim/ksim/sim/internal/driver/submit"
	"github.com/ksim/ksim/sim/internal/kubelet"
	"github.com/ksim/ksim/sim/internal/measure/availability"
	"github.com/ksim/ksim/sim/internal/measure/demand"
	"github.com/ksim/ksim/sim/internal/measure/inventory"
	"github.com/ksim/ksim/sim/internal/measure/queues"
	"github.com/ksim/ksim/sim/internal/provisioner"
	"github.com/ksim/ksim/sim/internal/resourcequota"
	"github.com/ksim/ksim/sim/internal/scheduler"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/scenario"
)

// entry is one line of the list of actors.
type entry struct {
	name string
	// needed says whether the run has work for the actor. An idle one would still hear of every change.
	needed bool
	start  func() hooks
}

type hooks = actor.Hooks

// entries lists every actor. Those that watch the same change hear of it in this order, so results depend on it.
func (w *world) entries() []entry {
	env, sc, work := w.env, w.Scenario, &w.Work
	limits := &sc.Controllers
	hasSpot := work.Karpenter != nil || slices.ContainsFunc(w.Nodes, func(n cluster.Node) bool { return n.Spot })
	losesNodes := work.Pools != nil || hasSpot || w.hasEvent(scenario.FailNode, scenario.Upgrade, scenario.RemoveNodes)
	return []entry{
		{"scheduler", true, w.startScheduler},
		{"quota", work.ResourceQuotas != nil, func() hooks { return resourcequota.Start(env, w.cluster, work) }},
		{"provisioner", true, func() hooks { return provisioner.Start(env, sc, w.cluster, &work.Storage) }},
		{"volume", work.Storage.HasStatic, func() hooks { return persistentvolume.Start(env, limits.Volume) }},
		{"attach", work.Storage.Attaches, func() hooks { return attachdetach.Start(env, &work.Storage) }},
		{"kubelet", true, func() hooks { return kubelet.Start(env, sc, w.cluster, w.sink.Probe) }},
		{
			"node",
			losesNodes,
			func() hooks { return nodelifecycle.Start(env, limits.Node) },
		},
		{"job", work.HasJobs(), func() hooks { return job.Start(env, limits.Job) }},
		{"queues", work.Admission != nil, w.startQueueLedger},
		{"admission", work.Admission != nil, w.startAdmission},
		{"ttl", work.HasJobs(), func() hooks { return ttl.Start(env, limits.TTL) }},
		{"gc", work.HasJobs(), func() hooks { return gc.Start(env, limits.GC) }},
		{"cronjob", work.CronJobs != nil, func() hooks { return cronjob.Start(env, limits.CronJob, work) }},
		{"deployment", work.Deployments != nil, func() hooks { return deployment.Start(env, limits.Deployment, work) }},
		{"statefulset", work.StatefulSets != nil, func() hooks { return statefulset.Start(env, limits.StatefulSet, work) }},
		{"daemonset", work.DaemonSets != nil, func() hooks { return daemonset.Start(env, limits.DaemonSet, work) }},
		{"hpa", len(work.Autoscaled()) > 0, func() hooks { return hpa.Start(env, limits.HPA, w.cluster, work) }},
		{"cluster-autoscaler", sc.AutoscalerKind() == scenario.ClusterAutoscaler, w.startAutoscaler},
		{"karpenter", work.Karpenter != nil, w.startKarpenter},
		{"spot", hasSpot, func() hooks { return spot.Start(env, w.cluster, &w.actors) }},
		{"submit", true, func() hooks { return submit.Start(env, &w.actors, work) }},
		{"heron", work.Topologies != nil, func() hooks { return heron.Start(env, work) }},
		{"drain", true, func() hooks { return drain.Start(env, w.cluster, &w.actors, work, w.Events) }},
		{"availability", work.Sets() != nil, func() hooks { return availability.Start(env, w.cluster, work) }},
		{"demand", len(work.Loaded()) > 0, func() hooks { return demand.Start(env, work) }},
		{"inventory", w.Restore != nil, func() hooks { return inventory.Start(w.cluster) }},
		{"import", w.Restore != nil, w.restoreImport},
		{"events", true, func() hooks { return events.Start(env, w.cluster, &w.actors, w.Events) }},
	}
}

func (w *world) startActors() error {
	for _, e := range w.entries() {
		if !e.needed {
			continue
		}
		w.actors = append(w.actors, e.start())
		if err := w.env.Engine.Err(); err != nil {
			return fmt.Errorf("starting the actor %q: %w", e.name, err)
		}
	}
	return nil
}

func (w *world) startScheduler() hooks {
	s := scheduler.Start(w.env, w.Scenario, w.pace, w.scheduling.Nodes, w.scheduling.Profiles, w.Templates)
	s.Explain(w.sink.ExplainPod, w.sink.Explain)
	s.RenewPluginsWith(func() ([]profile.Profile, error) {
		profiles, _, err := w.newProfiles(&w.scheduling.Nodes.View, w.registry)
		return profiles, err
	})
	s.LearnOwners(w.Work.Sets())
	if plugin := w.scheduling.Profiles[0].Rescheduler; plugin != nil {
		s.StartRescheduler(plugin, w.actors.HasMoreDue)
	}
	return hooks{Check: s.Check, Warnings: s.Warnings}
}

func (w *world) startQueueLedger() hooks {
	w.queues = queues.New(w.env, w.cluster, w.Work.Admission)
	return w.queues.Hooks()
}

func (w *world) startAdmission() hooks {
	if w.Work.Admission.Policy == scenario.Kueue {
		return kueue.Start(w.env, w.cluster, &w.actors, w.Work.Admission, w.queues)
	}
	return admission.Start(w.env, w.cluster, &w.Work, w.policy.Admission, w.queues)
}

func (w *world) startAutoscaler() hooks {
	cloud := fleet.NewCloud(w.env, w.cluster, &w.actors)
	return autoscaler.Start(w.env, w.Scenario, w.autoscaling, cloud, &w.Work, w.Templates)
}

func (w *world) startKarpenter() hooks {
	cloud := fleet.NewCloud(w.env, w.cluster, &w.actors)
	return karpenter.Start(w.env, cluster.NewState(w.Resources, w.Nodes), cloud, &w.Work, w.Templates, w.sink.Karpenter)
}

func (w *world) restoreImport() hooks {
	w.env.Engine.Fail(w.Restore(w.env.API.Direct()))
	return hooks{}
}

func (w *world) hasEvent(actions ...scenario.Action) bool {
	return slices.ContainsFunc(w.Events, func(e actor.Event) bool { return slices.Contains(actions, e.Do) })
}
