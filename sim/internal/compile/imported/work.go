package imported

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/controller/cronjob"
	"github.com/ksim/ksim/sim/internal/controller/replica"
	"github.com/ksim/ksim/sim/internal/cron"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Work is an import, compiled for the actors.
type Work struct {
	Sets     []replica.Set
	CronJobs map[cluster.SetID]cronjob.CronJob
	HasJobs  bool

	im     *Import
	owners []*owner
	pods   []pod
}

// Compile makes the templates of every pod that the import has or can create. Its controllers are numbered from firstSet.
func (im *Import) Compile(shop *blueprint.Shop, workload cluster.WorkloadID, firstSet cluster.SetID, draws engine.Key) *Work {
	im.shop, im.workload, im.draws, im.nodeIDs = shop, workload, draws, map[string]cluster.NodeID{}
	for i, node := range shop.Nodes {
		if node.Initial&cluster.Absent == 0 {
			im.nodeIDs[node.Name] = cluster.NodeID(i)
		}
	}
	w := &Work{im: im, owners: slices.DeleteFunc(im.owners(), im.cannotRun), CronJobs: map[cluster.SetID]cronjob.CronJob{}}
	for i, o := range w.owners {
		o.id = firstSet + cluster.SetID(i)
		if o.podsEnd = !o.isSet() || im.scenario.Until != nil; !o.podsEnd && im.scenario.Import.Duration != nil {
			im.warn(o.name, "its pods run for ever despite import.duration, since replacing each one that ends needs until")
		}
		if o.isSet() {
			w.Sets = append(w.Sets, im.compileSet(o))
			continue
		}
		if w.HasJobs, o.jobs = true, im.jobTemplate(o); o.jobStatus == nil {
			w.CronJobs[o.id] = cronjob.CronJob{Workload: &o.workload, Job: func(i int) state.JobSpec {
				return im.jobSpec(o, i, state.Name{Base: o.name.name, Index: i}.String())
			}}
		}
	}
	adopter := im.adopter(w.owners)
	for i := range im.Pods {
		if p, kept := im.compilePod(&im.Pods[i], adopter(&im.Pods[i])); kept {
			w.pods = append(w.pods, p)
		}
	}
	return w
}

func (im *Import) cannotRun(o *owner) bool {
	var why string
	_, scheduleErr := cron.Parse(o.workload.Schedule)
	switch {
	case o.template.Spec.NodeName != "":
		why = "a controller whose template names a node is not modelled, so it makes no pods"
	case o.kind == "CronJob" && scheduleErr != nil:
		why = fmt.Sprintf("the CronJob is left out, since its schedule %v", scheduleErr)
	case o.kind == "CronJob" && im.scenario.Until == nil:
		why = "the CronJob is left out, since it would create Jobs for ever; set until to run it"
	case o.jobSpec != nil && (o.jobSpec.Suspend != nil && *o.jobSpec.Suspend || orElse(o.jobSpec.Parallelism, 1) == 0):
		why = "the Job is suspended, so it is left out"
	default:
		return false
	}
	im.warn(o.name, why)
	return true
}

func (im *Import) drawsOf(o *owner) engine.Key { return im.draws.Name(o.kind).Name(o.String()) }

func (im *Import) compileSet(o *owner) replica.Set {
	var peers labels.Selector
	if o.spreads() {
		peers = o.selector
	}
	// Each pod of a StatefulSet with claim templates has claims of its own.
	designs := make([]design, 1)
	if len(o.claims) > 0 {
		designs = make([]design, max(1, *o.workload.Count))
	}
	for ordinal := range designs {
		podName, spec := name{o.namespace, o.name.name + "-" + strconv.Itoa(ordinal)}, o.workload.Spec
		toCreate := map[string]*corev1.PersistentVolumeClaimSpec{}
		for i, claim := range o.claims {
			source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + podName.name}
			spec.Volumes = append(slices.Clip(spec.Volumes), corev1.Volume{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}})
			toCreate[source.ClaimName] = &o.claims[i].Spec
		}
		designs[ordinal] = im.design(podName, o.template.Labels, &spec, peers, toCreate)
	}
	o.budgets = designs[0].class.Budgets
	return replica.Set{
		Workload: &o.workload, ID: o.id, Name: o.name.name, Draws: im.drawsOf(o), Adoptees: &o.adoptees,
		MakePod: func(podName state.Name, key engine.Key) state.PodSpec {
			return im.make(designs[podName.Index%len(designs)], podName, key, o.podsEnd)
		},
	}
}

func (im *Import) jobTemplate(o *owner) *state.JobTemplate {
	spec, d := o.jobSpec, im.design(o.name, o.template.Labels, &o.template.Spec, nil, nil)
	if spec.PodFailurePolicy != nil || spec.SuccessPolicy != nil || spec.BackoffLimitPerIndex != nil {
		im.warn(o.name, "podFailurePolicy, successPolicy and backoffLimitPerIndex are not modelled, and have no effect")
	}
	parallelism := orElse(spec.Parallelism, 1)
	t := &state.JobTemplate{
		Workload: im.workload, Namespace: o.namespace, TTL: state.NoTTL,
		Parallelism: parallelism, Completions: orElse(spec.Completions, parallelism), BackoffLimit: orElse(spec.BackoffLimit, 6),
		MakePod: func(podName state.Name, key engine.Key) state.PodSpec { return im.make(d, podName, key, true) },
	}
	if ttl := spec.TTLSecondsAfterFinished; ttl != nil {
		t.TTL = time.Duration(*ttl) * time.Second
	}
	if deadline := spec.ActiveDeadlineSeconds; deadline != nil {
		t.ActiveDeadline = engine.Seconds(float64(*deadline))
	}
	if status := o.jobStatus; status != nil { // only what is left counts
		t.Completions, t.BackoffLimit = max(0, t.Completions-int(status.Succeeded)), t.BackoffLimit-int(status.Failed)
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
	outcomes := map[batchv1.JobConditionType]record.Outcome{batchv1.JobComplete: record.Complete, batchv1.JobFailed: record.Failed}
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
	return state.JobSpec{JobTemplate: o.jobs, Key: state.JobKey{Set: o.id, Index: uint32(index)}, Name: jobName, Draws: im.drawsOf(o).Index(index)}
}

// Restore writes the state at time 0. Pods with a node go first, so that the scheduler knows them all before it tries another.
func (w *Work) Restore(store *apiserver.Store, groups []string) error {
	w.im.restoreClaims(store, groups)
	for _, o := range w.owners {
		if o.jobStatus != nil {
			o.job = store.RestoreJob(w.im.jobSpec(o, 0, o.name.name))
		}
	}
	slices.SortStableFunc(w.pods, func(a, b pod) int { return cmp.Compare(min(b.node, 0), min(a.node, 0)) })
	for _, p := range w.pods {
		ref, alive, err := w.im.restore(store, p)
		if err != nil {
			return fmt.Errorf("restoring pod %s: %w", nameOf(&p.ObjectMeta), err)
		}
		if alive && p.owner != nil {
			p.owner.adopt(ref, p)
		}
	}
	for _, o := range w.owners {
		if o.jobStatus == nil {
			store.CreateSet(o.id, *cmp.Or(o.workload.Count, new(0)), o.budgets)
			continue
		}
		var active []state.PodRef
		for _, a := range o.adoptees {
			active = append(active, a.Pod)
		}
		outcome, _ := finish(o.jobStatus)
		store.ResumeJob(o.job, outcome, active)
	}
	return nil
}

// adopt gives a pod its place in its owner.
func (o *owner) adopt(ref state.PodRef, p pod) {
	ordinal := len(o.adoptees)
	switch o.workload.Kind {
	case scenario.KindDaemonSet:
		ordinal = int(p.home)
	case scenario.KindStatefulSet:
		var err error
		if ordinal, err = strconv.Atoi(strings.TrimPrefix(p.Name, o.name.name+"-")); err != nil {
			return
		}
	}
	o.adoptees = append(o.adoptees, replica.Adoptee{Pod: ref, Ordinal: ordinal})
}
