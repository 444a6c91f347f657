package scenario

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

// specRules refuse what the API server would, in the parts of a PodSpec that
// bear on scheduling. Left in, such a mistake would match no node, or every node.
// They follow pkg/apis/core/validation, v1.37.
var specRules = []schema.Rule{
	schema.Decoder(decodeIntOrString),
	schema.Enum(corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn, corev1.NodeSelectorOpExists,
		corev1.NodeSelectorOpDoesNotExist, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt),
	schema.Enum(metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn,
		metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist),
	schema.Enum(corev1.TolerationOpEqual, corev1.TolerationOpExists, ""),
	schema.Enum(corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute, ""),
	schema.Enum(corev1.DoNotSchedule, corev1.ScheduleAnyway),
	schema.Enum(corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore),
	schema.Enum(corev1.PreemptLowerPriority, corev1.PreemptNever),
	schema.Enum(corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever),
	schema.Enum(corev1.ContainerRestartPolicyAlways, corev1.ContainerRestartPolicyOnFailure,
		corev1.ContainerRestartPolicyNever),
	schema.Check(func(s *corev1.PodSpec, at schema.Cursor) { checkLabels(at.At("nodeSelector"), s.NodeSelector) }),
	schema.Check(func(s *metav1.LabelSelector, at schema.Cursor) { checkLabels(at.At("matchLabels"), s.MatchLabels) }),
	schema.Check(func(r *metav1.LabelSelectorRequirement, at schema.Cursor) {
		checkRequirement(at, r.Key, string(r.Operator), r.Values)
	}),
	schema.Check(func(t *corev1.PreferredSchedulingTerm, at schema.Cursor) { checkWeight(at, t.Weight) }),
	schema.Check(func(t *corev1.WeightedPodAffinityTerm, at schema.Cursor) { checkWeight(at, t.Weight) }),
	schema.Check(func(t *corev1.PodAffinityTerm, at schema.Cursor) { checkLabelKey(at.At("topologyKey"), t.TopologyKey) }),
	schema.Check(checkNodeSelector),
	schema.Check(checkNodeSelectorTerm),
	schema.Check(checkToleration),
	schema.Check(checkSpread),
	schema.Check(checkResourceList),
	schema.Check(checkRequirements),
}

func decodeIntOrString(at schema.Cursor) intstr.IntOrString {
	if at.Node.Kind == tree.String {
		return intstr.FromString(at.Node.Text)
	}
	var number int32
	at.Bind(&number)
	return intstr.FromInt32(number)
}

func checkWeight(at schema.Cursor, weight int32) {
	if weight < 1 || weight > 100 {
		at.At("weight").Errorf("must be from 1 to 100, not %d", weight)
	}
}

func checkNodeSelector(s *corev1.NodeSelector, at schema.Cursor) {
	if len(s.NodeSelectorTerms) == 0 {
		at.At("nodeSelectorTerms").Errorf("must have at least one term")
	}
}

func checkNodeSelectorTerm(t *corev1.NodeSelectorTerm, at schema.Cursor) {
	if len(t.MatchExpressions)+len(t.MatchFields) == 0 {
		at.Warnf("an empty term matches no node")
	}
	for i, r := range t.MatchExpressions {
		checkRequirement(at.At("matchExpressions").Item(i), r.Key, string(r.Operator), r.Values)
	}
	for i, r := range t.MatchFields {
		inOrNotIn := r.Operator == corev1.NodeSelectorOpIn || r.Operator == corev1.NodeSelectorOpNotIn
		if r.Key != metav1.ObjectNameField || !inOrNotIn || len(r.Values) != 1 {
			at.At("matchFields").Item(i).Errorf("must have the key metadata.name, the operator In or NotIn, and one value")
		}
	}
}

// checkRequirement checks one expression of a selector of nodes or of labels.
func checkRequirement(at schema.Cursor, key, operator string, values []string) {
	checkLabelKey(at.At("key"), key)
	list := at.At("values")
	for i, value := range values {
		checkLabelValue(list.Item(i), value)
	}
	switch operator {
	case "In", "NotIn":
		if len(values) == 0 {
			list.Errorf("must not be empty with the operator %s", operator)
		}
	case "Exists", "DoesNotExist":
		if len(values) > 0 {
			list.Errorf("must be empty with the operator %s", operator)
		}
	case "Gt", "Lt":
		if len(values) != 1 || !isInteger(values[0]) {
			list.Errorf(`must be one whole number, such as ["4"], with the operator %s`, operator)
		}
	default:
		at.At("operator").Errorf("is required")
	}
}

func isInteger(text string) bool {
	_, err := strconv.ParseInt(text, 10, 64)
	return err == nil
}

func checkToleration(t *corev1.Toleration, at schema.Cursor) {
	exists := t.Operator == corev1.TolerationOpExists
	if t.Key != "" {
		checkLabelKey(at.At("key"), t.Key)
	} else if !exists {
		at.At("operator").Errorf("must be Exists when there is no key")
	}
	if exists && t.Value != "" {
		at.At("value").Errorf("must be empty with the operator Exists")
	}
	checkLabelValue(at.At("value"), t.Value)
	if t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute {
		at.At("effect").Errorf("must be NoExecute when tolerationSeconds is set")
	}
}

func checkSpread(c *corev1.TopologySpreadConstraint, at schema.Cursor) {
	checkLabelKey(at.At("topologyKey"), c.TopologyKey)
	if c.MaxSkew < 1 {
		at.At("maxSkew").Errorf("must be at least 1, not %d", c.MaxSkew)
	}
	if c.WhenUnsatisfiable == "" {
		at.At("whenUnsatisfiable").Errorf("is required")
	}
}

// checkResourceList holds the quantities of a spec to the rules of their units.
func checkResourceList(list *corev1.ResourceList, at schema.Cursor) {
	for _, name := range slices.Sorted(maps.Keys(*list)) {
		item := at.At(string(name))
		switch name {
		case corev1.ResourceCPU:
			decodeCPU(item)
		case corev1.ResourceMemory, corev1.ResourceEphemeralStorage, corev1.ResourceStorage:
			decodeBytes(item)
		case corev1.ResourcePods, "gpu":
			item.Errorf("is not a resource that a container can ask for; for devices, use the workload's gpu key")
		default:
			if hint := input.Suggest(string(name), []string{"cpu", "memory", "ephemeral-storage"}); hint != "" {
				item.Errorf("unknown resource%s", hint)
			}
			checkSyntax(item, "resource name", string(name), content.IsLabelKey)
			decodeAmount(item)
		}
	}
}

func checkRequirements(r *corev1.ResourceRequirements, at schema.Cursor) {
	for _, name := range slices.Sorted(maps.Keys(r.Requests)) {
		if limit, ok := r.Limits[name]; ok && limit.Cmp(r.Requests[name]) < 0 {
			at.At("requests", string(name)).Errorf("must not be above its limit, %s", limit.String())
		}
	}
}
