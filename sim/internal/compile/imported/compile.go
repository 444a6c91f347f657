package imported

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/cron"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// Compile adds the controllers to the model, and makes the template of every pod that the import has or can create.
func (im *Import) Compile(templates *blueprint.Compiler, model *workload.Model, draws engine.Key) {
	im.templates = templates
	im.draws = draws
	im.nodeIDs = map[string]cluster.NodeID{}
	for i, node := range templates.Nodes {
		if node.Initial&cluster.Absent == 0 {
			im.nodeIDs[node.Name] = cluster.NodeID(i)
		}
	}
	for _, o := range im.owners {
		if why := im.whyLeftOut(o); why != "" {
			im.warn(o.name, why)
			continue
		}
		im.running = append(im.running, o)
		o.id = cluster.SetID(len(model.Streams) + len(im.running))
		im.compileOwner(o, model)
	}
	adopter := im.adopter(im.running)
	for i := range im.Pods {
		if p, kept := im.compilePod(&im.Pods[i], adopter(&im.Pods[i])); kept {
			im.pods = append(im.pods, p)
		}
	}
}

// whyLeftOut is empty for a controller that can run.
func (im *Import) whyLeftOut(o *owner) string {
	if o.template.Spec.NodeName != "" {
		return "a controller whose template names a node is not modelled, so it makes no pods"
	}
	if o.cronSpec != nil {
		if _, err := cron.Parse(o.cronSpec.Schedule); err != nil {
			return fmt.Sprintf("the CronJob is left out, since its schedule %v", err)
		}
		if im.scenario.Until == nil {
			return "the CronJob is left out, since it would create Jobs for ever; set until to run it"
		}
	}
	if job := o.jobSpec; job != nil && (job.Suspend != nil && *job.Suspend || orElse(job.Parallelism, 1) == 0) {
		return "the Job is suspended, so it is left out"
	}
	return ""
}

func (im *Import) compileOwner(o *owner, model *workload.Model) {
	im.warnOfUnmodelled(o.name, &o.template.Spec)
	o.workload.Sets = []cluster.SetID{o.id}
	o.podsEnd = o.set == nil || im.scenario.Until != nil
	if !o.podsEnd && im.scenario.Import.Duration != nil {
		im.warn(o.name, "its pods run for ever despite import.duration, since replacing each one that ends needs until")
	}
	if o.set != nil {
		im.compileSet(o)
		model.AddSet(o.runsAs, o.set)
		return
	}
	o.workload.Jobs = im.jobTemplate(o)
	if o.cronSpec != nil {
		model.CronJobs = append(model.CronJobs, im.cronJob(o))
	}
}

func (im *Import) drawsOf(o *owner) engine.Key { return im.draws.Name(o.kind).Name(o.String()) }

func (im *Import) compileSet(o *owner) {
	if o.strategy != "" && len(im.eventsOn(o, scenario.Rollout)) > 0 {
		im.warn(o.name, "the update strategy "+o.strategy+" is not modelled, so a rollout replaces one pod at a time")
	}
	// Each pod of a StatefulSet with claim templates has claims of its own, and so a template of its own.
	distinct := 1
	if len(o.claims) > 0 {
		distinct = max(1, o.set.Replicas)
		for _, e := range im.eventsOn(o, scenario.Scale) {
			distinct = max(distinct, e.Count)
		}
	}
	compiled := make([]compiledPod, distinct)
	for ordinal := range compiled {
		compiled[ordinal] = im.compileTemplate(o.replica(ordinal))
	}
	o.set.ID = o.id
	o.set.Draws = im.drawsOf(o)
	o.set.Budgets = compiled[0].class.Budgets
	o.set.MakePod = func(podName state.Name, key engine.Key) state.PodSpec {
		return im.drawPod(compiled[podName.Index%distinct], podName, key, o.podsEnd)
	}
}

// replica returns the template of one of a set's pods.
func (o *owner) replica(ordinal int) podTemplate {
	t := podTemplate{
		name:     name{o.namespace, o.name.name + "-" + strconv.Itoa(ordinal)},
		owner:    o,
		labels:   o.template.Labels,
		spec:     new(*o.set.Spec),
		toCreate: map[string]*corev1.PersistentVolumeClaimSpec{},
	}
	if o.spreads() {
		t.peers = o.selector
	}
	for i, claim := range o.claims {
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + t.name.name}
		volume := corev1.Volume{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}}
		t.spec.Volumes = append(slices.Clip(t.spec.Volumes), volume)
		t.toCreate[source.ClaimName] = &o.claims[i].Spec
	}
	return t
}
