package imported

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/internal/input/admit"
	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/internal/input/kueue"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

func (im *Import) indexRecords() {
	for i := range im.Kueue.Workloads {
		w := &im.Kueue.Workloads[i]
		ref := metav1.GetControllerOf(w)
		if ref != nil && ref.Kind == "Job" && len(w.Spec.PodSets) == 1 && !w.IsFinished() {
			im.records[name{w.Namespace, ref.Name}] = w
		}
	}
}

// recordOf returns a Job's Workload, or nil.
func (im *Import) recordOf(o *owner) *kueue.Workload {
	if o.jobStatus == nil {
		return nil
	}
	return im.records[o.name]
}

// warnOfLostRecords names the Workloads whose Jobs the import knows nothing of.
func (im *Import) warnOfLostRecords() {
	found := map[*kueue.Workload]bool{}
	for _, o := range im.owners {
		found[im.recordOf(o)] = true
	}
	for i := range im.Kueue.Workloads {
		w := &im.Kueue.Workloads[i]
		if ref := metav1.GetControllerOf(w); ref != nil && im.records[name{w.Namespace, ref.Name}] == w && !found[w] {
			im.warn(nameOf(&w.ObjectMeta), "the import lacks this Workload's Job, so it is left out; "+
				"add the output of kubectl get jobs -A -o yaml")
		}
	}
}

// isStoredJob reports whether the owner is a Job that Kueue's webhook has seen already.
func (o *owner) isStoredJob() bool {
	return o.jobStatus != nil && (o.isInferred || isStored(o.jobMeta))
}

// queueName returns the LocalQueue that a Job names. For one that is inferred, its Workload or its pods may tell.
func (im *Import) queueName(o *owner) string {
	if !o.isInferred {
		return o.jobMeta.Labels[kueue.QueueLabel]
	}
	if w := im.recordOf(o); w != nil {
		return w.Spec.QueueName
	}
	return o.template.Labels[kueue.LocalQueueLabel]
}

// enqueue fills in where the owner's Jobs wait, and returns the admission that a Job has already, if any.
func (im *Import) enqueue(o *owner, t *state.JobTemplate) *state.Grant {
	given := im.queueName(o)
	if im.admission == nil && !im.HasQueues() {
		if given != "" && im.scenario.Admission == nil {
			im.warn(o.name, "names a queue of Kueue, but the import has none, so no Job is admitted or held; "+
				"add the output of kubectl get resourceflavors,clusterqueues,localqueues -A -o yaml")
		}
		return nil
	}
	outcome := record.Unfinished
	if o.jobStatus != nil {
		outcome, _ = finish(o.jobStatus)
	}
	isAlive := func(p *corev1.Pod) bool { return !isFinished(p) }
	isRunning := !t.Suspend && outcome == record.Unfinished &&
		(slices.ContainsFunc(o.pods, isAlive) || o.isStoredJob() && given != "")
	var route Route
	if im.admission != nil {
		route = im.routeOfOwner(o, given)
	}
	w := im.recordOf(o)
	if given != "" || route.Queue != "" { // Suspension is how Kueue holds a Job. A user deactivates its Workload.
		t.Suspend = w != nil && !ptr.Deref(w.Spec.Active, true)
	}
	switch {
	case im.admission == nil, route.Queue == "" && im.admission.ByName != nil:
		return nil
	case route.Blocked != "" && outcome != record.Unfinished:
		return nil
	case route.Blocked != "" && isRunning:
		im.warn(o.name, "runs on without using any quota, since "+route.Blocked)
		return nil
	case route.Blocked != "":
		im.warn(o.name, "is never admitted, since "+route.Blocked)
		im.admission.AddInactive(route.Queue, route.Blocked)
	}
	t.NeedsAdmission = true
	t.Queue = cmp.Or(route.Queue, given)
	t.QueuePriority = im.queuePriority(o)
	t.MinPods, _ = strconv.Atoi(o.jobMeta.Annotations[kueue.MinParallelismAnnotation])
	if !isRunning || t.Suspend {
		return nil
	}
	return im.firstGrant(o, t)
}

func (im *Import) routeOfOwner(o *owner, given string) Route {
	if im.admission.ByName == nil {
		return Route{}
	}
	if ref := metav1.GetControllerOf(o.jobMeta); ref != nil && ref.Kind != "CronJob" {
		im.warn(o.name, "belongs to another kind of job, which is not modelled, so it waits in no queue and uses no quota")
		return Route{}
	}
	routeOf := im.RouteOf
	if o.isStoredJob() { // A default LocalQueue takes only new Jobs.
		routeOf = im.routeAsGiven
	}
	at := name{o.namespace, given}
	queue := im.admission.ByName[given]
	if given != "" && im.localQueues[at] == nil && (queue == nil || queue.IsImported) {
		return Route{Queue: at.String(), Blocked: fmt.Sprintf("the LocalQueue %s does not exist", at)}
	}
	if route, isKueues := routeOf(o.namespace, given); isKueues {
		return route
	}
	return Route{Queue: given}
}

// queuePriority returns nil if the pods' priority counts.
func (im *Import) queuePriority(o *owner) *int32 {
	if w := im.recordOf(o); w != nil && w.Spec.Priority != nil {
		return w.Spec.Priority
	}
	wanted := o.jobMeta.Labels[kueue.PriorityClassLabel]
	for _, class := range im.Kueue.PriorityClasses {
		if class.Name == wanted {
			return class.Value
		}
	}
	if wanted != "" {
		im.warn(o.name, fmt.Sprintf("the import lacks the WorkloadPriorityClass %q, without which Kueue would not queue it, "+
			"so its pods' priority counts; add the output of kubectl get workloadpriorityclasses -o yaml", wanted))
	}
	return nil
}

// firstGrant also takes back what admission did to the Job, as an eviction would, if its Workload tells.
func (im *Import) firstGrant(o *owner, t *state.JobTemplate) *state.Grant {
	grant := &state.Grant{Pods: t.PodsAtOnce(0), Flavors: map[cluster.Resource]string{}}
	w := im.recordOf(o)
	recorded := map[cluster.Resource]string{}
	if w != nil && w.Status.Admission != nil && len(w.Status.Admission.PodSetAssignments) == 1 {
		for resource, flavor := range w.Status.Admission.PodSetAssignments[0].Flavors {
			if r, isKnown := workload.QuotaResource(im.templates.Resources, string(resource)); isKnown && resource != "gpu" {
				recorded[r] = flavor
			}
		}
	}
	for _, group := range im.admission.QueueOf(t.Queue).Groups {
		flavor := im.flavorOf(o, group, recorded)
		for _, r := range group.Resources {
			grant.Flavors[r] = flavor
		}
	}
	if w == nil {
		return grant
	}
	before := &w.Spec.PodSets[0]
	if before.MinCount != nil {
		t.Parallelism = max(t.Parallelism, min(int(before.Count), bounds.PodsAtOnce))
	}
	grant.Class = im.compileJobPod(o, &o.template.Spec).class
	spec := o.template.Spec
	spec.NodeSelector = before.Template.Spec.NodeSelector
	spec.Tolerations = slices.Clone(before.Template.Spec.Tolerations)
	admit.TolerateOutages(&spec)
	t.MakePod = im.jobPods(im.compileJobPod(o, &spec))
	return grant
}

// flavorOf names the flavor in which a running Job holds a group's resources. If its Workload does not tell,
// that is the one with the most labels among those whose labels its pods select.
func (im *Import) flavorOf(o *owner, group workload.ResourceGroup, recorded map[cluster.Resource]string) string {
	best, fits := group.Flavors[0].Flavor, 0
	for _, each := range group.Flavors {
		flavor := each.Flavor
		if slices.ContainsFunc(group.Resources, func(r cluster.Resource) bool { return recorded[r] == flavor.Name }) {
			return flavor.Name
		}
		if !labels.SelectorFromValidatedSet(flavor.NodeLabels).Matches(labels.Set(o.template.Spec.NodeSelector)) {
			continue
		}
		if fits == 0 || len(flavor.NodeLabels) > len(best.NodeLabels) {
			best = flavor
		}
		fits++
	}
	if len(group.Flavors) > 1 && im.recordOf(o) == nil {
		im.warn(o.name, "the import lacks the Job's Workload, so its flavor is taken from its nodeSelector, "+
			"which an eviction leaves in place; add the output of kubectl get workloads -A -o yaml")
	}
	return best.Name
}

// inOrderOfAge returns the controllers that run. Where Jobs are queued, they come last, and the oldest first.
func (im *Import) inOrderOfAge() []*owner {
	if im.admission == nil {
		return im.running
	}
	var others, stored, applied []*owner
	for _, o := range im.running {
		switch {
		case o.jobStatus == nil:
			others = append(others, o)
		case o.jobMeta.CreationTimestamp.IsZero() && !o.isInferred:
			applied = append(applied, o)
		default:
			stored = append(stored, o)
		}
	}
	slices.SortStableFunc(stored, func(a, b *owner) int {
		return cmp.Or(a.jobMeta.CreationTimestamp.Compare(b.jobMeta.CreationTimestamp.Time), cmp.Compare(a.jobMeta.UID, b.jobMeta.UID))
	})
	return slices.Concat(others, stored, applied)
}
