package source

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/internal/input/kueue"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// Cluster is the Kubernetes objects that [import] names, each list in the order
// read. A run only reads it, so runs may share one.
//
// The objects are as a scheduler would see them: the API server's defaults and
// admission have been applied, to pods and to controllers' pod templates alike.
// Names are unique within a kind and namespace, selectors parse, and quantities
// are neither negative nor too large for an int64 (of thousandths, for CPU).
// Plain manifests have no UID, time or status. Only the fields and annotations that
// a run reads are kept. Of a pod's other fields, one that was set is empty but not nil, or "-".
type Cluster struct {
	Nodes []corev1.Node
	Pods  []corev1.Pod
	// Namespaces includes those that other objects only mention.
	Namespaces     []corev1.Namespace
	Services       []corev1.Service
	LimitRanges    []corev1.LimitRange
	ResourceQuotas []corev1.ResourceQuota

	Claims         []corev1.PersistentVolumeClaim
	Volumes        []corev1.PersistentVolume
	StorageClasses []storagev1.StorageClass
	CSINodes       []storagev1.CSINode
	CSIDrivers     []storagev1.CSIDriver
	Capacities     []storagev1.CSIStorageCapacity
	NodeStorage    []NodeStorage

	Budgets []policyv1.PodDisruptionBudget

	Deployments            []appsv1.Deployment
	ReplicaSets            []appsv1.ReplicaSet
	ReplicationControllers []corev1.ReplicationController
	StatefulSets           []appsv1.StatefulSet
	DaemonSets             []appsv1.DaemonSet
	Jobs                   []batchv1.Job
	CronJobs               []batchv1.CronJob
	// HPAs holds the HorizontalPodAutoscalers of every version, in the terms of v2.
	HPAs []autoscalingv2.HorizontalPodAutoscaler

	NodePools  []NodePool
	NodeClaims []NodeClaim
	// Kueue is for a run to read. What it holds may change between releases.
	Kueue kueue.Objects

	// Newest is the latest time at which the dump says that something happened. It is zero if there is none.
	Newest time.Time
	// Warnings name what the reader skipped or doubts.
	Warnings []string
}

// NodeStorage is Carina's NodeStorageResource, in which a node reports its disks since v0.10.
type NodeStorage struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		NodeName string `json:"nodeName"`
	} `json:"spec"`
	Status struct {
		// Allocatable holds whole GiB.
		Allocatable corev1.ResourceList `json:"allocatable"`
	} `json:"status"`
}
