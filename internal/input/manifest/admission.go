package manifest

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/internal/input/admit"
	"github.com/ksim/ksim/internal/input/bounds"
)

// admission holds the objects that decide what becomes of new pods and claims.
type admission struct {
	*reader
	// priorities holds the global default under "".
	priorities   map[string]*schedulingv1.PriorityClass
	runtimes     map[string]*nodev1.RuntimeClass
	limits       map[string][]corev1.LimitRangeItem
	defaultClass *storagev1.StorageClass
}

// admit runs once all files are read, so that their order does not matter.
func (r *reader) admit() error {
	a := &admission{
		reader: r,
		priorities: map[string]*schedulingv1.PriorityClass{
			"system-cluster-critical": {Value: 2_000_000_000},
			"system-node-critical":    {Value: 2_000_001_000},
		},
		runtimes: map[string]*nodev1.RuntimeClass{},
		limits:   map[string][]corev1.LimitRangeItem{},
	}
	for _, o := range r.objects {
		a.learn(o)
	}
	for _, o := range r.objects {
		if err := a.complete(o); err != nil {
			return err
		}
	}
	return nil
}

func (a *admission) learn(o *object) {
	switch v := o.value.(type) {
	case *schedulingv1.PriorityClass:
		a.priorities[v.Name] = v
		if other := a.priorities[""]; v.GlobalDefault && (other == nil || v.Value < other.Value) {
			a.priorities[""] = v
		}
	case *nodev1.RuntimeClass:
		a.runtimes[v.Name] = v
	case *corev1.LimitRange:
		a.limits[v.Namespace] = append(a.limits[v.Namespace], v.Spec.Limits...)
	case *storagev1.StorageClass:
		isDefault := v.Annotations[defaultClass] == "true" || v.Annotations[betaDefaultClass] == "true"
		// Of several defaults the newest counts, and then the first by name.
		if other := a.defaultClass; isDefault &&
			(other == nil || cmp.Or(other.CreationTimestamp.Compare(v.CreationTimestamp.Time), cmp.Compare(v.Name, other.Name)) < 0) {
			a.defaultClass = v
		}
	case *corev1.Pod:
		// Most dumps lack the PriorityClasses, but their pods show the values.
		if name := v.Spec.PriorityClassName; name != "" && v.Spec.Priority != nil && a.priorities[name] == nil {
			a.priorities[name] = &schedulingv1.PriorityClass{
				Value:            *v.Spec.Priority,
				PreemptionPolicy: v.Spec.PreemptionPolicy,
			}
		}
	}
}

func (a *admission) admitClaim(
	o *object,
	annotations map[string]string,
	spec *corev1.PersistentVolumeClaimSpec,
	takesDefault bool,
) error {
	if spec.Resources.Requests.Storage().IsZero() {
		return o.errorf("a claim needs a spec.resources.requests.storage above 0")
	}
	fill(&spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	if class, ok := annotations[corev1.BetaStorageClassAnnotation]; ok {
		spec.StorageClassName = &class
	}
	if takesDefault && a.defaultClass != nil {
		fill(&spec.StorageClassName, a.defaultClass.Name)
	}
	return nil
}

// admitPod takes a pod, or a controller's template, which is admitted anew with each of its pods.
func (a *admission) admitPod(o *object, labels map[string]string, spec *corev1.PodSpec) error {
	if len(spec.Containers) == 0 {
		return o.errorf("a pod needs at least one container; if this is a patch, import the output of kubectl kustomize")
	}
	admit.Default(spec)
	isNew := !o.stored || o.kind.name != "Pod"
	if isNew {
		a.applyLimitRanges(o, spec)
		mergeLabelKeys(labels, spec.Affinity)
		if o.kind.name != "DaemonSet" { // Its controller adds tolerations that never run out.
			admit.TolerateOutages(spec)
		}
		if err := a.applyRuntimeClass(o, spec); err != nil {
			return err
		}
	}
	if name := bounds.Oversized(spec); name != "" {
		return o.errorf("its requests for %s add up to more than %d, counting CPU in thousandths",
			name, int64(bounds.Quantity))
	}
	admit.DefaultPodResources(spec)
	for _, volume := range spec.Volumes {
		if volume.Ephemeral == nil {
			continue
		}
		claim := volume.Ephemeral.VolumeClaimTemplate
		if claim == nil {
			return o.errorf("an ephemeral volume needs a volumeClaimTemplate")
		}
		if err := a.admitClaim(o, claim.Annotations, &claim.Spec, true); err != nil {
			return err
		}
	}
	return a.applyPriority(o, spec, isNew)
}

func (a *admission) applyPriority(o *object, spec *corev1.PodSpec, isNew bool) error {
	name := spec.PriorityClassName
	switch class := a.priorities[name]; {
	case spec.Priority != nil && (o.stored || class == nil || name == ""):
	case class != nil && (isNew || name != ""):
		if valueOr(spec.Priority, class.Value) != class.Value {
			a.warnf(
				o.place,
				"its priority differs from that of its PriorityClass %q, which the API server would refuse; its own is kept",
				name,
			)
		}
		spec.PriorityClassName = cmp.Or(name, class.Name)
		fill(&spec.Priority, class.Value)
		fill(&spec.PreemptionPolicy, valueOr(class.PreemptionPolicy, corev1.PreemptLowerPriority))
	case name != "" && o.stored:
		a.warnf(
			o.place,
			"the PriorityClass %q is not in the import, so its priority is taken as 0; add the output of kubectl get priorityclasses -o yaml",
			name,
		)
	case name != "":
		return o.errorf("there is no PriorityClass %q, so the API server would refuse the pod; import that class too", name)
	}
	fill(&spec.Priority, 0)
	fill(&spec.PreemptionPolicy, corev1.PreemptLowerPriority)
	return nil
}

func (a *admission) applyRuntimeClass(o *object, spec *corev1.PodSpec) error {
	name := valueOr(spec.RuntimeClassName, "")
	class := a.runtimes[name]
	if class == nil {
		if name != "" {
			a.warnf(
				o.place,
				"the RuntimeClass %q is not in the import, so its overhead, node selector and tolerations are not added; add the output of kubectl get runtimeclasses -o yaml",
				name,
			)
		}
		return nil
	}
	if class.Overhead != nil && len(spec.Overhead) == 0 {
		spec.Overhead = class.Overhead.PodFixed.DeepCopy()
	}
	scheduling := valueOr(class.Scheduling, nodev1.Scheduling{})
	for _, key := range sortedKeys(scheduling.NodeSelector) {
		if own, ok := spec.NodeSelector[key]; ok && own != scheduling.NodeSelector[key] {
			return o.errorf(
				"its nodeSelector and that of its RuntimeClass %q disagree on %q, so the API server would refuse the pod",
				name,
				key,
			)
		}
		if spec.NodeSelector == nil {
			spec.NodeSelector = map[string]string{}
		}
		spec.NodeSelector[key] = scheduling.NodeSelector[key]
	}
	for _, t := range scheduling.Tolerations {
		if !slices.ContainsFunc(spec.Tolerations, func(own corev1.Toleration) bool { return own.MatchToleration(&t) }) {
			spec.Tolerations = append(spec.Tolerations, t)
		}
	}
	return nil
}

// mergeLabelKeys writes matchLabelKeys and mismatchLabelKeys into the selectors of
// pod affinity. The API server does so, and the scheduler reads only the selectors.
func mergeLabelKeys(labels map[string]string, affinity *corev1.Affinity) {
	for _, term := range admit.PodAffinityTerms(affinity) {
		add := func(keys []string, operator metav1.LabelSelectorOperator) {
			for _, key := range keys {
				if value, ok := labels[key]; ok && term.LabelSelector != nil {
					term.LabelSelector.MatchExpressions = append(term.LabelSelector.MatchExpressions,
						metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
				}
			}
		}
		add(term.MatchLabelKeys, metav1.LabelSelectorOpIn)
		add(term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
	}
}
