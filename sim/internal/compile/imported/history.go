package imported

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/ksim/ksim/internal/input/admit"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// revision is one template that a set has had. A dump is a moment in a life, so its pods may be of several.
type revision struct {
	// hash is as in its pods' labels.
	hash     string
	template *corev1.PodTemplateSpec
	created  time.Time
	// pods counts those of it that are alive.
	pods int
	// replicaSet is set for a revision of a Deployment that the dump shows.
	replicaSet *workload.ReplicaSet
}

// hasRevisions is false for a ReplicaSet or ReplicationController, which leaves its pods alone when its template changes.
func (o *owner) hasRevisions() bool {
	return o.kind != "ReplicaSet" && o.kind != "ReplicationController"
}

func (o *owner) hashOf(podLabels map[string]string) string {
	switch {
	case !o.hasRevisions():
		return ""
	case o.kind == "Deployment":
		return podLabels[appsv1.DefaultDeploymentUniqueLabelKey]
	}
	return podLabels[appsv1.ControllerRevisionHashLabelKey]
}

// history returns a set's revisions, oldest first. The last is that of its template.
// If no pod or ReplicaSet has that template, it is new, and a rollout begins as after kubectl apply.
func (im *Import) history(o *owner) []*revision {
	seen := im.seenRevisions(o)
	current := &revision{hash: blueprint.Hash(o.String(), 0)}
	for i, r := range slices.Backward(seen) {
		if o.isCurrent(r) {
			current = r
			seen = slices.Delete(seen, i, i+1)
			break
		}
	}
	if current.template != nil && o.hasRevisions() && !couldBeMadeFrom(current.template, o.template) {
		im.warn(o.name, "its pods differ from its template, though its status says that they are up to date; "+
			"that is taken for a webhook's work, so remove the status if the template was edited and should roll out")
	}
	current.template = o.template
	history := append(slices.DeleteFunc(seen, func(r *revision) bool {
		return r.pods == 0 && (r.replicaSet == nil || r.replicaSet.Replicas == 0)
	}), current)
	if len(history) > 1 {
		im.warn(o.name, "some of its pods are of another template than its own, so they are rolled as its strategy says")
	}
	if o.runsAs == scenario.KindDeployment {
		sizeReplicaSets(history, o.set.Replicas)
	}
	return history
}

func (o *owner) isCurrent(r *revision) bool {
	switch {
	case !o.hasRevisions():
		return true
	case o.currentHash != "":
		return r.hash == o.currentHash
	case o.isSettled && r.replicaSet == nil:
		// A webhook may have changed its pods, so its own word counts for more than their looks.
		return r.pods > 0
	}
	return couldBeMadeFrom(r.template, o.template)
}

// seenRevisions lists those that a set's ReplicaSets and pods show, oldest first.
func (im *Import) seenRevisions(o *owner) []*revision {
	var seen []*revision
	byHash := map[string]*revision{}
	add := func(r *revision) {
		byHash[r.hash] = r
		seen = append(seen, r)
	}
	for _, rs := range o.replicaSets {
		add(&revision{
			hash:       o.hashOf(rs.Spec.Template.Labels),
			template:   &rs.Spec.Template,
			created:    rs.CreationTimestamp.Time,
			replicaSet: &workload.ReplicaSet{Replicas: orElse(rs.Spec.Replicas, 1)},
		})
	}
	for _, p := range o.pods {
		hash := o.hashOf(p.Labels)
		if byHash[hash] == nil {
			add(&revision{hash: hash, template: templateOf(p, o.kind, o.claims), created: p.CreationTimestamp.Time})
		}
		if !isFinished(p) && p.DeletionTimestamp == nil {
			byHash[hash].pods++
		}
	}
	slices.SortStableFunc(seen, func(a, b *revision) int { return a.created.Compare(b.created) })
	return seen
}

// sizeReplicaSets gives a ReplicaSet that the dump lacks the size that its pods show.
func sizeReplicaSets(history []*revision, replicas int) {
	var active []*workload.ReplicaSet
	for _, r := range history {
		if r.replicaSet == nil && r.pods > 0 {
			r.replicaSet = &workload.ReplicaSet{Replicas: r.pods}
		}
		if r.replicaSet != nil && r.replicaSet.Replicas > 0 {
			r.replicaSet.SizedFor = replicas
			active = append(active, r.replicaSet)
		}
	}
	if len(active) == 1 { // With no rollout under way, its size is what the Deployment last asked for.
		active[0].SizedFor = active[0].Replicas
	}
}

// couldBeMadeFrom reports whether a pod may have come from a template. Admission adds to a pod, so it may have more.
func couldBeMadeFrom(pod, template *corev1.PodTemplateSpec) bool {
	has := admit.Containers(&pod.Spec)
	for _, want := range admit.Containers(&template.Spec) {
		isIt := func(c *corev1.Container) bool {
			return c.Name == want.Name && c.Image == want.Image && includes(c.Resources.Requests, want.Resources.Requests) &&
				includes(c.Resources.Limits, want.Resources.Limits) &&
				hasProbe(c.ReadinessProbe, want.ReadinessProbe) && hasProbe(c.StartupProbe, want.StartupProbe)
		}
		if !slices.ContainsFunc(has, isIt) {
			return false
		}
	}
	return includes(pod.Labels, template.Labels) &&
		includes(pod.Spec.NodeSelector, template.Spec.NodeSelector) &&
		cmp.Or(template.Spec.PriorityClassName, pod.Spec.PriorityClassName) == pod.Spec.PriorityClassName &&
		hasTolerations(&pod.Spec, &template.Spec) &&
		hasSpread(&pod.Spec, &template.Spec) &&
		hasNodeAffinity(pod.Spec.Affinity, template.Spec.Affinity) &&
		countTerms(pod.Spec.Affinity) >= countTerms(template.Spec.Affinity)
}

func hasProbe(has, want *corev1.Probe) bool {
	return want == nil || has != nil && has.InitialDelaySeconds == want.InitialDelaySeconds
}

// hasTolerations passes over those of node conditions, which admission and the DaemonSet controller set.
func hasTolerations(pod, template *corev1.PodSpec) bool {
	return !slices.ContainsFunc(template.Tolerations, func(want corev1.Toleration) bool {
		isIt := func(has corev1.Toleration) bool { return has.MatchToleration(&want) }
		return !strings.HasPrefix(want.Key, "node.kubernetes.io/") && !slices.ContainsFunc(pod.Tolerations, isIt)
	})
}

func hasSpread(pod, template *corev1.PodSpec) bool {
	return !slices.ContainsFunc(template.TopologySpreadConstraints, func(want corev1.TopologySpreadConstraint) bool {
		return !slices.ContainsFunc(pod.TopologySpreadConstraints, func(has corev1.TopologySpreadConstraint) bool {
			return has.TopologyKey == want.TopologyKey && has.MaxSkew == want.MaxSkew &&
				has.WhenUnsatisfiable == want.WhenUnsatisfiable
		})
	})
}

// hasNodeAffinity passes over the required terms of a DaemonSet's pod, which templateOf has taken out.
func hasNodeAffinity(pod, template *corev1.Affinity) bool {
	if template == nil || template.NodeAffinity == nil {
		return true
	}
	if pod == nil || pod.NodeAffinity == nil {
		return false
	}
	has, want := *pod.NodeAffinity, *template.NodeAffinity
	if has.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		want.RequiredDuringSchedulingIgnoredDuringExecution = nil
	}
	return equality.Semantic.DeepEqual(has, want)
}

func includes[K comparable, V any](all, some map[K]V) bool {
	for key, value := range some {
		if found, ok := all[key]; !ok || !equality.Semantic.DeepEqual(found, value) {
			return false
		}
	}
	return true
}

// countTerms counts those of pod affinity. Their selectors cannot be compared, since the API server adds to them.
func countTerms(a *corev1.Affinity) (terms int) {
	if a != nil && a.PodAffinity != nil {
		terms += len(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
		terms += len(a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a != nil && a.PodAntiAffinity != nil {
		terms += len(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
		terms += len(a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return terms
}

// templateOf takes from a pod what its controller and the scheduler have added, as far as that can be told.
func templateOf(p *corev1.Pod, kind string, claims []corev1.PersistentVolumeClaim) *corev1.PodTemplateSpec {
	t := &corev1.PodTemplateSpec{Spec: *p.Spec.DeepCopy()}
	t.Labels = maps.Clone(p.Labels)
	for _, added := range []string{
		appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey, "pod-template-generation",
		appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel,
	} {
		delete(t.Labels, added)
	}
	t.Spec.NodeName = ""
	t.Spec.Volumes = slices.DeleteFunc(t.Spec.Volumes, func(v corev1.Volume) bool {
		return slices.ContainsFunc(claims, func(c corev1.PersistentVolumeClaim) bool { return c.Name == v.Name })
	})
	if a := t.Spec.Affinity; kind == "DaemonSet" && a != nil && a.NodeAffinity != nil {
		a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil // It names the pod's own node.
	}
	return t
}
