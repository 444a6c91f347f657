package imported

import (
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

type ownerKey struct {
	kind string
	name
}

// findOwners gives each pod its controller: the one that it names, or else one that selects it.
func (im *Import) findOwners() {
	byKey := map[ownerKey]*owner{}
	byNamespace := map[string][]*owner{}
	for _, o := range im.owners {
		byKey[ownerKey{o.kind, o.name}] = o
		byNamespace[o.namespace] = append(byNamespace[o.namespace], o)
		for _, rs := range o.replicaSets {
			byKey[ownerKey{"ReplicaSet", nameOf(&rs.ObjectMeta)}] = o
		}
	}
	var missing []ownerKey
	orphans := map[ownerKey][]*corev1.Pod{}
	for i := range im.Pods {
		p := &im.Pods[i]
		ref := metav1.GetControllerOf(p)
		if ref == nil {
			if i := slices.IndexFunc(byNamespace[p.Namespace], func(o *owner) bool { return o.adopts(p) }); i >= 0 {
				im.give(p, byNamespace[p.Namespace][i])
			}
			continue
		}
		key := ownerKey{ref.Kind, name{p.Namespace, ref.Name}}
		// A ReplicaSet is named after its Deployment and its pods' hash.
		hash := p.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		if deployment, ok := strings.CutSuffix(ref.Name, "-"+hash); ok && ref.Kind == "ReplicaSet" && byKey[key] == nil {
			key = ownerKey{"Deployment", name{p.Namespace, deployment}}
		}
		if o := byKey[key]; o != nil {
			im.give(p, o)
			continue
		}
		if orphans[key] == nil {
			missing = append(missing, key)
		}
		orphans[key] = append(orphans[key], p)
	}
	for _, key := range missing {
		im.inferOwner(key, orphans[key])
	}
}

func (im *Import) give(p *corev1.Pod, o *owner) {
	im.ownerOf[p] = o
	o.pods = append(o.pods, p)
}

// adopts reports whether a controller would take a pod that has no owner.
func (o *owner) adopts(p *corev1.Pod) bool {
	if o.selector.Empty() || !o.selector.Matches(labels.Set(p.Labels)) || p.DeletionTimestamp != nil {
		return false
	}
	switch o.kind {
	case "Deployment": // It owns only ReplicaSets, and those select their own hash too.
		return slices.ContainsFunc(o.replicaSets, func(rs *appsv1.ReplicaSet) bool {
			return parse(rs.Spec.Selector).Matches(labels.Set(p.Labels))
		})
	case "StatefulSet":
		_, ok := ordinalOf(p, o.name.name)
		return ok
	}
	return true
}

// ordinalOf reads that of a StatefulSet's pod from its name.
func ordinalOf(p *corev1.Pod, set string) (ordinal int, ok bool) {
	digits, hasPrefix := strings.CutPrefix(p.Name, set+"-")
	ordinal, err := strconv.Atoi(digits)
	return ordinal, hasPrefix && err == nil && ordinal >= 0 && ordinal < bounds.PodsAtOnce
}

// inferOwner makes up a controller that the dump lacks, from the pods that name it. Without one, a lost pod would
// never be replaced, nor be missed.
func (im *Import) inferOwner(key ownerKey, pods []*corev1.Pod) {
	alive := slices.DeleteFunc(slices.Clone(pods), func(p *corev1.Pod) bool { return isFinished(p) || p.DeletionTimestamp != nil })
	if len(alive) == 0 || key.kind == "Node" {
		return
	}
	newest := slices.MaxFunc(alive, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	claims := im.claimTemplatesOf(newest, key.kind)
	template := templateOf(newest, key.kind, claims)
	meta := metav1.ObjectMeta{Namespace: key.namespace, Name: key.name.name}
	selector := labels.SelectorFromValidatedSet(template.Labels)
	replicas := new(int32(len(alive)))
	var o *owner
	switch key.kind {
	case "Deployment", "ReplicaSet", "ReplicationController":
		o = im.addOwner(key.kind, &meta, selector, template)
		o.runAsSet(scenario.KindDeployment, replicas)
		o.set.MaxSurge = workload.PortionOf(new(intstr.FromString("25%")))
		o.set.MaxUnavailable = o.set.MaxSurge
	case "StatefulSet":
		for _, p := range pods {
			ordinal, _ := ordinalOf(p, meta.Name)
			*replicas = max(*replicas, int32(min(ordinal, bounds.PodsAtOnce))+1)
		}
		o = im.addOwner(key.kind, &meta, selector, template)
		o.runAsSet(scenario.KindStatefulSet, replicas)
		o.set.Ordered = true
		o.claims = claims
	case "DaemonSet":
		o = im.addOwner(key.kind, &meta, selector, template)
		o.runAsSet(scenario.KindDaemonSet, new(int32(0)))
	case "Job":
		o = im.addOwner(key.kind, &meta, selector, template)
		o.runsAs = scenario.KindJob
		o.jobMeta = &meta
		o.jobSpec = &batchv1.JobSpec{Parallelism: replicas, Completions: replicas}
		o.jobStatus = &batchv1.JobStatus{}
	default:
		im.warn(key.name, "controllers of kind "+key.kind+" are not modelled, so their pods are not replaced if they are lost")
		return
	}
	o.isInferred = true
	o.currentHash = o.hashOf(newest.Labels)
	for _, p := range pods {
		im.give(p, o)
	}
	im.warn(key.name, "the import lacks this "+key.kind+", so it is inferred from its pods, with their number and the default strategy")
}

// claimTemplatesOf finds the claims that a StatefulSet has made for a pod, by their names.
func (im *Import) claimTemplatesOf(p *corev1.Pod, kind string) []corev1.PersistentVolumeClaim {
	var templates []corev1.PersistentVolumeClaim
	for _, v := range p.Spec.Volumes {
		if kind != "StatefulSet" || v.PersistentVolumeClaim == nil || v.PersistentVolumeClaim.ClaimName != v.Name+"-"+p.Name {
			continue
		}
		template := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: v.Name}}
		if claim := im.storedClaim(name{p.Namespace, v.PersistentVolumeClaim.ClaimName}); claim != nil {
			template.Spec = claim.Spec
			template.Spec.VolumeName = ""
		}
		templates = append(templates, template)
	}
	return templates
}

// coverOnlyKnownNodes keeps an inferred DaemonSet off the imported nodes where it has no pod,
// since its pods do not show the node affinity that it had.
func (im *Import) coverOnlyKnownNodes(o *owner, revision *workload.Revision) {
	hasPod := map[cluster.NodeID]bool{}
	for _, p := range o.pods {
		hasPod[im.homeOf(p)] = true
	}
	if im.isImported == nil {
		im.isImported = map[cluster.NodeID]bool{}
		for i := range im.Nodes {
			im.isImported[im.nodeIDs[im.Nodes[i].Name]] = true
		}
	}
	isImported := im.isImported
	covers := revision.Covers
	revision.Covers = func(id cluster.NodeID) bool {
		return covers(id) && (hasPod[id] || !isImported[id])
	}
}
