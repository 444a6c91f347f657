package karpentercase

import (
	"fmt"
	"time"
)

// expression is a template of one requirement that a pod has of its node.
var expression = anyOf(
	`{key: topology.kubernetes.io/zone, operator: <In|NotIn>, values: [<a|b|c|a, b|b, c>]}`,
	`{key: kubernetes.io/arch, operator: In, values: [<amd64|arm64>]}`,
	`{key: karpenter.sh/capacity-type, operator: In, values: [<spot|on-demand>]}`,
	`{key: karpenter.sh/nodepool, operator: <In|NotIn>, values: [<p0|p1>]}`,
	`{key: karpenter.k8s.aws/instance-category, operator: <In|NotIn>, values: [<c|m|r|c, m>]}`,
	`{key: karpenter.k8s.aws/instance-cpu, operator: <Gt|Lt>, values: ["<4|8|16>"]}`,
	`{key: <team|tier>, operator: <In|NotIn>, values: [<red, gold|blue, iron>]}`,
	`{key: <team|tier|karpenter.k8s.aws/instance-gpu-count|karpenter.sh/nodepool>, operator: <Exists|DoesNotExist>}`,
)

var nodeTerm = "{matchExpressions: [" + expression + anyOf("", "", ", "+expression) + "]}"

var nodeSelector = anyOf(
	"topology.kubernetes.io/zone: <a|b|c>",
	"kubernetes.io/arch: <amd64|arm64>",
	"karpenter.sh/capacity-type: <spot|on-demand>",
	"team: <red|blue>",
)

const tolerations = `[
	? {key: special, <operator: Exists|value: one|value: one, effect: NoSchedule>},
	?? {key: reluctant, operator: Exists},
	?? {operator: Exists},
]`

// workload is a ReplicaSet or a DaemonSet. Its metadata and spec are those of its template, in JSON.
type workload struct {
	kind, name     string
	metadata, spec string
}

func (d *drawing) workloads() {
	count := 1 + d.IntN(5)
	if d.isOversized {
		count = 2
	}
	for i := range count {
		d.replicaSet(i, count)
	}
	if !d.oneIn(4) {
		d.filler()
	}
}

func (d *drawing) replicaSet(index, of int) {
	w := workload{kind: "ReplicaSet", name: fmt.Sprint("w", index)}
	asked := amounts{cpuMilli: pick(d, 100, 250, 500, 900, 1000, 1500, 2000, 3500, 7000), memoryMi: 256 << d.IntN(6)}
	if d.isOversized {
		asked.cpuMilli /= 4
	}
	if d.oneIn(15) {
		asked.gpus = 1
	}
	replicas := pick(d, 1, 2, 3, 4, 6, 12)
	hasVolume := d.oneIn(4)
	if hasVolume {
		replicas = 1
	}
	hosts, waiting := d.place(replicas, asked)
	if len(hosts)+waiting == 0 {
		return
	}
	volumes := "[]"
	if hasVolume {
		volumes = d.volume(w.name, hosts)
	}
	w.metadata = d.fill(`{labels: {app: %s}, annotations: {
		? karpenter.sh/do-not-disrupt: "<true|10m|10m|1m|false>",
		? controller.kubernetes.io/pod-deletion-cost: "<-2000000000|-100000000|500000000>",
	}}`, w.name)
	w.spec = d.podSpec(w.name, fmt.Sprint("w", d.IntN(of)), asked, volumes)
	d.controller(w, fmt.Sprintf("replicas: %d,", len(hosts)+waiting))

	age := pick(d, 5*time.Minute, 30*time.Minute) + time.Duration(d.IntN(60))*time.Second
	for i, host := range hosts {
		d.runningPod(w, i, host, age)
	}
	for i := range waiting {
		d.pendingPod(w, len(hosts)+i)
	}
	for i := range 2 {
		if d.oneIn(12) {
			d.budget(fmt.Sprint(w.name, "-", i), w.name, len(hosts), len(hosts)+waiting)
		}
	}
}

// place finds nodes for some pods, by their room alone, and counts those that wait. Any others are left out.
func (d *drawing) place(replicas int, asked amounts) (hosts []*node, waiting int) {
	switch {
	case d.Kind == Launch:
		waiting = pick(d, replicas, replicas, (replicas+1)/2, 3*replicas)
		if replicas == 1 {
			return nil, 1
		}
	case d.oneIn(12):
		waiting = 1
	}
	for range replicas - waiting {
		for try := 0; try < 3 && len(d.nodes) > 0; try++ {
			if n := pick(d, d.nodes...); n.take(asked) {
				n.isUsed = true
				hosts = append(hosts, n)
				break
			}
		}
	}
	return hosts, waiting
}

// filler has a small pod on each node that has no other. Without it, most decisions would be to remove those.
func (d *drawing) filler() {
	asked := amounts{cpuMilli: 200, memoryMi: 300}
	w := workload{kind: "ReplicaSet", name: "filler", metadata: `{"labels":{"app":"filler"}}`}
	w.spec = d.fill(`{
		containers: [{name: main, image: app, resources: {requests: %v}}],
		tolerations: [{key: special, operator: Exists}],
	}`, asked)
	replicas := 0
	for _, n := range d.nodes {
		if !n.isUsed && n.take(asked) {
			d.runningPod(w, replicas, n, 20*time.Minute)
			replicas++
		}
	}
	d.controller(w, fmt.Sprintf("replicas: %d,", replicas))
}

func (d *drawing) podSpec(own, other string, asked amounts, volumes string) string {
	const key = "topologyKey: <kubernetes.io/hostname|topology.kubernetes.io/zone>"
	podTerm := fmt.Sprintf("{%s, labelSelector: {matchLabels: {app: <%s|%s>}}}", key, own, other)
	preferredPods := fmt.Sprintf("[{weight: 10, podAffinityTerm: %[1]s}<|, {weight: <5|50>, podAffinityTerm: %[1]s}>]", podTerm)
	spread := fmt.Sprintf("maxSkew: <1|1|2>, labelSelector: {matchLabels: {app: <%[1]s|%[1]s|%[2]s>}}", own, other)
	const either = "whenUnsatisfiable: <DoNotSchedule|ScheduleAnyway>"
	const anyWay = "whenUnsatisfiable: <DoNotSchedule|DoNotSchedule, minDomains: 3|ScheduleAnyway>"
	const policies = "<||, nodeTaintsPolicy: Honor><||, nodeAffinityPolicy: Ignore>"
	const (
		required  = "requiredDuringSchedulingIgnoredDuringExecution: "
		preferred = "preferredDuringSchedulingIgnoredDuringExecution: "
	)
	return d.fill(`{
		containers: [{name: main, image: app, resources: {requests: %[1]v, limits: %[1]v},
			?? ports: [{containerPort: 80, hostPort: <80|80|9100>}],
		}],
		volumes: %[2]s,
		tolerations: `+tolerations+`,
		? priority: <-40000000|-1000|1000|100000000>,
		?? nodeSelector: {`+nodeSelector+`},
		affinity: {
			nodeAffinity: {
				?? `+required+`{nodeSelectorTerms: [%[3]s<|, %[3]s>]},
				?? `+preferred+`[{weight: 10, preference: %[3]s}<|, {weight: <5|50>, preference: %[3]s}>],
			},
			podAffinity: {
				?? `+required+`[%[4]s],
				?? `+preferred+`%[5]s,
			},
			podAntiAffinity: {
				?? `+required+`[%[4]s],
				?? `+preferred+`%[5]s,
			},
		},
		topologySpreadConstraints: [
			?? {topologyKey: topology.kubernetes.io/zone, %[6]s, `+either+policies+`},
			?? {topologyKey: kubernetes.io/hostname, %[6]s, `+either+`},
			?? {topologyKey: <karpenter.sh/capacity-type|team>, %[6]s, `+anyWay+`},
		],
	}`, asked, volumes, nodeTerm, podTerm, preferredPods, spread)
}

// daemonSet has pods on some of the nodes, and Karpenter keeps room for those that are missing.
func (d *drawing) daemonSet(name string) {
	asked := amounts{cpuMilli: pick(d, 100, 300, 900), memoryMi: pick(d, 128, 1024)}
	w := workload{kind: "DaemonSet", name: name, metadata: d.fill(`{labels: {app: %s}}`, name)}
	// One that chooses among nodes has no pod yet, since its controller would delete those that were misplaced.
	rules := `tolerations: [{operator: Exists}]`
	isEverywhere := d.oneIn(2)
	if !isEverywhere {
		rules = "tolerations: " + tolerations + ", " + anyOf(
			"nodeSelector: {"+nodeSelector+"}",
			"affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: ["+nodeTerm+"]}}}",
			"",
		)
	}
	w.spec = d.fill(`{
		containers: [{name: main, image: app, resources: {requests: %v},
			? ports: [{containerPort: 9100, hostPort: 9100}],
		}],
		%s
	}`, asked, rules)
	d.controller(w, "")
	for i, n := range d.nodes {
		if isEverywhere && !d.oneIn(5) && n.take(asked) {
			d.runningPod(w, i, n, 35*time.Minute)
		}
	}
}

func (d *drawing) controller(w workload, replicas string) {
	d.add(`{apiVersion: apps/v1, kind: %[1]s, metadata: {name: %[2]s, namespace: default, uid: %[2]s},
		spec: {%[3]s selector: {matchLabels: {app: %[2]s}}, template: {metadata: %[4]s, spec: %[5]s}},
	}`, w.kind, w.name, replicas, w.metadata, w.spec)
}

func (d *drawing) runningPod(w workload, index int, host *node, age time.Duration) {
	w.spec = with(w.spec, fmt.Sprintf(`"nodeName":%q`, host.name))
	d.pod(w, index, age, fmt.Sprintf(`{"phase":"Running","startTime":%q,"conditions":[{"type":"Ready","status":"True"}]}`, ago(age)))
}

func (d *drawing) pendingPod(w workload, index int) {
	d.pod(w, index, 0, `{"phase":"Pending","conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable"}]}`)
}

func (d *drawing) pod(w workload, index int, age time.Duration, status string) {
	metadata := with(w.metadata, fmt.Sprintf(`"name":"%[1]s-%[2]d","namespace":"default","creationTimestamp":%[3]q,`+
		`"ownerReferences":[{"apiVersion":"apps/v1","kind":%[4]q,"name":%[1]q,"uid":%[1]q,"controller":true}]`,
		w.name, index, ago(age), w.kind))
	d.Manifests += fmt.Sprintf(`{"apiVersion":"v1","kind":"Pod","metadata":%s,"spec":%s,"status":%s}`+"\n", metadata, w.spec, status)
}

// with returns an object in JSON that has more fields.
func with(object, fields string) string { return "{" + fields + "," + object[1:] }

// budget has the status that its controller would give it. ksim works that out for itself.
func (d *drawing) budget(name, app string, healthy, replicas int) {
	mustStay := pick(d, replicas, replicas-1, replicas-1)
	rule := fmt.Sprint("minAvailable: ", mustStay)
	if d.oneIn(2) {
		rule = fmt.Sprint("maxUnavailable: ", replicas-mustStay)
	}
	d.add(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s, namespace: default},
		spec: {selector: {matchLabels: {app: %s}}, %s},
		status: {disruptionsAllowed: %d},
	}`, name, app, rule, max(0, healthy-mustStay))
}
