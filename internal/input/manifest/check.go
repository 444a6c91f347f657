package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// check refuses a decoded value that the API server would refuse, where taking
// it would give a wrong result. Defaults have not been applied yet.
//
// Follows a part of pkg/apis/core/validation, and of its siblings for the other API groups, v1.37.
func check(value any) error {
	switch v := value.(type) {
	case *metav1.LabelSelector:
		return checkSelector(v)
	case *corev1.NodeSelectorTerm:
		_, err := nodeaffinity.NewNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{*v}})
		return err
	case *corev1.PreferredSchedulingTerm:
		return between("weight", v.Weight, 1, 100)
	case *corev1.WeightedPodAffinityTerm:
		return cmp.Or(between("weight", v.Weight, 1, 100), required("podAffinityTerm", v.PodAffinityTerm.TopologyKey))
	case *corev1.PodAffinityTerm:
		return required("topologyKey", v.TopologyKey)
	case *corev1.TopologySpreadConstraint:
		return cmp.Or(
			required("topologyKey", v.TopologyKey),
			between("maxSkew", v.MaxSkew, 1, math.MaxInt32),
			between("minDomains", valueOr(v.MinDomains, 1), 1, math.MaxInt32),
			required("whenUnsatisfiable", v.WhenUnsatisfiable),
			oneOf("whenUnsatisfiable", v.WhenUnsatisfiable, "DoNotSchedule ScheduleAnyway"),
			oneOf("nodeAffinityPolicy", valueOr(v.NodeAffinityPolicy, ""), "Honor Ignore"),
			oneOf("nodeTaintsPolicy", valueOr(v.NodeTaintsPolicy, ""), "Honor Ignore"),
		)
	case *corev1.Taint:
		return cmp.Or(required("key", v.Key), required("effect", v.Effect), oneOf("effect", v.Effect, effects))
	case *corev1.Toleration:
		if v.Key == "" && v.Operator != corev1.TolerationOpExists {
			return errors.New("needs a key, or the operator Exists")
		}
		return cmp.Or(oneOf("operator", v.Operator, "Equal Exists Lt Gt"), oneOf("effect", v.Effect, effects))
	case *corev1.ContainerPort:
		return cmp.Or(
			between("hostPort", v.HostPort, 0, 65535),
			between("containerPort", v.ContainerPort, 0, 65535),
			oneOf("protocol", v.Protocol, "TCP UDP SCTP"),
		)
	case *corev1.Container:
		return oneOf("restartPolicy", valueOr(v.RestartPolicy, ""), restartPolicies)
	case *corev1.PodSpec:
		return cmp.Or(
			oneOf("restartPolicy", v.RestartPolicy, restartPolicies),
			oneOf("preemptionPolicy", valueOr(v.PreemptionPolicy, ""), preemptionPolicies),
		)
	case *corev1.ResourceQuotaSpec:
		return checkQuota(v)
	case *corev1.PodStatus:
		return oneOf("phase", v.Phase, "Pending Running Succeeded Failed Unknown")
	case *schedulingv1.PriorityClass:
		return oneOf("preemptionPolicy", valueOr(v.PreemptionPolicy, ""), preemptionPolicies)
	case *storagev1.StorageClass:
		return cmp.Or(
			oneOf("volumeBindingMode", valueOr(v.VolumeBindingMode, ""), "Immediate WaitForFirstConsumer"),
			oneOf("reclaimPolicy", valueOr(v.ReclaimPolicy, ""), "Delete Retain Recycle"),
		)
	case *corev1.PersistentVolumeClaimSpec:
		return checkVolumeModes(v.AccessModes, v.VolumeMode)
	case *corev1.PersistentVolumeSpec:
		return cmp.Or(
			checkVolumeModes(v.AccessModes, v.VolumeMode),
			oneOf("persistentVolumeReclaimPolicy", v.PersistentVolumeReclaimPolicy, "Delete Retain Recycle"),
		)
	case *appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy:
		return cmp.Or(oneOf("whenDeleted", v.WhenDeleted, "Retain Delete"), oneOf("whenScaled", v.WhenScaled, "Retain Delete"))
	case *policyv1.PodDisruptionBudgetSpec:
		if v.MinAvailable != nil && v.MaxUnavailable != nil {
			return errors.New("has both minAvailable and maxUnavailable; keep one")
		}
	case *appsv1.DeploymentStrategy:
		return oneOf("type", v.Type, "RollingUpdate Recreate")
	case *appsv1.StatefulSetSpec:
		return oneOf("podManagementPolicy", v.PodManagementPolicy, "OrderedReady Parallel")
	case *batchv1.CronJobSpec:
		return cmp.Or(
			required("schedule", v.Schedule),
			oneOf("concurrencyPolicy", v.ConcurrencyPolicy, "Allow Forbid Replace"),
		)
	}
	return cmp.Or(checkKarpenter(value), checkKueue(value))
}

const (
	effects            = "NoSchedule PreferNoSchedule NoExecute"
	restartPolicies    = "Always OnFailure Never"
	preemptionPolicies = "PreemptLowerPriority Never"
)

func checkVolumeModes(access []corev1.PersistentVolumeAccessMode, mode *corev1.PersistentVolumeMode) error {
	err := oneOf("volumeMode", valueOr(mode, ""), "Filesystem Block")
	for _, each := range access {
		err = cmp.Or(err, oneOf("accessModes", each, "ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod"))
	}
	return err
}

// checkSelector takes the labels one by one, so that the same mistake is always the first.
func checkSelector(s *metav1.LabelSelector) error {
	for _, key := range sortedKeys(s.MatchLabels) {
		oneLabel := &metav1.LabelSelector{MatchLabels: map[string]string{key: s.MatchLabels[key]}}
		if _, err := metav1.LabelSelectorAsSelector(oneLabel); err != nil {
			return err
		}
	}
	_, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: s.MatchExpressions})
	return err
}

func required[S ~string](field string, value S) error {
	if value == "" {
		return fmt.Errorf("%s is required", field)
	}
	return nil
}

// oneOf accepts an empty value, or one of the choices, which are separated by spaces.
func oneOf[S ~string](field string, value S, choices string) error {
	if value != "" && !slices.Contains(strings.Fields(choices), string(value)) {
		return fmt.Errorf("%s must be one of %s", field, strings.ReplaceAll(choices, " ", ", "))
	}
	return nil
}

func between(field string, value, low, high int32) error {
	if value < low || value > high {
		return fmt.Errorf("%s must be from %d to %d", field, low, high)
	}
	return nil
}
