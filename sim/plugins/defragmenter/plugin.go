// Package defragmenter moves small pods out of the way of a large one that fits nowhere, though the cluster has the room.
//
// It is ksim's own, and the example of a plugins.Rescheduler. It cannot churn: it evicts only for a pod that waits,
// only pods that are smaller than that one, and only if each of them fits on another node.
package defragmenter

import (
	"cmp"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Name is the plugin's name.
const Name = "Defragmenter"

type defragmenter struct {
	view      *cluster.View
	evictions *float64
	args      struct {
		Period       time.Duration `key:"period" default:"1m" min:"1s"`
		MinWait      time.Duration `key:"min_wait" default:"1m"`
		MaxEvictions int           `key:"max_evictions" default:"8" min:"1"`
		MoveJobs     bool          `key:"move_jobs"`
	}
}

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	d := &defragmenter{view: env.View, evictions: env.Metric("evictions", record.Lower)}
	return plugins.Plugin{Rescheduler: d}, env.Decode(&d.args)
}

func (d *defragmenter) Period() time.Duration { return d.args.Period }

// Reschedule helps one pod a pass, and none while room is being made, since two plans could count on the same space.
func (d *defragmenter) Reschedule(pass plugins.Pass) (again bool) {
	waiting := pass.Unschedulable()
	if len(waiting) == 0 || slices.ContainsFunc(waiting, func(pod plugins.PodInfo) bool { return pod.Node != cluster.NoNode }) {
		return false
	}
	slices.SortStableFunc(waiting, func(a, b plugins.PodInfo) int { return cmp.Compare(b.Priority, a.Priority) })
	p := newPlanner(d, pass)
	tried := map[*cluster.Class]bool{}
	for _, pod := range waiting {
		// Room for one member of a gang would not start it, and a packing experiment's pod is not tried again.
		if pod.Gang != nil || pod.Fills || pod.Only != nil || tried[pod.Class] {
			continue
		}
		if pod.Age < d.args.MinWait {
			again = true
			continue
		}
		tried[pod.Class] = true
		if victims := p.plan(pod.Pod); victims != nil {
			for _, victim := range victims {
				pass.Evict(victim.Pod, pod.Pod)
			}
			*d.evictions += float64(len(victims))
			return false
		}
	}
	return again
}

// canMove reports whether a pod would come back on another node, and take no data and no gang down with it.
func (d *defragmenter) canMove(pod plugins.PodInfo) bool {
	comesBack := pod.Owner == scenario.KindDeployment || pod.Owner == scenario.KindStatefulSet ||
		pod.Owner == scenario.KindJob && d.args.MoveJobs
	return comesBack && pod.Gang == nil && pod.NamedNode == nil && len(pod.Claims) == 0
}
