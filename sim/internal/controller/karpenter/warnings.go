package karpenter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ksim/ksim/internal/input/annotation"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/controller/karpenter/fit"
	"github.com/ksim/ksim/sim/record"
)

// troubles is what went otherwise than a user would expect.
type troubles struct {
	// unplaced has the first pod of each workload that met each obstacle, in words.
	unplaced []unplacedPod
	// lastUnplaced remembers the obstacle of the last class in this pass, since equal pods come in runs.
	lastUnplaced struct {
		class    *cluster.Class
		pass     engine.Time
		obstacle fit.Obstacle
	}
	// expectedSince says since when each pending pod has been expected on a node that is ready.
	expectedSince map[*fleet.Pod]engine.Time
	// lostData and lostPods count evicted pods by workload: those with a local volume, and those that nothing replaces.
	lostData, lostPods map[cluster.WorkloadID]int
	fullPools          []string
	lackedSlots        bool
}

type unplacedPod struct {
	workload cluster.WorkloadID
	obstacle fit.Obstacle
	warning  string
}

// noteUnplaced returns why the last launch pass found no place for a pod.
func (k *karpenter) noteUnplaced(p *fleet.Pod) fit.Obstacle {
	last := &k.lastUnplaced
	if last.class == p.Class && last.pass == k.lastPass {
		return last.obstacle
	}
	obstacle, pool := k.solver.WhyNot(p)
	if obstacle == fit.SoldOut && len(k.soldOut) == 0 {
		obstacle = fit.AtLimit
		for _, t := range pool.Types {
			k.noteFull(t.Name, k.isAtMax(t.InstanceType))
		}
	} else if obstacle == fit.AtLimit {
		k.noteFull(pool.Name, true)
	}
	last.class, last.pass, last.obstacle = p.Class, k.lastPass, obstacle
	isKnown := func(u unplacedPod) bool { return u.workload == p.Workload && u.obstacle == obstacle }
	if obstacle <= fit.TooLarge && !slices.ContainsFunc(k.unplaced, isKnown) {
		k.unplaced = append(k.unplaced, unplacedPod{p.Workload, obstacle, k.explain(p, obstacle)})
	}
	return obstacle
}

func (k *karpenter) noteExpected(placements []fit.Placement) {
	before := k.expectedSince
	k.expectedSince = map[*fleet.Pod]engine.Time{}
	for _, placed := range placements {
		if placed.Node.IsInitialized && placed.Pod.Bound == cluster.NoNode {
			k.expectedSince[placed.Pod] = cmp.Or(before[placed.Pod], k.lastPass)
		}
	}
}

// misplacedWorkloads lists those with a pod that the scheduler has had time to bind where Karpenter expects it, and has not.
func (k *karpenter) misplacedWorkloads() (ids []cluster.WorkloadID) {
	isAsleep := !k.timer.Pending(k.next)
	for _, p := range k.Pending {
		if since, isExpected := k.expectedSince[p]; isExpected && (isAsleep || k.Engine.Now().Sub(since) > 2*retrigger) {
			ids = append(ids, p.Workload)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (k *karpenter) noteFull(pool string, isFull bool) {
	if isFull && !slices.Contains(k.fullPools, pool) {
		k.fullPools = append(k.fullPools, pool)
	}
}

func (k *karpenter) explain(p *fleet.Pod, obstacle fit.Obstacle) string {
	start := fmt.Sprintf("Karpenter found no instance type for the pod %s of %s: ", p.Origin.Name, k.workloads[p.Workload].Name)
	if obstacle == fit.NoMatchingType {
		return start + "no node pool offers one whose labels, zone and taints suit the pod and its volumes"
	}
	asked := []string{
		"cpu " + strconv.FormatFloat(float64(p.Requests[cluster.CPU])/1000, 'f', -1, 64),
		"memory " + resource.NewQuantity(p.Requests[cluster.Memory], resource.BinarySI).String(),
	}
	if gpus := p.Requests[cluster.GPU]; gpus > 0 {
		asked = append(asked, fmt.Sprint("gpu ", float64(gpus)/cluster.WholeGPU))
	}
	for r := cluster.GPU + 1; int(r) < len(p.Requests); r++ {
		if p.Requests[r] > 0 {
			asked = append(asked, fmt.Sprint(k.Resources()[r], " ", p.Requests[r]))
		}
	}
	return start + "none that it may use has room, beside DaemonSets, for " + strings.Join(asked, ", ")
}

// noteLoss follows an eviction.
func (k *karpenter) noteLoss(p *fleet.Pod) {
	if k.lostData == nil {
		k.lostData = map[cluster.WorkloadID]int{}
		k.lostPods = map[cluster.WorkloadID]int{}
	}
	if len(p.Claims) > 0 {
		k.Resolve(p)
	}
	if p.HasLocalVolume() {
		k.lostData[p.Workload]++
	}
	if !p.IsReplicated {
		k.lostPods[p.Workload]++
	}
}

func (k *karpenter) addTables(result *record.Result) {
	k.log.AddTo(result, k.cloud)
	result.PoolsAtMax = append(result.PoolsAtMax, k.fullPools...)
}

func (k *karpenter) warnings(*record.Result) (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	for _, u := range k.unplaced {
		warnings = append(warnings, u.warning)
	}
	for _, id := range k.misplacedWorkloads() {
		warn("the scheduler did not put pods of %s on the nodes where Karpenter expects them, so no other is launched; "+
			"Karpenter sees neither the room on local disks nor the scheduler's plugins, so limit their NodePool to types that suit them",
			k.workloads[id].Name)
	}
	for _, id := range slices.Sorted(maps.Keys(k.lostData)) {
		warn("data was lost: Karpenter removed nodes that held local volumes of %s (pods: %d); a volume of the kind local or "+
			"hostPath does not keep its node from consolidation, and none keeps it from expiry or an interruption",
			k.workloads[id].Name, k.lostData[id])
	}
	for _, id := range slices.Sorted(maps.Keys(k.lostPods)) {
		warn("Karpenter evicted pods of %s that no controller replaces (pods: %d), so their work is lost and the bill is lower "+
			"for it; make them Jobs, or give them the annotation %s", k.workloads[id].Name, k.lostPods[id], annotation.DoNotDisrupt)
	}
	for _, d := range k.drains {
		if d.isHeld {
			warn("Karpenter could not drain %s, which %s, since a disruption budget or do-not-disrupt holds a pod; "+
				"termination_grace_period would end that", k.cloud.Name(d.node.ID), d.why)
			break
		}
	}
	if k.standsStill() {
		warn("Karpenter never settled: the run ends after %d or more of its steps that gained nothing, "+
			"where the real one would go on for ever; set until to follow it further", mostRepeats)
	}
	if k.lackedSlots {
		warn("a launch was put off, since all of ksim's %d slots for Karpenter's nodes were taken; "+
			"a real cluster has no such limit, and autoscaler.max_nodes_total raises it", len(k.spec.Slots))
	}
	return warnings
}
