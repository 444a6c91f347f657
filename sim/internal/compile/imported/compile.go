package imported

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/cron"
	"github.com/ksim/ksim/sim/internal/workload"
)

// Compile adds the controllers to the model, and makes the template of every pod that the import has or can create.
// It comes after CompileStorage.
func (im *Import) Compile(model *workload.Model, draws engine.Key) {
	im.draws = draws
	im.foreseeClaims()
	for _, o := range im.owners {
		if why := im.whyLeftOut(o); why != "" {
			im.warn(o.name, why)
			continue
		}
		im.running = append(im.running, o)
		o.id = cluster.SetID(len(model.Streams) + len(im.running))
		im.compileOwner(o, model)
	}
	for i := range im.Pods {
		o := im.ownerOf[&im.Pods[i]]
		if o != nil && o.id == 0 { // Its controller is left out.
			o = nil
		}
		if p, kept := im.compilePod(&im.Pods[i], o); kept {
			im.pods = append(im.pods, p)
		}
	}
	for _, c := range im.claimOrder {
		model.Storage.HasStatic = model.Storage.HasStatic || c.spec.Prebound != nil
	}
	for _, v := range im.volumes {
		model.Storage.Attaches = model.Storage.Attaches || v.compiled.Attaches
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
		if _, err := cron.Zone(ptr.Deref(o.cronSpec.TimeZone, "")); err != nil {
			return fmt.Sprintf("the CronJob is left out, since %v", err)
		}
		if im.scenario.Until == nil {
			return "the CronJob is left out, since it would create Jobs for ever; set until to run it"
		}
	}
	return ""
}

func (im *Import) compileOwner(o *owner, model *workload.Model) {
	im.warnOfUnmodelled(o.name, im.compilePodSpec(o, &o.template.Spec))
	o.workload.Sets = []cluster.SetID{o.id}
	o.podsEnd = o.set == nil || im.scenario.Until != nil
	if !o.podsEnd && im.scenario.Import.Duration != nil {
		im.warn(o.name, "its pods run for ever despite import.duration, since replacing each one that ends needs until")
	}
	if o.set != nil {
		im.compileSet(o)
		model.AddSet(o.set)
		return
	}
	o.workload.Jobs = im.jobTemplate(o)
	o.grant = im.enqueue(o, o.workload.Jobs)
	if o.cronSpec != nil {
		o.workload.IsCronJob = true
		model.CronJobs = append(model.CronJobs, im.cronJob(o))
	}
}

func (im *Import) drawsOf(o *owner) engine.Key { return im.draws.Name(o.kind).Name(o.String()) }
