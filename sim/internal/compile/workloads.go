package compile

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/cron"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// instance is one of a workload's copies.
type instance struct {
	*scenario.Workload
	id    cluster.SetID
	name  string
	draws engine.Key
	pods  *blueprint.Blueprint
	// revisions has pods first, and then a blueprint for each rollout.
	revisions []*blueprint.Blueprint
}

// compileWorkload adds a [workloads.NAME] table to the model, with a stream for each of its copies.
func (c *compiler) compileWorkload(w *workload.Workload, spec *scenario.Workload) {
	pods := c.templates.ForWorkload(w.ID, spec)
	w.Jobs = pods.JobTemplate()
	if w.Jobs != nil {
		w.Jobs.Queue, _ = c.queueFor(spec.Namespace, spec.Queue) // checkQueueNames has passed it.
		w.Jobs.NeedsAdmission = c.needsAdmission(w.Jobs.Queue)
	}
	if spec.CPU != nil {
		w.Sized = append(w.Sized, corev1.ResourceCPU)
	}
	if spec.Memory != nil {
		w.Sized = append(w.Sized, corev1.ResourceMemory)
	}
	w.IsCronJob = spec.Kind == scenario.KindCronJob
	c.expected = append(c.expected, expectedOfWorkload(spec, pods))
	revisions := c.revisionBlueprints(w, pods, spec)
	for index := range spec.Copies {
		in := instance{
			Workload:  spec,
			id:        cluster.SetID(len(c.Work.Streams) + 1),
			name:      spec.Name,
			draws:     c.draws.Name("workloads").Name(spec.Name).Index(index),
			pods:      pods,
			revisions: revisions,
		}
		if spec.Copies > 1 {
			in.name = state.Name{Base: spec.Name, Index: index}.String()
		}
		w.Sets = append(w.Sets, in.id)
		c.Work.Streams = append(c.Work.Streams, c.stream(w, in))
	}
}

func (c *compiler) stream(w *workload.Workload, in instance) workload.Stream {
	once := func(i int) (engine.Time, bool) { return engine.Time(in.Start), i == 0 }
	switch in.Kind {
	case scenario.KindPod:
		return workload.Stream{Due: arrivals(in.Workload, in.draws.Name("arrival")), Pods: in.plainPods()}
	case scenario.KindJob:
		return workload.Stream{Due: arrivals(in.Workload, in.draws.Name("arrival")), Job: in.jobs(w.Jobs)}
	case scenario.KindCronJob:
		return workload.Stream{Due: once, CronJob: c.cronJob(w, in)}
	case scenario.KindTopology:
		return workload.Stream{Due: once, Topology: c.topology(w, in)}
	default:
		return workload.Stream{Due: once, Set: c.set(w, in)}
	}
}

func (in instance) plainPods() func(int, func(state.PodSpec)) {
	gang := newGang(in.Workload)
	return func(i int, create func(state.PodSpec)) {
		if gang != nil && in.Arrival != nil && i%in.Arrival.Size == 0 { // Each batch is a gang of its own.
			gang = newGang(in.Workload)
		}
		pod := in.pods.Pod(state.Name{Base: in.name, Index: i}, in.draws.Index(i))
		pod.Gang = gang
		create(pod)
	}
}

func (in instance) jobs(template *state.JobTemplate) func(int) state.JobSpec {
	return func(i int) state.JobSpec {
		return state.JobSpec{
			JobTemplate: template,
			Key:         state.JobKey{Set: in.id, Index: uint32(i)},
			Name:        state.Name{Base: in.name, Index: i}.String(),
			Draws:       in.draws.Index(i),
			Gang:        newGang(in.Workload),
		}
	}
}

func (c *compiler) cronJob(w *workload.Workload, in instance) *workload.CronJob {
	schedule, _ := cron.Parse(in.Schedule) // The scenario has been validated.
	zone, _ := cron.Zone(in.TimeZone)
	cronJob := &workload.CronJob{
		ID:                         in.id,
		Schedule:                   schedule.In(zone),
		Suspend:                    in.Suspend,
		StartingDeadline:           in.StartingDeadline,
		MaxFirings:                 in.Count,
		Forbid:                     in.Concurrency == scenario.Forbid,
		Replace:                    in.Concurrency == scenario.Replace,
		SuccessfulJobsHistoryLimit: in.SuccessfulJobsHistoryLimit,
		FailedJobsHistoryLimit:     in.FailedJobsHistoryLimit,
		Job:                        in.jobs(w.Jobs),
	}
	c.Work.CronJobs = append(c.Work.CronJobs, cronJob)
	return cronJob
}

// newGang returns nil for a workload whose pods start alone.
func newGang(w *scenario.Workload) *cluster.Gang {
	if !w.Gang {
		return nil
	}
	return &cluster.Gang{Timeout: w.GangTimeout}
}
