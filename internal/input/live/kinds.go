package live

import "github.com/ksim/ksim/internal/input/kueue"

// kind is a kind of object that is listed.
type kind struct {
	// resource is its name in URLs and in roles.
	resource, group string
	// lack says what it means for the result when the kind cannot be listed.
	lack string
}

// String is the name that kubectl takes.
func (k kind) String() string {
	if k.group == "" {
		return k.resource
	}
	return k.resource + "." + k.group
}

const (
	storage   = "storage.k8s.io"
	karpenter = "karpenter.sh"
	carina    = "carina.storage.io"

	ownersInferred = "they are inferred from their pods, with the default strategy, and those with no pod are missing"
)

// kinds has all that package manifest imports and an API server holds.
//
// A list shows the moment of its first page. Pods take longest by far, so with them last, those moments lie closest.
var kinds = []kind{
	{"namespaces", "", "namespaces have no labels for selectors to match"},
	{"services", "", "pods are not spread by the Services that select them"},
	{"limitranges", "", "new pods get no default requests or limits"},
	{"resourcequotas", "", "no quota refuses a pod"},
	{"priorityclasses", "scheduling.k8s.io", "a priority class is known only if some pod has it"},
	{"runtimeclasses", "node.k8s.io", "new pods get no overhead, node selector or tolerations from their runtime"},
	{"poddisruptionbudgets", "policy", "no budget holds back a drain, a scale-down or a preemption"},
	{"horizontalpodautoscalers", "autoscaling", "no imported workload is scaled"},

	{"storageclasses", storage, "classes are guessed from their volumes, and the new claims of any other stay pending"},
	{"csidrivers", storage, "it is not known which drivers attach volumes or report their capacity"},
	{"csinodes", storage, "the limits that nodes report on attached volumes are missing"},
	{"csistoragecapacities", storage, "the free space that storage drivers report is missing"},
	{"nodestorageresources", carina, "the disks that Carina reports are missing"},
	{"persistentvolumes", "", "bound claims do not tie their pods to the zones or nodes of their volumes"},
	{"persistentvolumeclaims", "", "pods that name a claim hold no volume, and new ones stay pending"},

	{"resourceflavors", kueue.Group, "ClusterQueues that name a flavor admit nothing"},
	{"clusterqueues", kueue.Group, "Kueue's quotas are missing"},
	{"localqueues", kueue.Group, "Jobs that name a queue reach no ClusterQueue"},
	{"cohorts", kueue.Group, "cohorts have no parent and no quota of their own"},
	{"workloadpriorityclasses", kueue.Group, "Jobs are queued by their pods' priority"},
	{"workloads", kueue.Group, "the flavors of admitted Jobs are guessed from their node selectors"},

	{"cronjobs", "batch", "no Job starts on a schedule"},
	{"jobs", "batch", "Jobs are inferred from their pods, and those that wait or have no pod left are missing"},
	{"deployments", "apps", "their ReplicaSets stand alone, and no rollout goes on"},
	{"replicasets", "apps", "only pods show a Deployment's revisions, and a ReplicaSet with no pod is missing"},
	{"replicationcontrollers", "", ownersInferred},
	{"statefulsets", "apps", ownersInferred},
	{"daemonsets", "apps", ownersInferred},

	{"nodepools", karpenter, "Karpenter has no NodePool to launch or consolidate nodes by"},
	{"nodeclaims", karpenter, "the ages and last pod events by which Karpenter judges its nodes are missing"},
	{"nodes", "", "there is no node to run on"},
	{"pods", "", "the nodes start empty, and controllers make all their pods anew"},
}

// addOn is a program that brings an API group, and that most clusters do without.
type addOn struct{ group, name string }

var addOns = []addOn{{karpenter, "Karpenter"}, {kueue.Group, "Kueue"}, {carina, "Carina"}}
