// Package blueprint compiles a workload into a maker of pods. Each pod's sizes and
// duration come from its own key, so nothing that happens in a run can change them.
package blueprint

import (
	"cmp"
	"encoding/binary"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/internal/input/annotation"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

// Compiler makes a run's blueprints, and numbers their templates.
type Compiler struct {
	Resources      cluster.Resources
	StorageClasses map[string]*cluster.StorageClass
	Nodes          []cluster.Node
	LimitRanges    []corev1.LimitRange
	// SelectsIdentity is set if the pods of a StatefulSet need their IdentityLabels.
	SelectsIdentity bool
	// Select, if set, adds to each template what imported objects say of it.
	Select func(*cluster.Template)
	// Templates lists those made so far. Plugins need them all before the run starts.
	Templates []*cluster.Template
	specs     cluster.TemplateID
}

// SetLabel is the label that gives the name of a pod's Deployment, StatefulSet or DaemonSet.
const SetLabel = "ksim/set"

// template numbers a template with a spec of its own.
func (c *Compiler) template(t cluster.Template) *cluster.Template {
	t.NamespaceLabels = map[string]string{corev1.LabelMetadataName: t.Namespace}
	t.ID = c.specs
	c.specs++
	return c.register(&t)
}

func (c *Compiler) register(t *cluster.Template) *cluster.Template {
	if c.Select != nil {
		c.Select(t)
	}
	c.Templates = append(c.Templates, t)
	return t
}

// Steered returns a copy of a template whose pods also select some labels, and have more tolerations.
func (c *Compiler) Steered(t *cluster.Template, selector map[string]string, tolerations []corev1.Toleration) *cluster.Template {
	steered, spec := *t, *t.Spec
	spec.NodeSelector = labels.Merge(spec.NodeSelector, selector)
	spec.Tolerations = slices.Concat(spec.Tolerations, tolerations)
	steered.Spec = &spec
	steered.ID = c.specs
	c.specs++
	c.Templates = append(c.Templates, &steered)
	return &steered
}

// ForSpec returns the class of pods whose spec says everything, and has had the API server's defaults.
func (c *Compiler) ForSpec(t cluster.Template) *cluster.Class {
	if len(t.Spec.Containers) == 0 {
		t.Spec.Containers = bareSpec().Containers
	}
	classes := newClasses(c.Resources, c.template(t))
	classes.admitted = true
	return classes.compile(size{cpu: unset, memory: unset})
}

// ForSet returns the blueprint of some pods of a set, which have more labels, and budgets of their own.
// The scheduler spreads them from the pods that have all the labels of peers, unless that is nil.
func (c *Compiler) ForSet(b *Blueprint, added, peers labels.Set, budgets []*cluster.Budget) *Blueprint {
	t := *b.classes.template
	t.Labels = labels.Merge(t.Labels, added)
	t.Budgets = slices.Clip(budgets)
	t.Peers = nil
	if peers != nil {
		t.Peers = labels.SelectorFromValidatedSet(peers)
	}
	copied := &Blueprint{workload: b.workload, life: b.life, classes: newClasses(c.Resources, c.register(&t))}
	copied.classes.storage = b.classes.storage
	return copied
}

// Spec returns the pods' spec, with its defaults.
func (b *Blueprint) Spec() *corev1.PodSpec { return b.classes.template.Spec }

// Budgets returns a new disruption budget, if the workload has one.
func Budgets(w *scenario.Workload) []*cluster.Budget {
	if w.DisruptionBudget == nil {
		return nil
	}
	return []*cluster.Budget{{MustStay: w.DisruptionBudget.MustStay, ByScale: w.DisruptionBudget.ByScale()}}
}

// Blueprint makes the pods of one workload.
type Blueprint struct {
	workload *scenario.Workload
	classes  *classes
	life     *state.Life
}

// The draws of a pod. Adding one at the end changes none of the others.
const (
	drawCPU = iota
	drawMemory
	drawGPU
	drawDuration
	drawRest
	drawVolumes
	drawFailure
)

// ForWorkload compiles a workload.
func (c *Compiler) ForWorkload(id cluster.WorkloadID, w *scenario.Workload) *Blueprint {
	template := c.template(cluster.Template{
		Workload:    id,
		Namespace:   w.Namespace,
		Labels:      w.Labels,
		Annotations: annotation.OfPod(w.Annotations),
		Spec:        withDefaults(w, c.LimitRanges),
		Priority:    w.Priority,
		GPUModels:   w.GPUModels,
		Budgets:     Budgets(w),
		GatedFor:    ptr.Deref(w.GatedFor, -1),
	})
	if name := w.Spec.NodeName; name != "" {
		template.NamedNode = new(
			cluster.NodeID(slices.IndexFunc(c.Nodes, func(n cluster.Node) bool { return n.Name == name })),
		)
	}
	b := &Blueprint{workload: w, life: LifeOf(template.Spec, w.ReadyTime, w.StopTime), classes: newClasses(c.Resources, template)}
	for i := range w.Volumes {
		b.classes.storage = append(b.classes.storage, c.StorageClasses[w.Volumes[i].Class])
	}
	return b
}

// Pod draws the pod with the given key.
func (b *Blueprint) Pod(name state.Name, key engine.Key) state.PodSpec {
	w := b.workload
	var volumes []byte
	for i := range w.Volumes {
		volumes = binary.AppendVarint(volumes, int64(max(1, draw(&w.Volumes[i].Size, key.Index(drawVolumes), i, 0))))
	}
	return state.PodSpec{
		Name: name,
		Life: b.life,
		Class: b.classes.get(size{
			cpu:     int64(draw(w.CPU, key, drawCPU, unset)),
			memory:  int64(draw(w.Memory, key, drawMemory, unset)),
			gpu:     int64(draw(w.GPU, key, drawGPU, 0)),
			volumes: string(volumes),
		}),
		Duration: draw(w.Duration, key, drawDuration, state.RunsForever),
		Draws:    key.Index(drawRest),
		Fails:    w.FailureRate > 0 && key.Index(drawFailure).Uniform() < w.FailureRate,
	}
}

// JobTemplate returns what the workload's Jobs share, or nil if it has none.
func (b *Blueprint) JobTemplate() *state.JobTemplate {
	w := b.workload
	if !w.Kind.MakesJobs() {
		return nil
	}
	return &state.JobTemplate{
		Workload: b.classes.template.Workload, Namespace: w.Namespace, MakePod: b.Pod,
		Completions: ptr.Deref(w.Completions, w.Parallelism), Parallelism: w.Parallelism, BackoffLimit: w.BackoffLimit,
		ActiveDeadline: w.ActiveDeadline, TTL: ptr.Deref(w.TTL, state.NoTTL),
		IsIndexed: w.Indexed, Suspend: w.Suspend && w.Kind == scenario.KindJob,
		EstimateFactor: cmp.Or(w.Estimate, 1), HasOneDuration: w.DurationPer == scenario.PerJob,
		RestartsWhole: w.OnMemberLoss == scenario.RestartAll, CheckpointEvery: w.CheckpointEvery,
	}
}

func draw[U ~int64](dist *scenario.Dist[U], key engine.Key, which int, absent U) U {
	if dist == nil {
		return absent
	}
	return dist.Quantile(key.Index(which).Uniform())
}
