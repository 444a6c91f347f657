package sim

import (
	"iter"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/compile/imported"
	"github.com/ksim/ksim/sim/internal/controller/cronjob"
	"github.com/ksim/ksim/sim/internal/controller/gc"
	"github.com/ksim/ksim/sim/internal/controller/heron"
	"github.com/ksim/ksim/sim/internal/controller/job"
	"github.com/ksim/ksim/sim/internal/controller/replica"
	"github.com/ksim/ksim/sim/internal/controller/ttl"
	"github.com/ksim/ksim/sim/internal/driver/submit"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/scenario"
)

// work is a run's workloads, compiled for the actors.
type work struct {
	streams        []submit.Stream
	templates      []*cluster.Template
	cronJobs       map[cluster.SetID]cronjob.CronJob
	replicas       map[scenario.Kind][]replica.Set
	topologies     map[cluster.SetID]heron.Spec
	topologyClient *heron.Client
	imported       *imported.Work // nil without an import
	expected       []iter.Seq[plugins.Shape]
	// By workload: its copies, and the template of its Jobs if it has any.
	sets [][]cluster.SetID
	jobs []*state.JobTemplate
}

// workloadNames names each cluster.WorkloadID: the workloads, then the traces, and then the import.
func (w *world) workloadNames() []string {
	var names []string
	for i := range w.Scenario.Workloads {
		names = append(names, w.Scenario.Workloads[i].Name)
	}
	for _, trace := range w.Scenario.Traces {
		names = append(names, trace.Name)
	}
	if w.Scenario.Import != nil {
		names = append(names, imported.Name)
	}
	return names
}

func (w *world) compileWork() *work {
	shop := &blueprint.Shop{Resources: w.cluster.Resources(), Nodes: w.cluster.Nodes(), StorageClasses: w.storageClasses()}
	if w.imports != nil {
		shop.Select = w.imports.Select
	}
	work := &work{cronJobs: map[cluster.SetID]cronjob.CronJob{}, replicas: map[scenario.Kind][]replica.Set{}, topologies: map[cluster.SetID]heron.Spec{}}
	for i := range w.Scenario.Workloads {
		spec := &w.Scenario.Workloads[i]
		pods := shop.ForWorkload(cluster.WorkloadID(i), spec)
		work.sets, work.jobs = append(work.sets, nil), append(work.jobs, pods.JobTemplate())
		work.expected = append(work.expected, expectedOfWorkload(spec, pods))
		for index := range spec.Copies {
			set := replica.Set{
				Workload: spec, ID: cluster.SetID(len(work.streams) + 1), Name: spec.Name, MakePod: pods.Pod,
				Draws: w.Draws.Name("workloads").Name(spec.Name).Index(index),
			}
			if spec.Copies > 1 {
				set.Name = state.Name{Base: spec.Name, Index: index}.String()
			}
			if spec.Kind.IsSet() {
				own := shop.ForSet(pods, set.Name)
				set.MakePod, set.Budgets = own.Pod, own.Budgets()
			}
			work.sets[i] = append(work.sets[i], set.ID)
			if spec.Kind == scenario.KindTopology {
				work.streams = append(work.streams, work.topologyStream(shop, cluster.WorkloadID(i), set))
			} else {
				work.streams = append(work.streams, work.stream(set, work.jobs[i]))
			}
		}
	}
	for i, trace := range w.Traces {
		id, first := cluster.WorkloadID(len(w.Scenario.Workloads)+i), len(shop.Templates)
		work.expected = append(work.expected, expectedOfTrace(trace.Pods))
		if w.fills[i] != nil {
			trace.Pods = w.fills[i]
		}
		work.streams = append(work.streams, w.traceStream(shop, id, trace))
		for _, template := range shop.Templates[first:] {
			template.Fills = w.fills[i] != nil
		}
	}
	w.compileImport(work, shop)
	work.templates = shop.Templates
	return work
}

// stream returns what one copy of a workload submits.
func (work *work) stream(set replica.Set, jobs *state.JobTemplate) submit.Stream {
	name := func(i int) state.Name { return state.Name{Base: set.Name, Index: i} }
	job := func(i int) state.JobSpec {
		spec := state.JobSpec{JobTemplate: jobs, Key: state.JobKey{Set: set.ID, Index: uint32(i)}, Name: name(i).String(), Draws: set.Draws.Index(i)}
		spec.Gang = newGang(set.Workload)
		return spec
	}
	alone := set.MakePod
	gang := newGang(set.Workload)
	set.MakePod = func(name state.Name, key engine.Key) state.PodSpec {
		if a := set.Arrival; gang != nil && a != nil && name.Index%a.Size == 0 { // each batch is a gang of its own
			gang = newGang(set.Workload)
		}
		pod := alone(name, key)
		pod.Gang = gang
		return pod
	}
	arrivals := submit.Arrivals(set.Workload, set.Draws.Name("arrival"))
	switch set.Kind {
	case scenario.KindPod:
		return submit.Stream{Due: arrivals, Submit: submit.Pods(func(i int) state.PodSpec { return set.MakePod(name(i), set.Draws.Index(i)) })}
	case scenario.KindJob:
		return submit.Stream{Due: arrivals, Submit: submit.Jobs(job)}
	case scenario.KindCronJob:
		work.cronJobs[set.ID] = cronjob.CronJob{Workload: set.Workload, Job: job}
	default:
		work.replicas[set.Kind] = append(work.replicas[set.Kind], set)
	}
	return submit.Set(set.ID, set.Workload, set.Budgets...)
}

// newGang returns nil for a workload whose pods start alone.
func newGang(w *scenario.Workload) *cluster.Gang {
	if !w.Gang {
		return nil
	}
	return &cluster.Gang{Timeout: w.GangTimeout}
}

func hasJobs(sc *scenario.Scenario) bool {
	return slices.ContainsFunc(sc.Workloads, func(w scenario.Workload) bool { return w.Kind.MakesJobs() })
}

// start adds the submitter, and only the controllers that have something to do: an idle one would still hear every watch.
func (work *work) start(env apiserver.Env, sc *scenario.Scenario, nodes []cluster.Node) {
	config := &sc.Controllers
	if hasJobs(sc) || work.imported != nil && work.imported.HasJobs {
		job.Start(env, config.Job)
		ttl.Start(env, config.TTL)
		gc.Start(env, config.GC)
	}
	if len(work.cronJobs) > 0 {
		cronjob.Start(env, config.CronJob, work.cronJobs)
	}
	startSets := func(kind scenario.Kind, config scenario.Controller) {
		if sets := work.replicas[kind]; sets != nil {
			replica.Start(env, kind, config, sets, nodes)
		}
	}
	startSets(scenario.KindDeployment, config.Deployment)
	startSets(scenario.KindStatefulSet, config.StatefulSet)
	startSets(scenario.KindDaemonSet, config.DaemonSet)
	submit.Start(env, work.streams)
}
