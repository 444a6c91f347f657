package controllers_test

import (
	"fmt"
	"time"

	"github.com/ksim/ksim/conformance/internal/controlplane"
)

type event = controlplane.Event

// rollouts changes sets, often while an earlier change is under way.
func (d *drawing) rollouts() {
	d.cluster(oneOf(d, []int{3}, []int{2, 2}, []int{2, 2, 1})...)
	for _, set := range d.sets(3) {
		at := time.Duration(0)
		for range d.between(1, 4) {
			at = at.Truncate(time.Second) + oneOf(d, d.moment(3, 30), d.moment(40, 130))
			d.change(set, at)
		}
	}
}

func (d *drawing) drains() {
	d.cluster(oneOf(d, []int{3}, []int{2, 1}, []int{2, 2})...)
	for _, set := range d.sets(3) {
		d.budgets(set.name, 85)
		if d.chance(35) {
			d.change(set, d.moment(20, 250))
		}
	}
	d.barePods()
	for range d.between(1, 3) {
		d.drain(oneOf(d, d.moment(3, 30), d.moment(30, 300), d.moment(30, 300)))
	}
}

func (d *drawing) failures() {
	d.Until = 15 * time.Minute
	d.cluster(oneOf(d, []int{2}, []int{3}, []int{2, 2}, []int{1, 1, 1}, []int{4}, []int{4, 1})...)
	for _, set := range d.sets(2) {
		// A DaemonSet rolls its nodes in any order, which matters until the last failure has been noticed.
		earliest := 60
		if set.kind == "DaemonSet" {
			earliest = 420
		}
		if d.chance(40) {
			d.change(set, d.moment(earliest, 500))
		}
	}
	d.barePods()
	if d.chance(20) {
		d.event(event{At: d.moment(60, 200), Do: "remove_nodes", Node: oneOf(d, d.nodes...).name})
		return
	}
	d.failNodes(oneOf(d, 1, 2, 3, 3, len(d.nodes)))
}

func (d *drawing) jobs() {
	d.cluster(oneOf(d, []int{2}, []int{2, 1})...)
	d.Duration = d.moment(15, 70)
	for _, name := range workloadNames {
		spec := d.jobSpec(name)
		d.add("batch/v1", "Job", name, spec)
		d.budgets(name, 25)
		switch d.IntN(8) {
		case 0:
			spec["suspend"] = true
			d.event(event{At: d.moment(10, 100), Do: "resume", Workload: name})
		case 1, 2:
			d.event(event{At: d.moment(5, 60), Do: "suspend", Workload: name, For: d.moment(3, 90)})
		case 3:
			d.event(event{At: d.moment(5, 100), Do: "delete", Workload: name})
		}
	}
	switch d.IntN(4) {
	case 0, 1:
		d.drain(d.moment(5, 80))
	case 2:
		d.failNodes(1)
	}
}

func (d *drawing) cronJobs() {
	d.Until = 12 * time.Minute
	d.cluster(2)
	d.Duration = oneOf(d, d.moment(10, 50), d.moment(65, 170))
	for _, name := range workloadNames[:2] {
		d.cronJob(name)
		switch d.IntN(6) {
		case 0, 1, 2:
			d.event(event{At: d.moment(30, 300), Do: "suspend", Workload: name, For: d.moment(40, 250)})
		case 3:
			d.event(event{At: d.moment(200, 600), Do: "delete", Workload: name})
		}
	}
}

// change does something to a set.
func (d *drawing) change(s set, at time.Duration) {
	e := event{At: at, Do: "rollout", Workload: s.name}
	switch roll := d.IntN(100); {
	case roll < 30 && s.kind != "DaemonSet":
		e.Do = "scale"
		e.Count = int32(d.between(0, 8))
	case roll < 45 && s.kind == "StatefulSet":
		e.Do = "delete"
		e.Name = fmt.Sprint(s.name, "-", d.IntN(s.replicas))
	case roll >= 96:
		e.Do = "delete"
	default:
		e.CPU = oneOf(d, "", "", "", "20m", "20m", tooManyCores)
	}
	d.event(e)
}

func (d *drawing) drain(at time.Duration) {
	e := event{At: at, Do: oneOf(d, "drain", "drain", "drain", "drain", "cordon")}
	if d.chance(20) {
		e.Zone = oneOf(d, d.nodes...).zone
	} else {
		e.Node = oneOf(d, d.nodes...).name
	}
	if d.chance(70) {
		e.For = d.moment(20, 200)
	}
	d.event(e)
}

// failNodes fails nodes one after another, since those that fail together are tainted in any order.
// ksim's node monitor has no period. So each fails at a pass of the real one, and is back just before another.
func (d *drawing) failNodes(count int) {
	const monitorPeriod = 5 * time.Second
	at := time.Duration(d.between(3, 24)) * monitorPeriod
	for _, i := range d.Perm(len(d.nodes))[:min(count, len(d.nodes))] {
		passes := oneOf(d, d.between(2, 8), d.between(12, 60), d.between(72, 120), d.between(72, 120), 720)
		length := time.Duration(passes)*monitorPeriod - time.Duration(d.between(10, 90))*time.Millisecond
		d.event(event{At: at, Do: "fail_node", Node: d.nodes[i].name, For: length})
		at += time.Duration(oneOf(d, 1, 1, 1, 3, 12)) * monitorPeriod
	}
}
