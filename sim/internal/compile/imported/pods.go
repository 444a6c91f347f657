package imported

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// design is a pod's class, and the imported local claims that it uses.
type design struct {
	class    *cluster.Class
	borrowed []name
}

// design compiles a pod, or a controller's template of one. Equal pods share a class.
func (im *Import) design(pod name, podLabels map[string]string, original *corev1.PodSpec, peers labels.Selector,
	toCreate map[string]*corev1.PersistentVolumeClaimSpec,
) design {
	if len(original.ResourceClaims) > 0 {
		im.warn(pod, "resourceClaims (DRA) are not modelled, and have no effect")
	}
	volumes, spec := im.resolve(pod, original, toCreate), im.essence(original)
	if original.NodeName != "" { // it has its node, so a claim that the import lacks stands in its way no more
		volumes.blocked = ""
	}
	key := fmt.Sprint(pod.namespace, podLabels, spec.String(), peers, volumes.borrowed, volumes.requests, volumes.attached, volumes.blocked)
	if im.classes[key] == nil {
		im.classes[key] = im.shop.ForSpec(cluster.Template{
			Workload: im.workload, Namespace: pod.namespace, Labels: podLabels, Spec: spec, Priority: *cmp.Or(spec.Priority, new(int32(0))),
			Peers: peers, GatedFor: -1, Attached: volumes.attached, Blocked: volumes.blocked,
		}, volumes.requests)
	}
	return design{im.classes[key], volumes.borrowed}
}

// essence drops what tells replicas apart without affecting where they go.
func (im *Import) essence(original *corev1.PodSpec) *corev1.PodSpec {
	spec := original.DeepCopy()
	spec.NodeName, spec.Hostname = "", ""
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			containers[i].VolumeMounts = nil
		}
	}
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool {
		return v.GCEPersistentDisk == nil && v.AWSElasticBlockStore == nil && v.ISCSI == nil && v.RBD == nil && v.Image == nil
	})
	// Without a configuration there is one scheduler, and it has Carina's plugin.
	if spec.SchedulerName == corev1.DefaultSchedulerName || spec.SchedulerName == "carina-scheduler" && im.scenario.Scheduler.Config == "" {
		spec.SchedulerName = ""
	}
	return spec
}

// make draws one pod of a design. It may be called only once the claims are restored.
func (im *Import) make(d design, podName state.Name, key engine.Key, ends bool) state.PodSpec {
	spec := state.PodSpec{Name: podName, Class: d.class, Duration: state.RunsForever, Draws: key.Index(0)}
	if duration := im.scenario.Import.Duration; duration != nil && ends {
		spec.Duration = duration.Quantile(key.Index(1).Uniform())
	}
	for _, claim := range d.borrowed {
		spec.Borrowed = append(spec.Borrowed, im.restored[claim])
	}
	return spec
}

// pod is an imported pod, with the imported controller that adopts it, if there is one.
type pod struct {
	*corev1.Pod
	design design
	owner  *owner
	node   cluster.NodeID
	// home is set for a DaemonSet's pod.
	home cluster.NodeID
}

func (im *Import) compilePod(p *corev1.Pod, o *owner) (pod, bool) {
	compiled, ownName := pod{Pod: p, owner: o, node: cluster.NoNode, home: cluster.NoNode}, nameOf(&p.ObjectMeta)
	if p.Spec.NodeName != "" {
		var known bool
		if compiled.node, known = im.nodeIDs[p.Spec.NodeName]; !known {
			im.warn(ownName, "the pod's node is not in the import, so the pod is left out")
			return compiled, false
		}
	}
	if ref := metav1.GetControllerOf(p); ref != nil && ref.Kind == "DaemonSet" || o != nil && o.kind == "DaemonSet" {
		if compiled.home = compiled.node; compiled.node == cluster.NoNode {
			compiled.home = im.targetNode(&p.Spec)
		}
	}
	if p.Status.NominatedNodeName != "" && p.Spec.NodeName == "" {
		im.warn(ownName, "the pod's nominated node is dropped, so it is scheduled afresh")
	}
	compiled.design = im.design(ownName, p.Labels, &p.Spec, peersOf(p, o), nil)
	return compiled, true
}

// peersOf selects the other pods of a pod's ReplicaSet, ReplicationController or StatefulSet.
func peersOf(p *corev1.Pod, o *owner) labels.Selector {
	ref, revision := metav1.GetControllerOf(p), labels.Set{}
	if hash, has := p.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; has && ref != nil && ref.Kind == "ReplicaSet" {
		revision[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	}
	requirements, _ := labels.SelectorFromValidatedSet(revision).Requirements()
	switch {
	case ref == nil:
	case o != nil && o.spreads() && o.kind != "Deployment":
		return o.selector
	case o != nil && o.spreads():
		return o.selector.Add(requirements...)
	case len(requirements) > 0: // the dump lacks the ReplicaSet, but this is what it would select
		return labels.NewSelector().Add(requirements...)
	}
	return nil
}

// targetNode returns the node that a DaemonSet's pending pod is held to.
func (im *Import) targetNode(spec *corev1.PodSpec) cluster.NodeID {
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			for _, field := range term.MatchFields {
				if id, known := im.nodeIDs[strings.Join(field.Values, ",")]; known && field.Operator == corev1.NodeSelectorOpIn {
					return id
				}
			}
		}
	}
	return cluster.NoNode
}

// restore puts a pod in the cluster as it was, or else in the scheduler's queue. It reports whether the pod is alive.
func (im *Import) restore(store *apiserver.Store, p pod) (ref state.PodRef, alive bool, err error) {
	key := im.draws.Name("pods").Name(nameOf(&p.ObjectMeta).String())
	spec := im.make(p.design, state.Name{Base: p.Name, Index: state.NoIndex}, key, p.owner == nil || p.owner.podsEnd)
	spec.Daemon, spec.Home = p.home != cluster.NoNode, p.home
	alive = !isFinished(p.Pod) && p.DeletionTimestamp == nil
	if p.owner != nil {
		if spec.Job = p.owner.job; alive && p.owner.isSet() {
			spec.Set = p.owner.id
		}
	}
	if started := p.Status.StartTime; started != nil {
		spec.Age = max(0, im.Newest.Sub(started.Time))
	}
	switch {
	case p.Status.Phase == corev1.PodSucceeded:
		ref = store.RestorePod(spec, p.node, record.PhaseSucceeded)
	case p.Status.Phase == corev1.PodFailed:
		ref = store.RestorePod(spec, p.node, record.PhaseFailed)
	case p.node != cluster.NoNode:
		ref = store.RestorePod(spec, p.node, record.PhaseRunning)
	default:
		ref = store.WantPod(spec, 0)
		err = store.CreatePod(ref)
	}
	if err == nil && !alive && !isFinished(p.Pod) {
		err = store.DeletePod(ref, "Deleted")
	}
	return ref, alive, err
}
