package manifest

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/internal/input/document"
	"github.com/ksim/ksim/internal/input/kueue"
	"github.com/ksim/ksim/sim/source"
)

// kind is a kind of object that is imported. All its versions decode into the newest.
type kind struct {
	name, group string
	namespaced  bool
	// short is kubectl's abbreviation, which files are often named after.
	short   string
	create  func() metav1.Object
	collect func(*source.Cluster, metav1.Object)
}

const namespaced, clusterWide = true, false

type cluster = source.Cluster

var kinds = []*kind{
	kindOf("Node", "", "no", clusterWide,
		func(c *cluster) *[]corev1.Node { return &c.Nodes }),
	kindOf("Pod", "", "po", namespaced,
		func(c *cluster) *[]corev1.Pod { return &c.Pods }),
	kindOf("Namespace", "", "ns", clusterWide,
		func(c *cluster) *[]corev1.Namespace { return &c.Namespaces }),
	kindOf("Service", "", "svc", namespaced,
		func(c *cluster) *[]corev1.Service { return &c.Services }),
	kindOf("PersistentVolumeClaim", "", "pvc", namespaced,
		func(c *cluster) *[]corev1.PersistentVolumeClaim { return &c.Claims }),
	kindOf("PersistentVolume", "", "pv", clusterWide,
		func(c *cluster) *[]corev1.PersistentVolume { return &c.Volumes }),
	kindOf("StorageClass", "storage.k8s.io", "sc", clusterWide,
		func(c *cluster) *[]storagev1.StorageClass { return &c.StorageClasses }),
	kindOf("CSINode", "storage.k8s.io", "", clusterWide,
		func(c *cluster) *[]storagev1.CSINode { return &c.CSINodes }),
	kindOf("CSIDriver", "storage.k8s.io", "", clusterWide,
		func(c *cluster) *[]storagev1.CSIDriver { return &c.CSIDrivers }),
	kindOf("CSIStorageCapacity", "storage.k8s.io", "", namespaced,
		func(c *cluster) *[]storagev1.CSIStorageCapacity { return &c.Capacities }),
	kindOf("NodeStorageResource", "carina.storage.io", "nsr", clusterWide,
		func(c *cluster) *[]source.NodeStorage { return &c.NodeStorage }),
	kindOf("PodDisruptionBudget", "policy", "pdb", namespaced,
		func(c *cluster) *[]policyv1.PodDisruptionBudget { return &c.Budgets }),
	kindOf("Deployment", "apps", "deploy", namespaced,
		func(c *cluster) *[]appsv1.Deployment { return &c.Deployments }),
	kindOf("ReplicaSet", "apps", "rs", namespaced,
		func(c *cluster) *[]appsv1.ReplicaSet { return &c.ReplicaSets }),
	kindOf("ReplicationController", "", "rc", namespaced,
		func(c *cluster) *[]corev1.ReplicationController { return &c.ReplicationControllers }),
	kindOf("StatefulSet", "apps", "sts", namespaced,
		func(c *cluster) *[]appsv1.StatefulSet { return &c.StatefulSets }),
	kindOf("DaemonSet", "apps", "ds", namespaced,
		func(c *cluster) *[]appsv1.DaemonSet { return &c.DaemonSets }),
	kindOf("Job", "batch", "", namespaced,
		func(c *cluster) *[]batchv1.Job { return &c.Jobs }),
	kindOf("CronJob", "batch", "cj", namespaced,
		func(c *cluster) *[]batchv1.CronJob { return &c.CronJobs }),
	hpaKind(),
	nodePoolKind(),
	nodeClaimKind(),
	kindOf("ResourceFlavor", kueue.Group, "rf", clusterWide,
		func(c *cluster) *[]kueue.ResourceFlavor { return &c.Kueue.Flavors }),
	kindOf("ClusterQueue", kueue.Group, "cq", clusterWide,
		func(c *cluster) *[]kueue.ClusterQueue { return &c.Kueue.ClusterQueues }),
	kindOf("LocalQueue", kueue.Group, "lq", namespaced,
		func(c *cluster) *[]kueue.LocalQueue { return &c.Kueue.LocalQueues }),
	kindOf("Cohort", kueue.Group, "", clusterWide,
		func(c *cluster) *[]kueue.Cohort { return &c.Kueue.Cohorts }),
	kindOf("WorkloadPriorityClass", kueue.Group, "", clusterWide,
		func(c *cluster) *[]kueue.WorkloadPriorityClass { return &c.Kueue.PriorityClasses }),
	kindOf("Workload", kueue.Group, "", namespaced,
		func(c *cluster) *[]kueue.Workload { return &c.Kueue.Workloads }),
	kindOf("Configuration", kueue.ConfigGroup, "", clusterWide,
		func(c *cluster) *[]kueue.Configuration { return &c.Kueue.Configurations }),
	kindOf("LimitRange", "", "limits", namespaced,
		func(c *cluster) *[]corev1.LimitRange { return &c.LimitRanges }),
	kindOf("ResourceQuota", "", "quota", namespaced,
		func(c *cluster) *[]corev1.ResourceQuota { return &c.ResourceQuotas }),
	// These affect a run only through admission, so the cluster has no list of them.
	kindOf[schedulingv1.PriorityClass]("PriorityClass", "scheduling.k8s.io", "pc", clusterWide, nil),
	kindOf[nodev1.RuntimeClass]("RuntimeClass", "node.k8s.io", "", clusterWide, nil),
}

// Kinds lists the kinds that are imported, so that package live can be held to them.
func Kinds() (all []metav1.GroupKind) {
	for _, k := range kinds {
		all = append(all, metav1.GroupKind{Group: k.group, Kind: k.name})
	}
	return all
}

// kindOf describes the kind whose Go type is T. Its objects are appended to the list that list returns, if any.
func kindOf[T any, P interface {
	*T
	metav1.Object
}](name, group, short string, namespaced bool, list func(*cluster) *[]T) *kind {
	return &kind{
		name: name, group: group, short: short, namespaced: namespaced,
		create: func() metav1.Object { return P(new(T)) },
		collect: func(c *cluster, o metav1.Object) {
			if list != nil {
				*list(c) = append(*list(c), *o.(P))
			}
		},
	}
}

// hasCommonName reports whether only its group tells the kind from others, and from any file of that name.
func (k *kind) hasCommonName() bool { return k.name == "Workload" || k.name == "Configuration" }

type typeMeta struct{ apiVersion, kind string }

func (t typeMeta) group() string {
	if group, _, ok := strings.Cut(t.apiVersion, "/"); ok {
		return group
	}
	return ""
}

// find returns nil for a kind that is not imported, such as a custom resource that shares its name.
func (t typeMeta) find() *kind {
	for _, k := range kinds {
		// A custom resource's group has a dot. Any other is an older home of the kind, such as extensions.
		if k.name == t.kind && (t.group() == k.group || !strings.Contains(t.group(), ".") && !k.hasCommonName()) {
			return k
		}
	}
	return nil
}

// shapes lists fields that give a kind away, the more telling first.
var shapes = []struct{ field, kind string }{
	{"involvedObject", "Event"},
	{"provisioner", "StorageClass"},
	{"nodeTopology", "CSIStorageCapacity"},
	{"handler", "RuntimeClass"},
	{"value", "PriorityClass"},
	{"spec.containers", "Pod"},
	{"spec.jobTemplate", "CronJob"},
	{"spec.scaleTargetRef", "HorizontalPodAutoscaler"},
	{"spec.template.spec.nodeClassRef", "NodePool"},
	{"spec.nodeClassRef", "NodeClaim"},
	{"spec.clusterQueue", "LocalQueue"},
	{"spec.queueingStrategy", "ClusterQueue"},
	{"spec.drivers", "CSINode"},
	{"spec.attachRequired", "CSIDriver"},
	{"spec.hard", "ResourceQuota"},
	{"spec.limits", "LimitRange"},
	{"status.nodeInfo", "Node"},
	{"status.allocatable", "Node"},
	{"status.capacity.cpu", "Node"},
	{"spec.capacity.storage", "PersistentVolume"},
	{"spec.resources.requests.storage", "PersistentVolumeClaim"},
	{"spec.volumeClaimTemplates", "StatefulSet"},
	{"spec.podManagementPolicy", "StatefulSet"},
	{"status.desiredNumberScheduled", "DaemonSet"},
	{"spec.progressDeadlineSeconds", "Deployment"},
	{"spec.backoffLimit", "Job"},
	{"status.disruptionsAllowed", "PodDisruptionBudget"},
	{"spec.clusterIP", "Service"},
	{"spec.finalizers", "Namespace"},
}

// inferKind names the kind of an object that does not say: by its shape, or else
// by the name of its file or folder, as in pods.json or pods/default.json.
func inferKind(file string, n *document.Node) string {
	if document.Get(n, "metadata") == nil {
		return ""
	}
	for _, shape := range shapes {
		if document.Get(n, strings.Split(shape.field, ".")...) != nil {
			return shape.kind
		}
	}
	if document.Get(n, "data") != nil || document.Get(n, "stringData") != nil {
		return "" // It is a ConfigMap or a Secret, whatever its file is called.
	}
	return kindOfPath(file)
}

func kindOfPath(file string) string {
	folder := filepath.Base(filepath.Dir(file))
	stem, _, _ := strings.Cut(filepath.Base(file), ".")
	// The folder comes first, since the file in it is named after a namespace, which may be "jobs".
	return cmp.Or(kindNamed(folder), kindNamed(stem))
}

// kindNamed returns the kind that a file or folder is named after, in full or as kubectl abbreviates it.
func kindNamed(fileName string) string {
	fileName = strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(fileName))
	for _, k := range kinds {
		name := strings.ToLower(k.name)
		spellings := []string{name, name + "s", name + "es", strings.TrimSuffix(name, "y") + "ies"}
		if k.short != "" {
			spellings = append(spellings, k.short, k.short+"s")
		}
		if slices.Contains(spellings, fileName) && !k.hasCommonName() {
			return k.name
		}
	}
	return ""
}
