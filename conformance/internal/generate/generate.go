// Package generate makes seeded random clusters, as an API server would store them.
//
// Labels, taints, ports and images come from small sets, so that objects often concern each other.
package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ksim/ksim/sim/source"
)

// Shape is the size and character of a cluster.
type Shape struct {
	Nodes, Placed, Pending int
	// Kinds is the number of distinct specs that the pending pods share. With 0, each has its own.
	Kinds int
	// Preempting gives pending pods high priorities and large requests, and placed pods disruption budgets.
	// Otherwise no pod may preempt.
	Preempting bool
	// Sequence leaves out what makes the real scheduler's later decisions depend on the
	// order of a map or on other actors: affinity to several named nodes,
	// claims that wait for their pod, and terminating pods.
	Sequence bool
	// Unbound gives each pending pod claims that have yet to get a volume, and the cluster the means to give them one.
	Unbound bool
}

var (
	namespaces = []string{"default", "default", "default", "shop", "lab"}
	apps       = []string{"web", "db", "cache"}
	versions   = []string{"v1", "v2"}
	epoch      = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
)

type generator struct {
	*rand.Rand
	shape Shape
	source.Cluster
}

// Cluster returns the cluster of a seed. Its placed pods come before its pending ones.
func Cluster(seed uint64, shape Shape) *source.Cluster {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), shape: shape}
	g.Newest = epoch.Add(time.Duration(shape.Placed) * time.Second)
	g.addNamespaces()
	g.addStorageClasses()
	for i := range shape.Nodes {
		g.addNode(fmt.Sprint("node-", i))
	}
	for i := range shape.Placed {
		g.addPlaced(fmt.Sprint("placed-", i), epoch.Add(time.Duration(i)*time.Second))
	}
	if shape.Unbound {
		g.addSupply()
	}
	kinds := make([]*corev1.Pod, shape.Kinds)
	for i := range kinds {
		kinds[i] = g.pendingPod()
	}
	for i := range shape.Pending {
		if len(kinds) > 0 {
			g.addPod(fmt.Sprint("pending-", i), oneOf(g, kinds...).DeepCopy())
		} else {
			g.addPod(fmt.Sprint("pending-", i), g.pendingPod())
		}
	}
	if shape.Preempting {
		g.addBudgets()
	}
	g.ReplicaSets = replicaSets(g.Pods)
	return &g.Cluster
}

// Alone returns a cluster for each pending pod, without the other pending pods.
func Alone(c *source.Cluster) []*source.Cluster {
	placed := slices.IndexFunc(c.Pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" })
	var clusters []*source.Cluster
	for _, pod := range c.Pods[placed:] {
		one := *c
		one.Pods = slices.Concat(c.Pods[:placed], []corev1.Pod{pod})
		one.ReplicaSets = replicaSets(one.Pods)
		clusters = append(clusters, &one)
	}
	return clusters
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// some returns nothing, or with the given chance one or two things.
func some[T any](g *generator, percent int, draw func() T) []T {
	if !g.chance(percent) {
		return nil
	}
	if g.chance(70) {
		return []T{draw()}
	}
	return []T{draw(), draw()}
}

func meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:         namespace,
		Name:              name,
		UID:               types.UID(namespace + "/" + name),
		ResourceVersion:   "1",
		CreationTimestamp: metav1.NewTime(epoch),
	}
}

func (g *generator) addNamespaces() {
	for _, name := range slices.Compact(slices.Clone(namespaces)) {
		namespace := corev1.Namespace{ObjectMeta: meta("", name)}
		namespace.Labels = map[string]string{corev1.LabelMetadataName: name, "team": oneOf(g, "red", "blue")}
		g.Namespaces = append(g.Namespaces, namespace)
		for i := range g.IntN(4) {
			selector := oneOf(g,
				nil,
				map[string]string{"version": oneOf(g, versions...)},
				map[string]string{"app": oneOf(g, apps...)},
				map[string]string{"app": oneOf(g, apps...)},
			)
			g.Services = append(g.Services,
				corev1.Service{
					ObjectMeta: meta(name, fmt.Sprint("service-", i)),
					Spec:       corev1.ServiceSpec{Selector: selector},
				},
			)
		}
	}
}

// replicaSets returns the pods' owners, each of which wants just the pods that it has.
func replicaSets(pods []corev1.Pod) []appsv1.ReplicaSet {
	var sets []appsv1.ReplicaSet
	for _, pod := range pods {
		owner := metav1.GetControllerOf(&pod)
		if owner == nil {
			continue
		}
		i := slices.IndexFunc(sets, func(set appsv1.ReplicaSet) bool { return set.UID == owner.UID })
		if i < 0 {
			selects := map[string]string{ownerLabel: owner.Name}
			i = len(sets)
			sets = append(sets, appsv1.ReplicaSet{ObjectMeta: meta(pod.Namespace, owner.Name), Spec: appsv1.ReplicaSetSpec{
				Replicas: new(int32), Selector: &metav1.LabelSelector{MatchLabels: selects},
				Template: corev1.PodTemplateSpec{
					ObjectMeta: metav1.ObjectMeta{Labels: selects},
					Spec:       corev1.PodSpec{Containers: pod.Spec.Containers},
				},
			}})
		}
		*sets[i].Spec.Replicas++
	}
	return sets
}

// addBudgets gives each budget the status that the disruption controller would. No two cover one pod:
// the real scheduler would charge them in the order of a map, and its victims would differ from run to run.
func (g *generator) addBudgets() {
	for i := range g.IntN(5) {
		selects := oneOf(g, labels.Set{"app": oneOf(g, apps...)}, labels.Set{"version": oneOf(g, versions...)})
		budget := policyv1.PodDisruptionBudget{ObjectMeta: meta(oneOf(g, namespaces...), fmt.Sprint("budget-", i))}
		if slices.ContainsFunc(g.Budgets, func(other policyv1.PodDisruptionBudget) bool {
			return other.Namespace == budget.Namespace && !labels.Conflicts(selects, other.Spec.Selector.MatchLabels)
		}) {
			continue
		}
		status := &budget.Status
		for _, pod := range g.Pods {
			if pod.Namespace == budget.Namespace && selects.AsSelector().Matches(labels.Set(pod.Labels)) {
				status.ExpectedPods++
				if pod.Spec.NodeName != "" {
					status.CurrentHealthy++
				}
			}
		}
		status.DesiredHealthy = max(0, status.CurrentHealthy-oneOf[int32](g, -1, 0, 0, 1, 2))
		status.DisruptionsAllowed = max(0, status.CurrentHealthy-status.DesiredHealthy)
		budget.Spec = policyv1.PodDisruptionBudgetSpec{
			Selector:     &metav1.LabelSelector{MatchLabels: selects},
			MinAvailable: new(intstr.FromInt32(status.DesiredHealthy)),
		}
		g.Budgets = append(g.Budgets, budget)
	}
}
