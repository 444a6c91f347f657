package kueue

import (
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	config "sigs.k8s.io/kueue/apis/config/v1beta2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/ksim/ksim/conformance/kueue/internal/realkueue"
)

const (
	cpu                     = corev1.ResourceCPU
	gpu corev1.ResourceName = "nvidia.com/gpu"
)

var (
	zones        = []string{"a", "b", "c"}
	spot         = corev1.Taint{Key: "spot", Effect: corev1.TaintEffectNoSchedule}
	toleratesAll = corev1.Toleration{Key: spot.Key, Operator: corev1.TolerationOpExists}
)

// drawer makes one case. Quotas and requests are small whole numbers, so that they often meet exactly.
type drawer struct {
	*rand.Rand
	*realkueue.Case
	groups []group
	// labelled says that flavors have zones and taints, and that Jobs care.
	labelled bool
	// fungible says that there are several flavors, and that each queue has its own way of choosing one.
	fungible bool
	// preempting is the chance that a queue has each policy of preemption.
	preempting float64
	priorities []int32
	jobs       []realkueue.Job
}

// group is a set of resources that come from one flavor.
type group struct {
	resources []corev1.ResourceName
	flavors   []string
}

func (d *drawer) chance(p float64) bool { return d.Float64() < p }

func (d *drawer) between(least, most int) int { return least + d.IntN(most-least+1) }

func (d *drawer) quantity(least, most int) *resource.Quantity {
	return resource.NewQuantity(int64(d.between(least, most)), resource.DecimalSI)
}

func oneOf[T any](d *drawer, choices ...T) T { return choices[d.IntN(len(choices))] }

func drawQueues(name string, source rand.Source) *drawer {
	d := &drawer{Rand: rand.New(source), Case: &realkueue.Case{About: name}}
	d.labelled = d.chance(0.3)
	d.preempting = oneOf(d, 0, 0.5, 0.9, 0.9)
	d.priorities = oneOf(d, []int32{0}, []int32{0, 5}, []int32{-1, 0, 3, 5, 8}, []int32{1, 2, 3, 4, 5, 6, 7, 8, 9})
	d.fungible = d.chance(0.3)
	if d.fungible {
		d.preempting, d.priorities = 0.9, []int32{-1, 0, 3, 5, 8}
	}
	d.BlockAdmission = d.chance(0.1)
	if d.chance(0.4) {
		final, initial := config.LessThanOrEqualToFinalShare, config.LessThanInitialShare
		type strategies = []config.PreemptionStrategy
		d.FairSharing = &config.FairSharing{PreemptionStrategies: oneOf(d,
			strategies{final, initial}, strategies{final, initial}, strategies{final}, strategies{initial})}
	}
	d.drawFlavors()
	cohorts := d.drawCohorts()
	for _, name := range []string{"a", "b", "c", "d", "e"}[:d.between(2, 5)] {
		d.ClusterQueues = append(d.ClusterQueues,
			realkueue.Named[kueue.ClusterQueueSpec]{Name: name, Spec: d.queue(oneOf(d, cohorts...))})
	}
	return d
}

func (d *drawer) drawFlavors() {
	count := oneOf(d, 1, 1, 1, 2, 3)
	if d.fungible {
		count = oneOf(d, 2, 2, 3)
	}
	d.groups = []group{{[]corev1.ResourceName{cpu}, []string{"f1", "f2", "f3"}[:count]}}
	for i, name := range d.groups[0].flavors {
		var spec kueue.ResourceFlavorSpec
		if d.labelled && d.chance(0.8) {
			spec.NodeLabels = map[string]string{"zone": zones[i]}
		}
		if d.labelled && d.chance(0.3) {
			spec.NodeTaints = []corev1.Taint{spot}
			if d.chance(0.3) {
				spec.Tolerations = []corev1.Toleration{toleratesAll}
			}
		}
		d.Flavors = append(d.Flavors, realkueue.Named[kueue.ResourceFlavorSpec]{Name: name, Spec: spec})
	}
	switch d.IntN(4) {
	case 0:
		d.groups[0].resources = []corev1.ResourceName{cpu, gpu}
	case 1:
		d.groups = append(d.groups, group{[]corev1.ResourceName{gpu}, []string{"g1", "g2"}[:d.between(1, 2)]})
		for _, name := range d.groups[1].flavors {
			d.Flavors = append(d.Flavors, realkueue.Named[kueue.ResourceFlavorSpec]{Name: name})
		}
	}
}

// drawCohorts returns the cohorts that a queue may join, where "" is none.
func (d *drawer) drawCohorts() []kueue.CohortReference {
	add := func(name string, parent kueue.CohortReference) {
		spec := kueue.CohortSpec{ParentName: parent, FairSharing: d.weight()}
		if d.chance(0.5) {
			spec.ResourceGroups = d.quotas(parent != "")
		}
		d.Cohorts = append(d.Cohorts, realkueue.Named[kueue.CohortSpec]{Name: name, Spec: spec})
	}
	switch d.IntN(8) {
	case 0:
		return []kueue.CohortReference{"", "one", "other"}
	case 1, 2:
		return []kueue.CohortReference{"all"}
	case 3:
		add("all", "")
		return []kueue.CohortReference{"all"}
	}
	add("root", "")
	add("left", "root")
	add("right", "root")
	if d.chance(0.6) {
		return []kueue.CohortReference{"root", "left", "left", "right", "right"}
	}
	add("deep", "left")
	return []kueue.CohortReference{"root", "left", "right", "deep", "deep"}
}

func (d *drawer) weight() *kueue.FairSharing {
	if d.FairSharing == nil || d.chance(0.5) {
		return nil
	}
	return &kueue.FairSharing{Weight: new(resource.MustParse(oneOf(d, "0", "500m", "2", "3")))}
}

// quotas may set limits only for a queue or cohort that has a parent, as Kueue's webhook demands.
func (d *drawer) quotas(hasParent bool) []kueue.ResourceGroup {
	var groups []kueue.ResourceGroup
	for _, g := range d.groups {
		flavors := slices.Clone(g.flavors)
		if d.chance(0.25) {
			d.Shuffle(len(flavors), func(i, j int) { flavors[i], flavors[j] = flavors[j], flavors[i] })
			flavors = flavors[:d.between(1, len(flavors))]
		}
		result := kueue.ResourceGroup{CoveredResources: g.resources}
		for _, flavor := range flavors {
			quotas := kueue.FlavorQuotas{Name: kueue.ResourceFlavorReference(flavor)}
			for _, name := range g.resources {
				quota := kueue.ResourceQuota{Name: name, NominalQuota: *d.quantity(0, 2+5/len(g.flavors))}
				if hasParent && d.chance(0.2) {
					quota.BorrowingLimit = d.quantity(0, 4)
				}
				if hasParent && d.chance(0.2) {
					quota.LendingLimit = d.quantity(0, int(quota.NominalQuota.Value()))
				}
				quotas.Resources = append(quotas.Resources, quota)
			}
			result.Flavors = append(result.Flavors, quotas)
		}
		groups = append(groups, result)
	}
	if len(groups) > 1 && d.chance(0.1) {
		return groups[:1]
	}
	return groups
}

func (d *drawer) queue(cohort kueue.CohortReference) kueue.ClusterQueueSpec {
	spec := kueue.ClusterQueueSpec{
		CohortName:       cohort,
		ResourceGroups:   d.quotas(cohort != ""),
		QueueingStrategy: oneOf(d, kueue.BestEffortFIFO, kueue.BestEffortFIFO, kueue.StrictFIFO),
		FairSharing:      d.weight(),
		Preemption:       d.preemption(),
	}
	if d.fungible || d.chance(0.3) {
		f := &kueue.FlavorFungibility{
			WhenCanBorrow:  oneOf(d, kueue.MayStopSearch, kueue.TryNextFlavor, kueue.TryNextFlavor),
			WhenCanPreempt: oneOf(d, kueue.MayStopSearch, kueue.TryNextFlavor, kueue.TryNextFlavor),
		}
		if f.WhenCanBorrow == kueue.TryNextFlavor && f.WhenCanPreempt == kueue.TryNextFlavor && d.chance(0.7) {
			f.Preference = new(oneOf(d,
				kueue.BorrowingOverPreemption, kueue.PreemptionOverBorrowing, kueue.PreemptionOverBorrowing))
		}
		spec.FlavorFungibility = f
	}
	return spec
}

func (d *drawer) preemption() *kueue.ClusterQueuePreemption {
	p := &kueue.ClusterQueuePreemption{}
	if d.chance(d.preempting) {
		p.WithinClusterQueue = oneOf(d, kueue.PreemptionPolicyLowerPriority, kueue.PreemptionPolicyLowerOrNewerEqualPriority)
	}
	if !d.chance(d.preempting) {
		return p
	}
	p.ReclaimWithinCohort = oneOf(d, kueue.PreemptionPolicyLowerPriority, kueue.PreemptionPolicyAny)
	if d.chance(0.5) {
		p.BorrowWithinCohort = &kueue.BorrowWithinCohort{Policy: kueue.BorrowWithinCohortPolicyLowerPriority}
		if d.chance(0.5) {
			p.BorrowWithinCohort.MaxPriorityThreshold = new(oneOf(d, d.priorities...) - 1)
		}
	}
	return p
}
