package controllers_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

var workloadNames = []string{"a", "b", "c"}

// tooManyCores is a request that fits no node.
const tooManyCores = "2000"

// slot is a resource that only one workload asks for, so that it can fill a node without competing for it.
func slot(workload string) string { return "example.com/" + workload }

// cluster adds zones of the given sizes. Its nodes are so large that their use never changes a score.
func (d *drawing) cluster(zoneSizes ...int) {
	for zone, size := range zoneSizes {
		for range size {
			n := node{fmt.Sprint("n", len(d.nodes)), fmt.Sprint("z", zone)}
			d.nodes = append(d.nodes, n)
			capacity := fields{"cpu": "1000", "memory": "100Ti", "pods": "110"}
			for _, workload := range workloadNames {
				capacity[slot(workload)] = fmt.Sprint(d.between(1, 4))
			}
			manifest := d.add("v1", "Node", n.name, fields{})
			manifest["metadata"].(fields)["labels"] = fields{corev1.LabelHostname: n.name, corev1.LabelTopologyZone: n.zone}
			manifest["status"] = fields{"capacity": capacity}
		}
	}
}

type placement int

const (
	// everywhere is for a DaemonSet.
	everywhere placement = iota
	// pinned pods can run on one node only.
	pinned
	// ranked pods prefer the nodes in some order, though the default spread counts for more.
	ranked
	// limited pods are ranked, and each node has room for only a few.
	limited
)

func (d *drawing) template(workload string, where placement) fields {
	resources := fields{"requests": fields{"cpu": "10m"}}
	container := fields{"name": "main", "image": "main", "resources": resources}
	spec := fields{"containers": []fields{container}}
	d.maybe(75, container, "readinessProbe",
		fields{"tcpSocket": fields{"port": 80}, "initialDelaySeconds": d.between(3, 25)})
	d.maybe(60, container, "lifecycle", fields{"preStop": fields{"sleep": fields{"seconds": d.between(3, 20)}}})
	d.maybe(20, spec, "terminationGracePeriodSeconds", d.between(20, 60))
	if where != everywhere && d.chance(50) {
		spec["tolerations"] = []fields{{
			"key": corev1.TaintNodeUnreachable, "operator": "Exists", "effect": "NoExecute",
			// With 0, a pod would be placed and evicted without end as its node comes back, since no call takes time.
			"tolerationSeconds": oneOf(d, 3, 17, 43, 121),
		}}
	}
	switch where {
	case everywhere:
		d.maybe(25, spec, "nodeSelector", fields{corev1.LabelTopologyZone: oneOf(d, d.nodes...).zone})
	case pinned:
		spec["nodeSelector"] = fields{corev1.LabelHostname: oneOf(d, d.nodes...).name}
	case limited:
		resources["limits"] = fields{slot(workload): "1"}
		fallthrough
	case ranked:
		spec["affinity"] = d.ranking()
	}
	return fields{"metadata": fields{"labels": fields{"app": workload}}, "spec": spec}
}

func (d *drawing) ranking() fields {
	var terms []fields
	for rank, i := range d.Perm(len(d.nodes)) {
		name := fields{"key": corev1.LabelHostname, "operator": "In", "values": []string{d.nodes[i].name}}
		// No two weights differ by as much as two others, which makes a tie with the spread's score rare.
		weight := []int{100, 99, 97, 93, 88}[rank]
		terms = append(terms, fields{"weight": weight, "preference": fields{"matchExpressions": []fields{name}}})
	}
	return fields{"nodeAffinity": fields{"preferredDuringSchedulingIgnoredDuringExecution": terms}}
}

func selector(workload string) fields { return fields{"matchLabels": fields{"app": workload}} }

type set struct {
	kind, name string
	replicas   int
}

func (d *drawing) sets(count int) (sets []set) {
	for _, name := range workloadNames[:count] {
		s := set{oneOf(d, "Deployment", "Deployment", "StatefulSet", "StatefulSet", "DaemonSet"), name, d.between(1, 6)}
		spec := fields{"selector": selector(name)}
		d.maybe(30, spec, "minReadySeconds", d.between(3, 15))
		switch s.kind {
		case "Deployment":
			d.deployment(s, spec)
		case "StatefulSet":
			d.statefulSet(s, spec)
		case "DaemonSet":
			d.daemonSet(s, spec)
		}
		d.add("apps/v1", s.kind, name, spec)
		sets = append(sets, s)
	}
	return sets
}

func (d *drawing) deployment(s set, spec fields) {
	spec["replicas"] = s.replicas
	spec["template"] = d.template(s.name, oneOf(d, pinned, ranked, limited))
	switch d.IntN(5) {
	case 0:
		spec["strategy"] = fields{"type": "Recreate"}
	case 1:
		spec["strategy"] = rolling(fields{"maxSurge": 0, "maxUnavailable": oneOf[any](d, 1, 2, "10%", "50%")})
	case 2, 3:
		spec["strategy"] = rolling(fields{
			"maxSurge": oneOf[any](d, 1, 2, "30%", "100%"), "maxUnavailable": oneOf[any](d, 0, 0, 1, 2, "40%"),
		})
	}
}

func (d *drawing) statefulSet(s set, spec fields) {
	spec["replicas"] = s.replicas
	if d.chance(40) {
		// Pods that are created together reach the scheduler in any order, so each must have the same choice.
		spec["podManagementPolicy"] = "Parallel"
		spec["template"] = d.template(s.name, pinned)
	} else {
		spec["template"] = d.template(s.name, oneOf(d, pinned, ranked, limited))
	}
	limits := fields{}
	d.maybe(30, limits, "partition", d.between(1, 3))
	d.maybe(45, limits, "maxUnavailable", oneOf[any](d, 2, 3, "50%"))
	spec["updateStrategy"] = rolling(limits)
	d.maybe(15, spec, "updateStrategy", fields{"type": "OnDelete"})
}

func (d *drawing) daemonSet(s set, spec fields) {
	spec["template"] = d.template(s.name, everywhere)
	switch d.IntN(7) {
	case 0:
		spec["updateStrategy"] = fields{"type": "OnDelete"}
	case 1, 2:
		spec["updateStrategy"] = rolling(fields{"maxUnavailable": oneOf[any](d, 2, "50%", "100%")})
	case 3, 4, 5:
		spec["updateStrategy"] = rolling(fields{"maxUnavailable": 0, "maxSurge": oneOf[any](d, 1, 2, "50%")})
	}
}

func rolling(limits fields) fields { return fields{"type": "RollingUpdate", "rollingUpdate": limits} }

func (d *drawing) barePods() {
	if d.chance(60) {
		return
	}
	for i := range d.between(1, 3) {
		name := fmt.Sprint("bare-", i)
		template := d.template("bare", oneOf(d, pinned, ranked))
		d.maybe(25, template["spec"].(fields), "activeDeadlineSeconds", d.between(20, 200))
		pod := d.add("v1", "Pod", name, template["spec"].(fields))
		pod["metadata"].(fields)["labels"] = fields{"app": "bare"}
	}
	d.budgets("bare", 60)
}

// budgets gives a workload a disruption budget with some chance, and now and then a second.
func (d *drawing) budgets(workload string, percent int) {
	if !d.chance(percent) {
		return
	}
	for i := range oneOf(d, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2) {
		spec := fields{"selector": selector(workload)}
		if d.chance(50) {
			spec["minAvailable"] = oneOf[any](d, 0, 1, 2, 3, "50%", "75%", "100%")
		} else {
			spec["maxUnavailable"] = oneOf[any](d, 0, 1, 1, 1, 2, "20%", "50%")
		}
		d.maybe(30, spec, "unhealthyPodEvictionPolicy", "AlwaysAllow")
		d.add("policy/v1", "PodDisruptionBudget", fmt.Sprint(workload, "-budget-", i), spec)
	}
}

func (d *drawing) jobSpec(name string) fields {
	template := d.template(name, oneOf(d, pinned, ranked, limited))
	pod := template["spec"].(fields)
	pod["restartPolicy"] = "Never"
	d.maybe(25, pod, "activeDeadlineSeconds", d.between(5, 40))
	spec := fields{"template": template, "parallelism": d.between(1, 4)}
	if d.chance(75) {
		spec["completions"] = d.between(1, 6)
		d.maybe(30, spec, "completionMode", "Indexed")
	}
	d.maybe(60, spec, "backoffLimit", d.between(0, 4))
	d.maybe(25, spec, "activeDeadlineSeconds", d.between(20, 150))
	d.maybe(40, spec, "ttlSecondsAfterFinished", oneOf(d, 0, 20, 100))
	return spec
}

func (d *drawing) cronJob(name string) {
	job := d.jobSpec(name)
	job["parallelism"] = d.between(1, 2)
	job["completions"] = d.between(1, 2)
	spec := fields{
		"jobTemplate": fields{"spec": job},
		"schedule":    oneOf(d, "* * * * *", "*/2 * * * *", "1-59/3 * * * *", "1,2,7 0 * * 1"),
	}
	if d.chance(20) {
		// At time 0 it is 05:30 on Monday in the first zone, and 19:00 on Sunday in the second.
		zoned := oneOf(d, [2]string{"Asia/Kolkata", "31-36 5 * * *"}, [2]string{"America/New_York", "*/2 19 * * 0"})
		spec["timeZone"] = zoned[0]
		spec["schedule"] = zoned[1]
	}
	d.maybe(75, spec, "concurrencyPolicy", oneOf(d, "Forbid", "Forbid", "Replace"))
	d.maybe(40, spec, "startingDeadlineSeconds", oneOf(d, 10, 25, 100))
	d.maybe(50, spec, "successfulJobsHistoryLimit", d.between(0, 2))
	d.maybe(50, spec, "failedJobsHistoryLimit", d.between(0, 2))
	d.add("batch/v1", "CronJob", name, spec)
}
