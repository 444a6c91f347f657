package generate

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	defaults "k8s.io/kubernetes/pkg/apis/core/v1"
)

const ownerLabel = "owner"

func (g *generator) addPod(name string, pod *corev1.Pod) {
	named := meta(pod.Namespace, name)
	pod.Name, pod.UID, pod.CreationTimestamp = name, named.UID, named.CreationTimestamp
	defaults.SetObjectDefaults_Pod(pod)
	g.Pods = append(g.Pods, *pod)
}

// addPlaced puts a pod on any node, fit or not, as binding by hand or a later change to the node can.
func (g *generator) addPlaced(name string, started time.Time) {
	pod, node := g.pod(8), oneOf(g, g.Nodes...)
	pod.Spec.NodeName = node.Name
	// Without this, the pod would be on its way off a node with a NoExecute taint.
	pod.Spec.Tolerations = append(pod.Spec.Tolerations,
		corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	)
	pod.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, StartTime: new(metav1.NewTime(started)),
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
	}
	if !g.shape.Preempting && !g.shape.Sequence && pod.OwnerReferences == nil && g.chance(6) {
		pod.DeletionTimestamp = new(metav1.NewTime(g.Newest.Add(30 * time.Second)))
		pod.DeletionGracePeriodSeconds = new(int64(30))
	}
	g.addVolumes(pod, false)
	g.addPod(name, pod)
}

func (g *generator) pendingPod() *corev1.Pod {
	pod := g.pod(22)
	pod.Status.Phase = corev1.PodPending
	if g.shape.Preempting {
		pod.Spec.Priority = new(oneOf[int32](g, 10, 100, 1000, 1000))
		pod.Spec.Containers[0].Resources = corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: g.quantity("1", "3", "3", "6", "12")},
		}
	}
	if !g.shape.Preempting || g.chance(5) {
		pod.Spec.PreemptionPolicy = new(corev1.PreemptNever)
	}
	g.addVolumes(pod, true)
	if g.shape.Unbound {
		g.addUnboundClaims(pod)
	}
	return pod
}

// pod returns a pod that has each kind of constraint with about the chance given.
func (g *generator) pod(picky int) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: oneOf(g, namespaces...), Labels: map[string]string{}}}
	if g.chance(92) {
		pod.Labels["app"] = oneOf(g, apps...)
	}
	if g.chance(70) {
		pod.Labels["version"] = oneOf(g, versions...)
	}
	// An owner would replace a victim, and that pod could preempt in its turn.
	if !g.shape.Preempting && g.chance(30) {
		owner := meta(pod.Namespace, oneOf(g, "set-a", "set-b"))
		pod.Labels[ownerLabel] = owner.Name
		pod.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: owner.Name, UID: owner.UID, Controller: new(true)},
		}
	}
	spec := &pod.Spec
	spec.Priority = new(oneOf[int32](g, -10, 0, 0, 0, 10, 100))
	spec.PreemptionPolicy = new(corev1.PreemptLowerPriority)
	for i := range oneOf(g, 1, 1, 2) {
		spec.Containers = append(spec.Containers, g.container(fmt.Sprint("app-", i)))
	}
	for i := range oneOf(g, 0, 0, 0, 0, 1, 3) {
		container := g.container(fmt.Sprint("init-", i))
		if g.chance(40) {
			container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		spec.InitContainers = append(spec.InitContainers, container)
	}
	if g.chance(8) {
		spec.Overhead = corev1.ResourceList{
			corev1.ResourceCPU:    g.quantity("250m"),
			corev1.ResourceMemory: g.quantity("120Mi"),
		}
	}
	if len(spec.Containers)+len(spec.InitContainers) == 1 && g.chance(8) {
		spec.Resources = &corev1.ResourceRequirements{
			Requests: corev1.ResourceList{
				corev1.ResourceCPU:    g.quantity("2", "3"),
				corev1.ResourceMemory: g.quantity("4Gi", "6Gi"),
			},
		}
	}
	spec.Tolerations = some(g, 45, g.toleration)
	if g.chance(picky / 2) {
		spec.NodeSelector = map[string]string{"tier": oneOf(g, tiers...)}
	}
	spec.Affinity = g.affinity(pod, picky)
	spec.TopologySpreadConstraints = g.spread(pod, picky*3/2)
	return pod
}

func (g *generator) container(name string) corev1.Container {
	c := corev1.Container{Name: name, Image: oneOf(g,
		"example.com/web:1", "example.com/web@sha256:0123", "example.com/db",
		"example.com:5000/model", "example.com/tiny:1", "example.com/new:1")}
	asks, limits := corev1.ResourceList{}, corev1.ResourceList{}
	if g.chance(75) {
		oneOf(g, asks, asks, limits)[corev1.ResourceCPU] = g.quantity("0", "50m", "100m", "333m", "500m", "1", "2")
	}
	if g.chance(75) {
		oneOf(g, asks, asks, limits)[corev1.ResourceMemory] = g.quantity("0", "64Mi", "500M", "1288490188800m", "2Gi", "4Gi")
	}
	if g.chance(8) {
		asks[corev1.ResourceEphemeralStorage] = g.quantity("1Gi", "8Gi")
	}
	if g.chance(5) {
		limits[oneOf(g, fpga, gpu)] = g.quantity("0", "1", "2")
	}
	if len(asks) > 0 && g.chance(2) {
		limits[pages] = g.quantity("512Mi")
	}
	c.Resources = corev1.ResourceRequirements{Requests: asks, Limits: limits}
	if g.chance(12) {
		c.Ports = []corev1.ContainerPort{{
			ContainerPort: 80, HostPort: oneOf[int32](g, 0, 80, 80, 80, 443),
			Protocol: oneOf(g, "", "", corev1.ProtocolUDP), HostIP: oneOf(g, "", "", "0.0.0.0", "192.0.2.1", "192.0.2.2"),
		}}
	}
	return c
}

func (g *generator) toleration() corev1.Toleration {
	effect := oneOf(g, "", "", corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule)
	return oneOf(g,
		corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: effect},
		corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists, Effect: effect},
		corev1.Toleration{Key: oneOf(g, taintKeys...), Operator: corev1.TolerationOpExists, Effect: effect},
		corev1.Toleration{
			Key:      oneOf(g, taintKeys...),
			Operator: oneOf(g, "", corev1.TolerationOpEqual),
			Value:    oneOf(g, "", "yes"),
			Effect:   effect,
		},
	)
}
