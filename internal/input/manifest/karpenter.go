package manifest

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/sim/source"
)

// nodePool is a NodePool of karpenter.sh, in v1 or v1beta1.
//
// Follows pkg/apis/v1 of Karpenter v1.14.1.
type nodePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              nodePoolSpec `json:"spec"`
	Status            unread       `json:"status"`
}

type nodePoolSpec struct {
	Template   *nodeClaimTemplate  `json:"template"`
	Disruption disruption          `json:"disruption"`
	Limits     corev1.ResourceList `json:"limits"`
	Weight     int32               `json:"weight"`
	Replicas   *int64              `json:"replicas"`
}

type nodeClaimTemplate struct {
	Metadata templateMetadata `json:"metadata"`
	Spec     nodeClaimSpec    `json:"spec"`
}

type templateMetadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

type nodeClaimSpec struct {
	Requirements           []requirement   `json:"requirements"`
	Taints                 []corev1.Taint  `json:"taints"`
	StartupTaints          []corev1.Taint  `json:"startupTaints"`
	ExpireAfter            durationOrNever `json:"expireAfter"`
	TerminationGracePeriod duration        `json:"terminationGracePeriod"`
	NodeClassRef           *unread         `json:"nodeClassRef"`
	Resources              *unread         `json:"resources"`
	// Kubelet has moved to the node class in v1.
	Kubelet *unread `json:"kubelet"`
}

type requirement struct {
	Key       string                      `json:"key"`
	Operator  corev1.NodeSelectorOperator `json:"operator"`
	Values    []string                    `json:"values"`
	MinValues *int32                      `json:"minValues"`
}

type disruption struct {
	ConsolidationPolicy string          `json:"consolidationPolicy"`
	ConsolidateAfter    durationOrNever `json:"consolidateAfter"`
	Budgets             []nodeBudget    `json:"budgets"`
	// ExpireAfter has moved to the template in v1.
	ExpireAfter durationOrNever `json:"expireAfter"`
}

// policy knows the default, and its name in v1beta1.
func (d *disruption) policy() string {
	if d.ConsolidationPolicy == "" || d.ConsolidationPolicy == "WhenUnderutilized" {
		return "WhenEmptyOrUnderutilized"
	}
	return d.ConsolidationPolicy
}

type nodeBudget struct {
	Nodes    *intstr.IntOrString `json:"nodes"`
	Reasons  []string            `json:"reasons"`
	Schedule string              `json:"schedule"`
	Duration duration            `json:"duration"`
}

// duration and durationOrNever are texts that the decoder has checked. They are empty if the field is absent.
type (
	duration        string
	durationOrNever string
)

// orNever returns nil for "Never", and for a field that is absent.
func orNever[D duration | durationOrNever](text D) *time.Duration {
	d, err := time.ParseDuration(string(text))
	if err != nil {
		return nil
	}
	return &d
}

const defaultExpiry = "720h"

// nodeClaim is a NodeClaim of karpenter.sh.
type nodeClaim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              nodeClaimSpec `json:"spec"`
	Status            struct {
		NodeName         string      `json:"nodeName"`
		ProviderID       string      `json:"providerID"`
		LastPodEventTime metav1.Time `json:"lastPodEventTime"`
		Conditions       []condition `json:"conditions"`
	} `json:"status"`
}

type condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

const karpenterGroup = "karpenter.sh"

func nodePoolKind() *kind {
	return &kind{
		name: "NodePool", group: karpenterGroup,
		create:  func() metav1.Object { return new(nodePool) },
		collect: func(c *cluster, o metav1.Object) { c.NodePools = append(c.NodePools, o.(*nodePool).convert()) },
	}
}

func nodeClaimKind() *kind {
	return &kind{
		name: "NodeClaim", group: karpenterGroup,
		create:  func() metav1.Object { return new(nodeClaim) },
		collect: func(c *cluster, o metav1.Object) { c.NodeClaims = append(c.NodeClaims, o.(*nodeClaim).convert()) },
	}
}

func (p *nodePool) expireAfter() durationOrNever {
	return cmp.Or(p.Spec.Template.Spec.ExpireAfter, p.Spec.Disruption.ExpireAfter, defaultExpiry)
}

// convert fills in the defaults. The NodePool has a template, or it would have been refused.
func (p *nodePool) convert() source.NodePool {
	template := p.Spec.Template
	converted := source.NodePool{
		Name:                   p.Name,
		Weight:                 int(p.Spec.Weight),
		Labels:                 template.Metadata.Labels,
		Annotations:            template.Metadata.Annotations,
		Taints:                 template.Spec.Taints,
		Limits:                 p.Spec.Limits,
		IsStatic:               p.Spec.Replicas != nil,
		ConsolidationPolicy:    p.Spec.Disruption.policy(),
		ConsolidateAfter:       orNever(cmp.Or(p.Spec.Disruption.ConsolidateAfter, "0s")),
		ExpireAfter:            orNever(p.expireAfter()),
		TerminationGracePeriod: orNever(template.Spec.TerminationGracePeriod),
	}
	for _, r := range template.Spec.Requirements {
		converted.Requirements = append(converted.Requirements,
			corev1.NodeSelectorRequirement{Key: r.Key, Operator: r.Operator, Values: r.Values})
	}
	budgets := p.Spec.Disruption.Budgets
	if budgets == nil { // An empty list stays empty, and sets no limit.
		budgets = []nodeBudget{{}}
	}
	for _, b := range budgets {
		converted.Budgets = append(converted.Budgets, source.NodeBudget{
			Nodes:    valueOr(b.Nodes, intstr.FromString("10%")),
			Reasons:  b.Reasons,
			Schedule: b.Schedule,
			Duration: valueOr(orNever(b.Duration), 0),
		})
	}
	return converted
}

func (c *nodeClaim) convert() source.NodeClaim {
	return source.NodeClaim{
		Name:         c.Name,
		Labels:       c.Labels,
		NodeName:     c.Status.NodeName,
		ProviderID:   c.Status.ProviderID,
		Created:      c.CreationTimestamp.Time,
		LastPodEvent: c.Status.LastPodEventTime.Time,
	}
}

// admitNodePool names each field that a run does not model.
func (a *admission) admitNodePool(o *object, p *nodePool) error {
	if p.Spec.Template == nil {
		return o.errorf("spec.template is required")
	}
	if len(content.IsLabelValue(p.Name)) > 0 {
		return o.errorf("its name becomes a label of its nodes, and so may have at most 63 characters")
	}
	spec := &p.Spec.Template.Spec
	warnIf := func(isGiven bool, problem string) {
		if isGiven {
			a.warnf(o.place, "%s", problem)
		}
	}
	warnIf(p.Spec.Replicas != nil, "replicas is not modelled, so a static NodePool keeps the nodes that it has, "+
		"and launches none")
	warnIf(len(spec.StartupTaints) > 0, "startupTaints are not modelled; add the time that they last to its boot_time")
	warnIf(spec.Kubelet != nil, "kubelet is not modelled; what a type leaves for pods is as the catalogue says")
	warnIf(spec.Resources != nil, "resources is not modelled, so only the pods decide a node's size")
	warnIf(spec.NodeClassRef != nil, "nodeClassRef is not followed, so the node class's kubelet settings, disks, "+
		"subnets and capacity reservations have no effect")
	warnIf(p.DeletionTimestamp != nil, "is being deleted, which is not modelled, so it stays")
	for _, r := range spec.Requirements {
		warnIf(r.MinValues != nil, "minValues is not modelled, so a launch may be left with a single type")
		isReserved := r.Key == nodelabel.CapacityType && r.Operator == corev1.NodeSelectorOpIn &&
			slices.Contains(r.Values, "reserved")
		warnIf(isReserved, "the capacity type reserved is not modelled, so there is none to launch")
	}
	for _, b := range p.Spec.Disruption.Budgets {
		warnIf(slices.Contains(b.Reasons, "Drifted"), "drift is not modelled, so a budget's reason Drifted has no effect")
	}
	return nil
}

// admitNodeClaim names what a claim says that a run does not act on.
func (a *admission) admitNodeClaim(o *object, c *nodeClaim) {
	if slices.Contains(c.Status.Conditions, condition{Type: "Drifted", Status: "True"}) {
		a.warnf(o.place, "has drifted from its NodePool; drift is not modelled, so its node is not replaced for that")
	}
	if c.DeletionTimestamp != nil {
		a.warnf(o.place, "is being deleted, which is not carried on, so its node stays")
	}
	other := a.index[identity{kind: "NodePool", name: c.Labels[nodelabel.NodePool]}]
	if other == nil || other.value.(*nodePool).Spec.Template == nil {
		return
	}
	pool := other.value.(*nodePool)
	differ := func(own, pools *time.Duration) bool { return valueOr(own, -1) != valueOr(pools, -1) }
	if own := c.Spec.ExpireAfter; own != "" && differ(orNever(own), orNever(pool.expireAfter())) {
		a.warnf(o.place, "its own expireAfter is not modelled, so its NodePool's counts")
	}
	own := c.Spec.TerminationGracePeriod
	if own != "" && differ(orNever(own), orNever(pool.Spec.Template.Spec.TerminationGracePeriod)) {
		a.warnf(o.place, "its own terminationGracePeriod is not modelled, so its NodePool's counts")
	}
}
