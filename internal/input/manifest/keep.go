package manifest

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/annotation"
	"github.com/ksim/ksim/internal/input/document"
	"github.com/ksim/ksim/internal/input/kueue"
)

// This file lists what is kept of an object. All else is dropped as it is read, and so reaches neither a run nor a
// snapshot. A test fails if ksim's code reads a field that is not listed.

// keptWhole names the types of Kubernetes of which every field is kept. Their fields' own types must be listed too.
var keptWhole = strings.Fields(`
	Node Pod Namespace Service PersistentVolumeClaim PersistentVolume CSINode CSIDriver CSIStorageCapacity
	PodDisruptionBudget Deployment ReplicaSet ReplicationController StatefulSet DaemonSet Job CronJob
	LimitRange ResourceQuota OwnerReference LabelSelector LabelSelectorRequirement
	Affinity NodeAffinity PodAffinity PodAntiAffinity PodAffinityTerm WeightedPodAffinityTerm PreferredSchedulingTerm
	NodeSelector NodeSelectorTerm NodeSelectorRequirement TopologySpreadConstraint Taint Toleration PodSchedulingGate
	PodTemplateSpec ContainerPort ContainerImage SleepAction Overhead Scheduling
	NodeAllocatableResourceClaimStatus NodeAllocatableMappedResources NodeAllocatableOverheadResources
	EmptyDirVolumeSource EphemeralVolumeSource ImageVolumeSource PersistentVolumeClaimVolumeSource
	PersistentVolumeClaimTemplate PersistentVolumeClaimSpec VolumeResourceRequirements VolumeNodeAffinity
	TypedLocalObjectReference TypedObjectReference TopologySelectorTerm TopologySelectorLabelRequirement
	CSINodeSpec VolumeNodeResources LimitRangeSpec LimitRangeItem PodDisruptionBudgetSpec
	ResourceQuotaSpec ScopeSelector ScopedResourceSelectorRequirement
	DeploymentSpec DeploymentStrategy RollingUpdateDeployment ReplicaSetSpec ReplicationControllerSpec
	StatefulSetSpec StatefulSetUpdateStrategy RollingUpdateStatefulSetStrategy StatefulSetOrdinals
	StatefulSetPersistentVolumeClaimRetentionPolicy DaemonSetSpec DaemonSetUpdateStrategy RollingUpdateDaemonSet
	JobSpec JobTemplateSpec CronJobSpec CrossVersionObjectReference MetricTarget
	HorizontalPodAutoscalerBehavior HPAScalingRules HPAScalingPolicy`)

// keptFields lists the fields that are kept of other types. Of a type that is in neither list, none is.
var keptFields = map[string]string{
	"ObjectMeta": `name generateName namespace uid resourceVersion generation creationTimestamp deletionTimestamp
		labels annotations ownerReferences`,
	"ObjectReference": "name namespace uid",
	"NodeSpec":        "providerID taints unschedulable",
	"NodeStatus":      "allocatable capacity images",
	"ServiceSpec":     "selector",
	"PriorityClass":   "apiVersion kind metadata value globalDefault preemptionPolicy",
	"RuntimeClass":    "apiVersion kind metadata overhead scheduling",

	"PodSpec": `affinity containers initContainers nodeName nodeSelector overhead preemptionPolicy priorityClassName
		resources restartPolicy runtimeClassName schedulerName schedulingGates tolerations topologySpreadConstraints
		volumes dnsPolicy securityContext serviceAccountName`,
	"Container": `name image ports resources restartPolicy readinessProbe startupProbe lifecycle
		imagePullPolicy terminationMessagePath terminationMessagePolicy`,
	"ResourceRequirements": "limits requests",
	"Probe":                "initialDelaySeconds",
	"Lifecycle":            "preStop",
	"LifecycleHandler":     "sleep",
	"Volume": `name emptyDir ephemeral image persistentVolumeClaim
		awsElasticBlockStore azureDisk cinder gcePersistentDisk iscsi portworxVolume rbd`,
	"PodStatus": `phase conditions nominatedNodeName startTime containerStatuses initContainerStatuses
		resources allocatedResources nodeAllocatableResourceClaimStatuses`,
	"PodCondition":    "type status reason",
	"ContainerStatus": "name resources allocatedResources",

	"AWSElasticBlockStoreVolumeSource": "volumeID",
	"AzureDiskVolumeSource":            "diskURI",
	"CinderVolumeSource":               "volumeID",
	"GCEPersistentDiskVolumeSource":    "pdName readOnly",
	"ISCSIVolumeSource":                "iqn readOnly",
	"PortworxVolumeSource":             "volumeID",
	"RBDVolumeSource":                  "monitors image pool readOnly",
	"CSIPersistentVolumeSource":        "driver volumeAttributes",
	"PersistentVolumeSpec": `accessModes capacity claimRef nodeAffinity persistentVolumeReclaimPolicy storageClassName
		volumeAttributesClassName volumeMode csi awsElasticBlockStore azureDisk cinder fc gcePersistentDisk iscsi
		portworxVolume rbd`,
	"PersistentVolumeStatus":      "phase",
	"PersistentVolumeClaimStatus": "phase",
	"StorageClass":                "apiVersion kind metadata provisioner parameters reclaimPolicy volumeBindingMode allowedTopologies",
	"CSIDriverSpec":               "attachRequired storageCapacity",
	"CSINodeDriver":               "name allocatable",

	"DeploymentStatus":  "observedGeneration replicas updatedReplicas",
	"StatefulSetStatus": "observedGeneration updateRevision",
	"DaemonSetStatus":   "observedGeneration currentNumberScheduled updatedNumberScheduled",
	"JobStatus":         "conditions startTime completionTime succeeded failed",
	"JobCondition":      "type status lastTransitionTime",
	"CronJobStatus":     "active",
}

// masking names the parts of a pod's spec. A run warns of each of their fields that is set and not modelled. So of
// those that are not listed, numbers and booleans are kept, and of the rest only the fact that they are set.
var masking = []string{
	"PodSpec", "PodSecurityContext", "Container", "ResourceRequirements", "Lifecycle", "LifecycleHandler", "Volume",
}

// unseen are the fields that are not even checked, wherever they stand. All but the last may hold secrets.
var unseen = []string{"env", "envFrom", "command", "args", "httpHeaders", "message", "managedFields"}

// fate is what becomes of a field.
type fate int

const (
	kept fate = iota
	masked
	// A dropped field is checked first, and an ignored one is not.
	dropped
	ignored
)

func fateOf(owner reflect.Type, name string, field reflect.Type) fate {
	isKsimsOwn := !strings.HasPrefix(owner.PkgPath(), "k8s.io/") // Such a type declares only what is read.
	if field.Kind() == reflect.Pointer {
		field = field.Elem()
	}
	switch {
	case slices.Contains(unseen, name):
		return ignored
	case isKsimsOwn, slices.Contains(keptWhole, owner.Name()), slices.Contains(strings.Fields(keptFields[owner.Name()]), name):
		return kept
	case !slices.Contains(masking, owner.Name()):
		return dropped
	case field.Kind() == reflect.Bool, field.Kind() == reflect.Int32, field.Kind() == reflect.Int64:
		return kept
	}
	return masked
}

// mask empties a field that is set, in such a way that it still is. It returns the JSON of what is left.
func mask(v reflect.Value) string {
	v = reflect.Indirect(v)
	switch v.Kind() {
	case reflect.String:
		v.SetString("-")
		return `"-"`
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		return "[]"
	}
	v.SetZero()
	return "{}"
}

// The annotations that mark a default StorageClass.
const (
	defaultClass     = "storageclass.kubernetes.io/is-default-class"
	betaDefaultClass = "storageclass.beta.kubernetes.io/is-default-class"
)

var keptAnnotations = slices.Concat(kueue.Unmodelled, []string{
	hpaMetrics, hpaBehavior,
	defaultClass, betaDefaultClass, corev1.BetaStorageClassAnnotation,
	"volume.kubernetes.io/selected-node", "pv.kubernetes.io/bind-completed", "pv.kubernetes.io/provisioned-by",
	"deployment.kubernetes.io/revision",
	corev1.PodDeletionCost, corev1.MirrorPodAnnotationKey,
	annotation.SafeToEvict, annotation.SafeToEvictLocalVolumes, annotation.ScaleDownDisabled, annotation.DoNotDisrupt,
	kueue.MinParallelismAnnotation,
})

// keptParameters name a volume's disk group or its zones. They are in lower case, since Azure's take any.
var keptParameters = []string{
	"volgroup", "poolname", "devname", "vgname", "topolvm.io/device-class", "topolvm.cybozu.com/device-class",
	"replication-type", "skuname", "storageaccounttype",
}

// keepsEntry reports whether a key is kept of the map in the field of that name. Drivers' parameters may hold passwords.
func keepsEntry(field, key string) bool {
	switch field {
	case "annotations":
		return slices.Contains(keptAnnotations, key) || strings.HasPrefix(key, "capacity.topolvm.")
	case "parameters", "volumeAttributes":
		return slices.Contains(keptParameters, strings.ToLower(key)) || strings.HasPrefix(key, "carina.storage.io/")
	}
	return true
}

// withoutTokenName masks the name of a projected volume. Every pod has one for its token, with a random name
// that would keep replicas from sharing their volumes.
func withoutTokenName(volume *document.Node) *document.Node {
	name := document.Get(volume, "name")
	if !document.IsString(name) || document.IsNull(document.Get(volume, "projected")) {
		return volume
	}
	copied := *volume
	copied.Content = slices.Clone(volume.Content)
	copied.Content[slices.Index(copied.Content, name)] = &document.Node{Kind: document.Scalar, Value: "-", Line: name.Line}
	return &copied
}
