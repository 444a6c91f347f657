package imported

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/ksim/ksim/internal/input/admit"
	"github.com/ksim/ksim/internal/input/annotation"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/compile/unmodelled"
	"github.com/ksim/ksim/sim/internal/csidrivers"
	"github.com/ksim/ksim/sim/internal/state"
)

// podTemplate is what an imported pod, or a controller's template of one, says of it.
type podTemplate struct {
	name
	owner       *owner
	labels      map[string]string
	annotations map[string]string
	spec        *corev1.PodSpec
	// peers selects the pods that the scheduler spreads it from by default. It may be nil.
	peers labels.Selector
	// templated has the claims that a StatefulSet gives it.
	templated podClaims
	// isStored is set for a pod of the import, and not for a template.
	isStored bool
}

// compiledPod is a pod's class, the shared claims that it uses, and its spec.
type compiledPod struct {
	class    *cluster.Class
	borrowed []*claim
	spec     *compiledSpec
}

// compiledSpec is what follows from a pod's spec and its owner alone.
type compiledSpec struct {
	// original has no node.
	original *corev1.PodSpec
	// scheduling is the result of schedulingSpec, and checksum tells those apart.
	scheduling *corev1.PodSpec
	checksum   [sha256.Size]byte
	life       *state.Life
	unmodelled []string
}

// compilePodSpec is quick for a spec that is like its owner's latest, above all if the two share their parts.
func (im *Import) compilePodSpec(o *owner, spec *corev1.PodSpec) *compiledSpec {
	original := new(*spec)
	original.NodeName = ""
	if latest := im.latestSpec[o]; latest != nil && reflect.DeepEqual(latest.original, original) {
		return latest
	}
	c := &compiledSpec{original: original, scheduling: im.schedulingSpec(spec)}
	if o != nil && o.set != nil {
		c.scheduling.ActiveDeadlineSeconds = nil // The API server refuses it there.
	}
	encoded, _ := c.scheduling.Marshal() // No field of a spec can fail.
	c.checksum = sha256.Sum256(encoded)
	c.life = blueprint.LifeOf(c.scheduling, im.scenario.Import.ReadyTime, im.scenario.Import.StopTime)
	for _, field := range unmodelled.Fields(im.scenario, spec, true) {
		c.unmodelled = append(c.unmodelled, unmodelled.Problem([]string{field}))
	}
	im.latestSpec[o] = c
	return c
}

// compileTemplate gives equal pods one class.
func (im *Import) compileTemplate(t podTemplate) compiledPod {
	claims := im.claimsOf(t)
	attached := claims.attached()
	id := im.workloadOf(t.owner)
	compiled := im.compilePodSpec(t.owner, t.spec)
	spec := compiled.scheduling
	annotations := annotation.OfPod(t.annotations)
	key := fmt.Sprint(id, t.namespace, t.labels, annotations, string(compiled.checksum[:]), t.peers, attached, claims.blocked)
	if im.classes[key] == nil {
		im.classes[key] = im.templates.ForSpec(cluster.Template{
			Workload:    id,
			Namespace:   t.namespace,
			Labels:      t.labels,
			Annotations: annotations,
			Spec:        spec,
			Priority:    int32(orElse(spec.Priority, 0)),
			Peers:       t.peers,
			GatedFor:    -1,
			Attached:    attached,
			Blocked:     claims.blocked,
		})
	}
	return compiledPod{im.withClaims(im.classes[key], claims.all), claims.borrowed, compiled}
}

// withClaims returns a class that has claims. Pods that differ only in those still share their template.
func (im *Import) withClaims(class *cluster.Class, claims []cluster.Claim) *cluster.Class {
	if len(claims) == 0 {
		return class
	}
	key := fmt.Sprint("claims of ", class.ID)
	for _, c := range claims {
		key += fmt.Sprintf(" %s %s %d %v", c.Key, c.Name, c.Bytes, *c.ClaimTerms)
	}
	if im.classes[key] == nil {
		im.classes[key] = new(*class)
		im.classes[key].SetClaims(claims)
	}
	return im.classes[key]
}

// schedulingSpec drops what tells replicas apart without affecting where they go.
func (im *Import) schedulingSpec(original *corev1.PodSpec) *corev1.PodSpec {
	spec := original.DeepCopy()
	spec.NodeName, spec.Hostname = "", ""
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			containers[i].VolumeMounts = nil
			// TopoLVM's webhook adds these only to have its extender called, which the storage plugin stands for.
			delete(containers[i].Resources.Requests, "topolvm.io/capacity")
			delete(containers[i].Resources.Requests, "topolvm.cybozu.com/capacity")
		}
	}
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool {
		driver, _ := csidrivers.OfInlineVolume(&v.VolumeSource)
		return driver == "" && v.ISCSI == nil && v.RBD == nil && v.Image == nil && v.HostPath == nil && v.EmptyDir == nil
	})
	// Without a configuration there is one scheduler, and it has Carina's plugin.
	if spec.SchedulerName == corev1.DefaultSchedulerName ||
		spec.SchedulerName == "carina-scheduler" && im.scenario.Scheduler.Config == "" {
		spec.SchedulerName = ""
	}
	return spec
}

// drawPod draws one pod of a template. It may be called only once the claims are restored.
func (im *Import) drawPod(d compiledPod, podName state.Name, key engine.Key, ends bool) state.PodSpec {
	spec := state.PodSpec{Name: podName, Class: d.class, Life: d.spec.life, Duration: state.RunsForever, Draws: key.Index(0)}
	if duration := im.scenario.Import.Duration; duration != nil && ends {
		spec.Duration = duration.Quantile(key.Index(1).Uniform())
	}
	for _, claim := range d.borrowed {
		spec.Borrowed = append(spec.Borrowed, claim.ref)
	}
	return spec
}

// pod is an imported pod, with the imported controller that adopts it, if there is one.
type pod struct {
	*corev1.Pod
	compiled compiledPod
	owner    *owner
	node     cluster.NodeID
	// home is set for a DaemonSet's pod.
	home cluster.NodeID
}

func (im *Import) compilePod(p *corev1.Pod, o *owner) (pod, bool) {
	result := pod{Pod: p, owner: o, node: cluster.NoNode, home: cluster.NoNode}
	ownName := nameOf(&p.ObjectMeta)
	if p.Spec.NodeName != "" {
		var known bool
		result.node, known = im.nodeIDs[p.Spec.NodeName]
		if !known {
			im.warn(ownName, "the pod's node is not in the import, so the pod is left out")
			return result, false
		}
	}
	if ref := metav1.GetControllerOf(p); ref != nil && ref.Kind == "DaemonSet" || o != nil && o.kind == "DaemonSet" {
		result.home = im.homeOf(p)
	}
	if p.Status.NominatedNodeName != "" && p.Spec.NodeName == "" {
		im.warn(ownName, "the pod's nominated node is dropped, so it is scheduled afresh")
	}
	if p.Spec.NodeName != "" && !isFinished(p) && !isReady(p) {
		im.warn(ownName, "the pod is not Ready, and is taken to be starting; one that keeps crashing would never serve")
	}
	result.compiled = im.compileTemplate(
		podTemplate{
			name: ownName, owner: o, labels: p.Labels, annotations: p.Annotations,
			spec: withHeldResources(p), peers: peersOf(p, o), isStored: true,
		},
	)
	im.warnOfUnmodelled(ownName, result.compiled.spec)
	return result, true
}

// peersOf selects the other pods of a pod's ReplicaSet, ReplicationController or StatefulSet.
func peersOf(p *corev1.Pod, o *owner) labels.Selector {
	ref := metav1.GetControllerOf(p)
	revision := labels.Set{}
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

// withHeldResources returns a pod's spec with what it holds amid a resize, which goes by its status too.
// That is worked out over the whole pod, so it becomes the request of the whole pod.
func withHeldResources(p *corev1.Pod) *corev1.PodSpec {
	asked := resourcehelper.PodRequests(p, resourcehelper.PodResourcesOptions{ExcludeOverhead: true})
	held := resourcehelper.PodRequests(p, resourcehelper.PodResourcesOptions{
		ExcludeOverhead:    true,
		UseStatusResources: true,
		InPlacePodLevelResourcesVerticalScalingEnabled: true,
	})
	spec := &p.Spec
	for _, resource := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if held[resource].Equal(asked[resource]) {
			continue
		}
		spec = spec.DeepCopy()
		spec.Resources = cmp.Or(spec.Resources, &corev1.ResourceRequirements{})
		requests := corev1.ResourceList{resource: held[resource]}
		admit.AddMissing(&requests, spec.Resources.Requests)
		spec.Resources.Requests = requests
	}
	return spec
}

// homeOf returns the node that a DaemonSet's pod is on, or is meant for.
func (im *Import) homeOf(p *corev1.Pod) cluster.NodeID {
	if id, known := im.nodeIDs[p.Spec.NodeName]; known {
		return id
	}
	return im.targetNode(&p.Spec)
}

// targetNode returns the node that a DaemonSet's pending pod is held to.
func (im *Import) targetNode(spec *corev1.PodSpec) cluster.NodeID {
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil &&
		a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			for _, field := range term.MatchFields {
				if id, known := im.nodeIDs[strings.Join(field.Values, ",")]; known &&
					field.Operator == corev1.NodeSelectorOpIn {
					return id
				}
			}
		}
	}
	return cluster.NoNode
}
