package imported

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/cron"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

func (im *Import) jobTemplate(o *owner) *state.JobTemplate {
	spec := o.jobSpec
	if spec.PodFailurePolicy != nil || spec.SuccessPolicy != nil || spec.BackoffLimitPerIndex != nil {
		im.warn(o.name, "podFailurePolicy, successPolicy and backoffLimitPerIndex are not modelled, and have no effect")
	}
	if ptr.Deref(spec.PodReplacementPolicy, "") == batchv1.Failed {
		im.warn(o.name, "podReplacementPolicy is not modelled, so a pod is replaced as soon as it is terminating")
	}
	selectors := blueprint.PodSelectors(&o.template.Spec)
	if o.cronSpec != nil && blueprint.NamesJobLabel(selectors) || strings.Contains(selectors, batchv1.JobCompletionIndexAnnotation) {
		im.warn(o.name, blueprint.JobLabelsProblem)
	}
	t := &state.JobTemplate{
		Workload:     o.workload.ID,
		Namespace:    o.namespace,
		TTL:          state.NoTTL,
		Parallelism:  orElse(spec.Parallelism, 1),
		Completions:  orElse(spec.Completions, 1),
		IsWorkQueue:  spec.Completions == nil,
		IsIndexed:    ptr.Deref(spec.CompletionMode, "") == batchv1.IndexedCompletion,
		Suspend:      ptr.Deref(spec.Suspend, false),
		BackoffLimit: orElse(spec.BackoffLimit, 6),
		MakePod:      im.jobPods(im.compileJobPod(o, &o.template.Spec)),
	}
	if ttl := spec.TTLSecondsAfterFinished; ttl != nil {
		t.TTL = time.Duration(*ttl) * time.Second
	}
	if deadline := spec.ActiveDeadlineSeconds; deadline != nil {
		t.ActiveDeadline = engine.Seconds(float64(*deadline))
	}
	if status := o.jobStatus; status != nil { // Only what is left counts.
		t.Completions = max(0, t.Completions-int(status.Succeeded))
		t.BackoffLimit -= int(status.Failed)
		if status.StartTime != nil && t.ActiveDeadline > 0 && !t.Suspend {
			t.ActiveDeadline = max(1, t.ActiveDeadline-max(0, im.Newest.Sub(status.StartTime.Time)))
		}
		if outcome, at := finish(status); outcome != record.Unfinished && t.TTL != state.NoTTL && !at.IsZero() {
			t.TTL = max(0, t.TTL-max(0, im.Newest.Sub(at)))
		}
	}
	return t
}

func (im *Import) compileJobPod(o *owner, spec *corev1.PodSpec) compiledPod {
	return im.compileTemplate(podTemplate{
		name: o.name, owner: o, labels: o.template.Labels, annotations: o.template.Annotations, spec: spec,
	})
}

func (im *Import) jobPods(d compiledPod) state.PodMaker {
	return func(podName state.Name, key engine.Key) state.PodSpec { return im.drawPod(d, podName, key, true) }
}

func finish(status *batchv1.JobStatus) (record.Outcome, time.Time) {
	outcomes := map[batchv1.JobConditionType]record.Outcome{
		batchv1.JobComplete: record.Complete,
		batchv1.JobFailed:   record.Failed,
	}
	for _, c := range status.Conditions {
		if outcome := outcomes[c.Type]; outcome != record.Unfinished && c.Status == corev1.ConditionTrue {
			if c.LastTransitionTime.IsZero() && status.CompletionTime != nil {
				return outcome, status.CompletionTime.Time
			}
			return outcome, c.LastTransitionTime.Time
		}
	}
	return record.Unfinished, time.Time{}
}

func (im *Import) jobSpec(o *owner, index int, jobName string) state.JobSpec {
	return state.JobSpec{
		JobTemplate: o.workload.Jobs,
		Key:         state.JobKey{Set: o.id, Index: uint32(index)},
		Name:        jobName,
		Draws:       im.drawsOf(o).Index(index),
	}
}

// restoredJob returns the spec of an imported Job. One that a CronJob made takes its place in that one's history.
func (im *Import) restoredJob(o *owner) state.JobSpec {
	spec := im.jobSpec(o, 0, o.name.name)
	spec.FirstGrant = o.grant
	if parent := o.cronJob; parent != nil && parent.id != 0 {
		spec.Key = state.JobKey{Set: parent.id, Index: uint32(slices.Index(parent.jobs, o))}
	}
	return spec
}

// findCronJobs gives each CronJob the Jobs that name it as their owner, or that its status lists as active.
func (im *Import) findCronJobs() {
	cronJobs := map[name]*owner{}
	byActiveJob := map[name]*owner{}
	for _, o := range im.owners {
		if o.cronSpec == nil {
			continue
		}
		cronJobs[o.name] = o
		for _, active := range o.cronStatus.Active {
			byActiveJob[name{o.namespace, active.Name}] = o
		}
	}
	for _, o := range im.owners {
		if o.jobStatus == nil {
			continue
		}
		o.cronJob = cmp.Or(cronJobs[name{o.namespace, o.madeBy}], byActiveJob[o.name])
		if o.cronJob != nil {
			o.cronJob.jobs = append(o.cronJob.jobs, o)
		}
	}
	for _, o := range im.owners { // A CronJob names its Jobs by their time, so this puts the oldest first.
		slices.SortFunc(o.jobs, func(a, b *owner) int { return cmp.Compare(a.name.name, b.name.name) })
	}
}

func (im *Import) cronJob(o *owner) *workload.CronJob {
	spec := o.cronSpec
	schedule, _ := cron.Parse(spec.Schedule) // whyLeftOut has parsed it.
	zone, _ := cron.Zone(ptr.Deref(spec.TimeZone, ""))
	cronJob := &workload.CronJob{
		ID:                         o.id,
		Schedule:                   schedule.In(zone),
		Suspend:                    ptr.Deref(spec.Suspend, false),
		Forbid:                     spec.ConcurrencyPolicy == batchv1.ForbidConcurrent,
		Replace:                    spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent,
		SuccessfulJobsHistoryLimit: orElse(spec.SuccessfulJobsHistoryLimit, 3),
		FailedJobsHistoryLimit:     orElse(spec.FailedJobsHistoryLimit, 1),
		Job: func(i int) state.JobSpec {
			return im.jobSpec(o, len(o.jobs)+i, state.Name{Base: o.name.name, Index: i}.String())
		},
	}
	if deadline := spec.StartingDeadlineSeconds; deadline != nil {
		cronJob.StartingDeadline = new(engine.Seconds(float64(*deadline)))
	}
	return cronJob
}
