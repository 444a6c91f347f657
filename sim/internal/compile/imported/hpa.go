package imported

import (
	"errors"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// AttachHPAs gives the imported sets the loads that the scenario has for them, and their HPAs. It precedes Compile.
func (im *Import) AttachHPAs(files map[string]source.Load) error {
	for _, given := range im.scenario.Import.Workloads {
		if err := im.attachLoad(given, files[given.Name]); err != nil {
			return im.scenario.Errorf([]string{"import", "workloads", given.Name}, "%v", err)
		}
	}
	type target struct {
		name
		kind string
	}
	owners := map[target]*owner{}
	for _, o := range im.owners {
		owners[target{o.name, o.kind}] = o
	}
	imported := map[*owner][]*autoscalingv2.HorizontalPodAutoscaler{}
	for i := range im.HPAs {
		hpa := &im.HPAs[i]
		ref := hpa.Spec.ScaleTargetRef
		if o := owners[target{name{hpa.Namespace, ref.Name}, ref.Kind}]; o != nil && o.canScale() {
			imported[o] = append(imported[o], hpa)
		} else {
			im.warn(nameOf(&hpa.ObjectMeta), "the HPA has no effect, since the import has no Deployment, StatefulSet, "+
				"ReplicaSet or ReplicationController that is its target")
		}
	}
	pods := 0
	for _, o := range im.owners {
		if !o.canScale() {
			continue
		}
		im.attachHPA(o, imported[o])
		pods += mostByHPA(o.set)
		if pods > bounds.PodsAtOnce {
			return im.scenario.Errorf([]string{"import"}, "the HPA of %s brings the pods that may be wanted at once to %d, "+
				"and the most is %d; lower its maximum", o.name, pods, bounds.PodsAtOnce)
		}
	}
	return nil
}

func (o *owner) canScale() bool {
	return o.runsAs == scenario.KindDeployment || o.runsAs == scenario.KindStatefulSet
}

// mostByHPA returns the most replicas that a set's HPA may raise it to.
func mostByHPA(set *workload.Set) int {
	switch {
	case set.HPA == nil:
		return 0
	case set.Load == nil:
		return set.HPA.Min
	}
	return set.HPA.Max
}

func (im *Import) attachLoad(given scenario.ImportedWorkload, file source.Load) error {
	if _, err := im.Find(given.Name); err != nil {
		return err
	}
	o := im.owners[slices.IndexFunc(im.owners, func(o *owner) bool { return o.answersTo(given.Name) })]
	switch {
	case !o.canScale():
		return fmt.Errorf("is a %s, and a load is for a Deployment, StatefulSet, ReplicaSet or ReplicationController", o.kind)
	case o.set.Load != nil:
		return errors.New("has a load already, under another of its names; keep one")
	}
	o.set.Load = workload.NewLoad(given.Load, file)
	o.set.HPA = workload.HPAOf(given.HPA)
	return nil
}

// attachHPA gives a set the imported HPA that targets it, unless the scenario has given it one.
func (im *Import) attachHPA(o *owner, imported []*autoscalingv2.HorizontalPodAutoscaler) {
	if o.set.HPA == nil && len(imported) > 0 {
		o.set.HPA = convertHPA(&imported[0].Spec)
		if len(imported) > 1 {
			o.set.HPA.Targets = nil
			im.warn(o.name, "it has several HPAs, so as in Kubernetes none of them follows a metric; "+
				"only the bounds of the first are kept")
			return
		}
	}
	if o.set.HPA == nil {
		return
	}
	request := blueprint.RunningCPU(&o.template.Spec)
	o.set.HPA.LacksRequests = o.set.HPA.HasPercentTarget() && (request.IsPartial || request.Milli == 0)
	if doubt := doubtAboutHPA(o); doubt != "" {
		im.warn(o.name, doubt)
	}
}

func doubtAboutHPA(o *owner) string {
	const holds = "so it holds its replicas, within minReplicas and maxReplicas"
	hpa := o.set.HPA
	switch {
	case len(hpa.Targets) == 0:
		return "its HPA is on a metric other than the pods' CPU, which ksim lacks, " + holds
	case o.set.Load == nil:
		return "its HPA has no load to follow, " + holds + `; give it one as import.workloads."NAMESPACE/NAME".load`
	case o.set.Replicas == 0:
		return "it has no replicas, and an HPA leaves such a workload alone"
	case hpa.LacksRequests:
		return "a container of its pods has no CPU request, and its HPA's target is a percentage of that, " + holds
	case hpa.HasOtherMetric:
		return "its HPA also has a metric that ksim lacks, so as when Kubernetes cannot read one, " +
			"it grows with CPU and never shrinks"
	}
	return ""
}

func convertHPA(spec *autoscalingv2.HorizontalPodAutoscalerSpec) *workload.HPA {
	hpa := workload.NewHPA(orElse(spec.MinReplicas, 1), int(spec.MaxReplicas), spec.Behavior)
	for _, metric := range spec.Metrics {
		if metric.Resource == nil || metric.Resource.Name != corev1.ResourceCPU {
			hpa.HasOtherMetric = true
		} else if target := metric.Resource.Target; target.AverageValue != nil {
			hpa.Targets = append(hpa.Targets, workload.CPUTarget{Milli: max(1, target.AverageValue.MilliValue())})
		} else {
			hpa.Targets = append(hpa.Targets, workload.CPUTarget{Percent: int64(orElse(target.AverageUtilization, 80))})
		}
	}
	return hpa
}
