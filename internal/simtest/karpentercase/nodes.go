package karpentercase

import (
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/nodelabel"
)

type pool struct {
	name         string
	requirements []corev1.NodeSelectorRequirement
	labels       map[string]string
	taints       []corev1.Taint
}

type node struct {
	name, zone string
	// free is what may still be given to pods. Few nodes are let fill up, since those are seldom disrupted.
	free amounts
	// isUsed is set once it has a pod that could move.
	isUsed bool
}

const nodeClass = `{group: karpenter.test.sh, kind: TestNodeClass, name: default}`

func (d *drawing) pool(name string) *pool {
	p := &pool{name: name}
	p.requirements = fromJSON[[]corev1.NodeSelectorRequirement](d.fill(`[
		{key: karpenter.sh/capacity-type, operator: In, values: [<on-demand|on-demand|spot|spot, on-demand>]},
		? {key: topology.kubernetes.io/zone, operator: <In|In|NotIn>, values: [<a|b|a, b|b, c>]},
		? {key: kubernetes.io/arch, operator: In, values: [<amd64|amd64|arm64>]},
		? {key: %[1]scategory, operator: <In|NotIn>, values: [<c|m|c, m|m, r, g>]},
		? {key: %[1]scpu, operator: <Gt|Lt|Gte|Lte>, values: ["<4|8|16>"]},
		?? {key: %[1]sgeneration, operator: Gt, values: ["5"]},
		?? {key: %[1]sgpu-count, operator: <DoesNotExist|DoesNotExist|Exists>},
		?? {key: node.kubernetes.io/instance-type, operator: In, values: [m5.x4, c6.x8, <m6.x16|r6.x2|g5.x4>]},
		? {key: tier, operator: <In|In|NotIn>, values: [<gold|gold, iron>]},
	]`, awsLabel))
	if d.SpotToSpot { // That needs many types.
		p.requirements = fromJSON[[]corev1.NodeSelectorRequirement](d.fill(
			`[{key: karpenter.sh/capacity-type, operator: In, values: [<spot|spot|spot, on-demand>]}]`))
	}
	p.labels = fromJSON[map[string]string](d.fill(`{<|team: red|team: blue>}`))
	p.taints = fromJSON[[]corev1.Taint](d.fill(`[
		?? {key: special, value: <one|two>, effect: NoSchedule},
		?? {key: reluctant, effect: PreferNoSchedule},
	]`))
	const usual = "WhenEmptyOrUnderutilized"
	policy := pick(d, usual, usual, usual, usual, "Balanced", "Balanced", "WhenEmpty")
	d.add(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %s}, spec: {
		? weight: <10|10|50>,
		limits: {
			? cpu: "<8|20|40|100>",
			?? memory: <32|100|300>Gi,
			?? nodes: "<1|2|4>",
		},
		template: {metadata: {labels: %s}, spec: {nodeClassRef: %s, expireAfter: 720h, requirements: %s, taints: %s}},
		disruption: {
			consolidationPolicy: %s,
			consolidateAfter: <0s|0s|0s|0s|5m|<5m|85s|Never>>,
			budgets: [
				{nodes: "<10%%|34%%|2|100%%|100%%|100%%>"},
				?? {nodes: "<0|1>", reasons: [<Empty|Underutilized|Drifted>]},
				?? {nodes: "<0|1>", schedule: "0 <23|23|20> * * *", duration: 2h},
			],
		},
	}}`, name, toJSON(p.labels), nodeClass, toJSON(p.requirements), toJSON(p.taints), policy)
	return p
}

// node adds one that its pool could have launched, since any other would have drifted. Some belong to no pool.
func (d *drawing) node(name string, p *pool) {
	var t instanceType
	var labels map[string]string
	isOwned := false
	for try := 0; try < 200 && !isOwned; try++ {
		t = pick(d, types...)
		labels = t.labels()
		labels[corev1.LabelTopologyZone] = pick(d, Zones...)
		labels[nodelabel.CapacityType] = pick(d, "on-demand", "spot")
		if slices.ContainsFunc(p.requirements, func(r corev1.NodeSelectorRequirement) bool { return r.Key == "tier" }) {
			labels["tier"] = pick(d, "gold", "iron", "tin")
		}
		if d.isOversized && t.cores < 16 {
			continue
		}
		isOwned = !slices.ContainsFunc(p.requirements, func(r corev1.NodeSelectorRequirement) bool { return !meets(labels, r) })
	}
	spec := corev1.NodeSpec{ProviderID: "cloud://" + name}
	if isOwned && !d.oneIn(15) {
		maps.Copy(labels, p.labels)
		labels[nodelabel.NodePool] = p.name
		d.nodeClaim(name, t, labels)
		labels["karpenter.sh/registered"] = "true"
		labels["karpenter.sh/initialized"] = "true"
		spec.Taints = slices.Clone(p.taints)
	}
	if d.oneIn(15) {
		spec.Unschedulable = true
		spec.Taints = append(spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	labels[corev1.LabelHostname] = name
	d.add(`{apiVersion: v1, kind: Node,
		metadata: {name: %s, labels: %s, annotations: {
			?? karpenter.sh/do-not-disrupt: "true",
		}},
		spec: %s,
		status: {capacity: %v, allocatable: %v, conditions: [{type: Ready, status: "True"}]},
	}`, name, toJSON(labels), toJSON(spec), t.capacity(), t.allocatable())

	n := &node{name: name, zone: labels[corev1.LabelTopologyZone], free: t.allocatable()}
	n.free.cpuMilli /= pick(d, 1, 1, 2)
	d.nodes = append(d.nodes, n)
}

func (d *drawing) nodeClaim(name string, t instanceType, labels map[string]string) {
	d.add(`{apiVersion: karpenter.sh/v1, kind: NodeClaim,
		metadata: {name: %[1]s, labels: %[2]s, creationTimestamp: %[3]q},
		spec: {nodeClassRef: %[4]s, expireAfter: 720h},
		status: {
			nodeName: %[1]s, providerID: "cloud://%[1]s", capacity: %[5]v, allocatable: %[6]v, lastPodEventTime: %[7]q,
			conditions: [
				{type: Launched, status: "True", lastTransitionTime: %[3]q},
				{type: Registered, status: "True", lastTransitionTime: %[3]q},
				{type: Initialized, status: "True", lastTransitionTime: %[3]q},
			],
		},
	}`, name, toJSON(labels), ago(40*time.Minute), nodeClass, t.capacity(), t.allocatable(),
		ago(pick(d, time.Minute, 10*time.Minute, 10*time.Minute)))
}

func meets(labels map[string]string, r corev1.NodeSelectorRequirement) bool {
	value, has := labels[r.Key]
	switch r.Operator {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		return slices.Contains(r.Values, value) == (r.Operator == corev1.NodeSelectorOpIn)
	case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
		return has == (r.Operator == corev1.NodeSelectorOpExists)
	}
	number, _ := strconv.Atoi(value)
	bound, _ := strconv.Atoi(r.Values[0])
	return map[corev1.NodeSelectorOperator]bool{
		"Gt": number > bound, "Gte": number >= bound, "Lt": number < bound, "Lte": number <= bound,
	}[r.Operator]
}

// take reports whether the node has room for a pod, and if so gives it that.
func (n *node) take(asked amounts) bool {
	left := amounts{n.free.cpuMilli - asked.cpuMilli, n.free.memoryMi - asked.memoryMi, n.free.pods - 1, n.free.gpus - asked.gpus}
	if min(left.cpuMilli, left.memoryMi, left.pods, left.gpus) < 0 {
		return false
	}
	n.free = left
	return true
}
