package imported

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/cron"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

func (im *Import) jobTemplate(o *owner) *state.JobTemplate {
	spec := o.jobSpec
	d := im.compileTemplate(podTemplate{name: o.name, owner: o, labels: o.template.Labels, spec: &o.template.Spec})
	if spec.PodFailurePolicy != nil || spec.SuccessPolicy != nil || spec.BackoffLimitPerIndex != nil {
		im.warn(o.name, "podFailurePolicy, successPolicy and backoffLimitPerIndex are not modelled, and have no effect")
	}
	parallelism := orElse(spec.Parallelism, 1)
	t := &state.JobTemplate{
		Workload:     o.workload.ID,
		Namespace:    o.namespace,
		TTL:          state.NoTTL,
		Parallelism:  parallelism,
		Completions:  orElse(spec.Completions, parallelism),
		BackoffLimit: orElse(spec.BackoffLimit, 6),
		MakePod:      func(podName state.Name, key engine.Key) state.PodSpec { return im.drawPod(d, podName, key, true) },
	}
	if ttl := spec.TTLSecondsAfterFinished; ttl != nil {
		t.TTL = time.Duration(*ttl) * time.Second
	}
	if deadline := spec.ActiveDeadlineSeconds; deadline != nil {
		t.ActiveDeadline = engine.Seconds(float64(*deadline))
	}
	if status := o.jobStatus; status != nil { // Only what is left counts.
		t.Completions = max(0, t.Completions-int(status.Succeeded))
		t.BackoffLimit = t.BackoffLimit - int(status.Failed)
		if status.StartTime != nil && t.ActiveDeadline > 0 {
			t.ActiveDeadline = max(1, t.ActiveDeadline-max(0, im.Newest.Sub(status.StartTime.Time)))
		}
		if outcome, at := finish(status); outcome != record.Unfinished && t.TTL != state.NoTTL && !at.IsZero() {
			t.TTL = max(0, t.TTL-max(0, im.Newest.Sub(at)))
		}
	}
	return t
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

func (im *Import) cronJob(o *owner) *workload.CronJob {
	spec := o.cronSpec
	schedule, _ := cron.Parse(spec.Schedule) // whyLeftOut has parsed it.
	cronJob := &workload.CronJob{
		ID:                         o.id,
		Schedule:                   schedule,
		Forbid:                     spec.ConcurrencyPolicy == batchv1.ForbidConcurrent,
		Replace:                    spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent,
		SuccessfulJobsHistoryLimit: orElse(spec.SuccessfulJobsHistoryLimit, 3),
		FailedJobsHistoryLimit:     orElse(spec.FailedJobsHistoryLimit, 1),
		Job: func(i int) state.JobSpec {
			return im.jobSpec(o, i, state.Name{Base: o.name.name, Index: i}.String())
		},
	}
	if spec.Suspend != nil && *spec.Suspend {
		cronJob.MaxFirings = new(0)
	}
	if spec.TimeZone != nil {
		im.warn(o.name, "timeZone is not modelled, so the schedule is in UTC")
	}
	return cronJob
}
