package manifest

import (
	"math"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/internal/input/document"
	"github.com/ksim/ksim/internal/input/kueue"
)

// admitKueue names what a run does not model of one of Kueue's objects, and makes the checks that need several.
func (a *admission) admitKueue(o *object) error {
	warnIf := func(isGiven bool, problem string) {
		if isGiven {
			a.warnf(o.place, "%s", problem)
		}
	}
	const stopped = "its stopPolicy holds for the whole run, so it admits no Job; those that run are not drained"
	switch v := o.value.(type) {
	case *kueue.ResourceFlavor:
		warnIf(v.Spec.TopologyName != "", "topologyName is not modelled, so Jobs are admitted by quota alone")
	case *kueue.ClusterQueue:
		spec := &v.Spec
		warnIf(spec.NamespaceSelector == nil, "has no namespaceSelector, and so takes Jobs from no namespace; {} selects all")
		warnIf(spec.StopPolicy.IsStopped(), stopped)
		warnIf(spec.AdmissionChecksStrategy != nil || len(spec.AdmissionChecks) > 0,
			"admission checks are not modelled, so each passes at once")
		warnIf(spec.ConcurrentAdmissionPolicy != nil, "concurrentAdmissionPolicy is not modelled, and has no effect")
		warnIf(spec.AdmissionScope.AdmissionMode == "UsageBasedAdmissionFairSharing",
			"admissionScope is not modelled, so past usage does not order its Jobs")
		return a.admitQuotas(o, spec.ResourceGroups)
	case *kueue.LocalQueue:
		warnIf(v.Spec.StopPolicy.IsStopped(), stopped)
		if v.Spec.ClusterQueue == "" {
			return o.errorf("spec.clusterQueue is required")
		}
	case *kueue.Cohort:
		if cycle := a.cycleFrom(v); cycle != nil {
			return o.errorf("is its own ancestor (%s), so Kueue would admit nothing below it; "+
				"remove one parentName", strings.Join(cycle, " > "))
		}
		return a.admitQuotas(o, v.Spec.ResourceGroups)
	case *kueue.Workload:
		owner := valueOr(metav1.GetControllerOf(v), metav1.OwnerReference{})
		warnIf(owner.Kind != "Job" && !v.IsFinished(),
			"is not that of a Job; Kueue's other kinds of job are not modelled, so it waits in no queue and uses no quota")
	case *kueue.Configuration:
		warnIf(v.AdmissionFairSharing != nil, "admissionFairSharing is not modelled, so past usage orders no Jobs")
		warnIf(v.Resources != nil, "resources is not modelled, so every request counts against quota as it stands")
		warnIf(v.MultiKueue != nil, "multiKueue is not modelled, so every Job runs in this cluster")
		warnIf(v.ClientConnection != nil || v.Controller != nil,
			"clientConnection and controller are not read, so Kueue has the workers that it ships with, "+
				"and the rate limit of admission.qps and admission.burst")
		frameworks := v.Integrations.Frameworks
		warnIf(len(frameworks) > 0 && !slices.Contains(frameworks, "batch/job"),
			"integrations.frameworks lacks batch/job, but Jobs are queued all the same")
		for _, gate := range sortedKeys(v.FeatureGates) {
			warnIf(gate != kueue.DisableWaitForPodsReady && word.MatchString(gate),
				"the feature gate "+gate+" is not read, and has its default")
		}
		if err := v.Complete(); err != nil {
			return o.errorf("%v", err)
		}
	}
	return nil
}

// cycleFrom names the cohorts from one back to itself, or returns nil if its parents do not lead there.
func (a *admission) cycleFrom(start *kueue.Cohort) []string {
	path := []string{start.Name}
	seen := map[string]bool{}
	for at := start; !seen[at.Name]; {
		seen[at.Name] = true
		parent := a.index[identity{kind: "Cohort", name: at.Spec.ParentName}]
		if parent == nil {
			return nil
		}
		at = parent.value.(*kueue.Cohort)
		path = append(path, at.Name)
		if at == start {
			return path
		}
	}
	return nil
}

// admitQuotas keeps any sum of the nominal quotas of a resource within an int64.
func (a *admission) admitQuotas(o *object, groups []kueue.ResourceGroup) error {
	for _, group := range groups {
		for _, flavor := range group.Flavors {
			for _, quota := range flavor.Resources {
				name := string(quota.Name)
				size := bounds.Units(quota.Name, *quota.NominalQuota)
				if slip := unitSlip(name, quota.NominalQuota.String(), size, false); slip != "" && quota.Name != corev1.ResourceCPU {
					a.warnf(o.place, "the nominalQuota of %s: %s", name, slip)
				}
				a.totals["quota of "+name] += float64(bounds.Quota(quota.Name, *quota.NominalQuota))
				if a.totals["quota of "+name] > math.MaxInt64/2 {
					return o.errorf("the nominal quotas of %s must add up to less than 2^62", name)
				}
			}
		}
	}
	return nil
}

// admitQueued checks what a Job, or a CronJob's template of one, says to Kueue.
func (a *admission) admitQueued(o *object, meta *metav1.ObjectMeta, spec *batchv1.JobSpec) error {
	template := &spec.Template.ObjectMeta
	for _, key := range kueue.Unmodelled {
		if meta.Labels[key]+meta.Annotations[key]+template.Annotations[key] != "" {
			a.warnf(o.place, "%s is not modelled, and has no effect", key)
		}
	}
	queue := meta.Labels[kueue.QueueLabel]
	if queue == "" && o.value.GetLabels()[kueue.QueueLabel]+template.Labels[kueue.QueueLabel] != "" {
		a.warnf(o.place, "the label %s counts only on a Job, or on a CronJob's jobTemplate", kueue.QueueLabel)
	}
	if err := checkObjectName("the label "+kueue.QueueLabel, queue); err != nil {
		return o.errorf("%v", err)
	}
	text, isGiven := meta.Annotations[kueue.MinParallelismAnnotation]
	if !isGiven {
		return nil
	}
	least, err := strconv.Atoi(text)
	pods := podsAtOnce(o.value)
	if err != nil || least < 1 || least >= pods && !o.stored { // Admission may have lowered a stored Job's parallelism.
		return o.errorf("the annotation %s must be a whole number from 1, and below the %d pods that run at once",
			kueue.MinParallelismAnnotation, pods)
	}
	return nil
}

// warnOfOtherQueued names the objects that Kueue would hold and a run does not.
func (a *admission) warnOfOtherQueued(o *object) {
	isOwned := metav1.GetControllerOf(o.value) != nil
	if slices.Contains([]string{"Pod", "Deployment", "StatefulSet"}, o.kind.name) && !isOwned &&
		o.value.GetLabels()[kueue.QueueLabel] != "" {
		a.warnf(o.place, "names a queue of Kueue, but only Jobs are queued, so it starts at once and uses no quota")
	}
}

// warnOfKueueConfigMap is for an object that is skipped.
func (r *reader) warnOfKueueConfigMap(at place, n *document.Node) {
	const key = "controller_manager_config.yaml"
	if strings.Contains(document.Text(n, "data", key), kueue.ConfigGroup) {
		r.warnf(at, "this ConfigMap holds Kueue's Configuration, which is read only from a file of its own; "+
			"save the value of %s as one, and import that too", key)
	}
}
