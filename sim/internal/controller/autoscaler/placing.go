package autoscaler

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
)

// Follows pkg/simulator/scheduling and pkg/core/podlistprocessor.

// placePendingPods puts the waiting pods wherever they fit, upcoming nodes included, and returns the rest.
func (a *autoscaler) placePendingPods(trial *decide.Trial) (unfit []*fleet.Pod) {
	var pods []*fleet.Pod
	for _, p := range a.Pending {
		if p.Nominee != cluster.NoNode && a.Status(p.Nominee)&cluster.Absent == 0 {
			a.host(trial, p, p.Nominee)
		} else if a.Resolve(p) {
			pods = append(pods, p)
		}
	}
	for _, r := range a.removals {
		for _, p := range a.PodsOn(r.node) {
			if p.IsReplicated && !p.StaysWithNode() && !p.Terminating {
				trial.Remove(&p.PodInfo)
				a.Resolve(p)
				pods = append(pods, p)
			}
		}
	}

	// The real order is that of a map. It packs worse than the estimate did, so mixed sizes get more nodes than they need.
	a.random.Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
	slices.SortStableFunc(pods, func(p, q *fleet.Pod) int { return cmp.Compare(q.Priority, p.Priority) })

	roomy := a.withRoomForAny(pods...)
	fitsNowhere := map[*cluster.Class]bool{}
	for _, p := range pods {
		id := cluster.NoNode
		if !fitsNowhere[p.Class] {
			id = a.firstFit(roomy, func(id cluster.NodeID) bool {
				n := &a.nodes[id]
				return n.exists && n.removal == nil && a.Fits(trial, p, id) && (!a.needsReportedRoom(p) || !a.IsUpcoming(id))
			})
		}
		if id == cluster.NoNode {
			fitsNowhere[p.Class] = true
			unfit = append(unfit, p)
			continue
		}
		a.host(trial, p, id)
		if a.IsUpcoming(id) {
			a.Waits.AwaitNode(p.Ref, true)
			a.ticker.Wake() // In another order they may not all fit.
		}
	}
	return unfit
}

// withRoomForAny returns the places in a.known of the nodes that have the CPU and memory for the least of some pods.
// Most nodes have not, and so are looked at once, and not for each pod. The result holds until the next call.
func (a *autoscaler) withRoomForAny(pods ...*fleet.Pod) []int {
	if len(pods) == 0 {
		return nil
	}
	cpu, memory := pods[0].Requests[cluster.CPU], pods[0].Requests[cluster.Memory]
	for _, p := range pods {
		cpu = min(cpu, p.Requests[cluster.CPU])
		memory = min(memory, p.Requests[cluster.Memory])
	}
	a.roomy = a.roomy[:0]
	for at, id := range a.known {
		if (cpu == 0 || cpu <= a.Use(id, cluster.CPU).Free()) && (memory == 0 || memory <= a.Use(id, cluster.Memory).Free()) {
			a.roomy = append(a.roomy, at)
		}
	}
	return a.roomy
}

// firstFit searches some places in a.known, from the one after that which the last search found.
func (a *autoscaler) firstFit(places []int, fits func(cluster.NodeID) bool) cluster.NodeID {
	next, _ := slices.BinarySearch(places, a.lastUsed+1)
	for _, part := range [...][]int{places[next:], places[:next]} {
		for _, at := range part {
			if fits(a.known[at]) {
				a.lastUsed = at
				return a.known[at]
			}
		}
	}
	return cluster.NoNode
}

// needsReportedRoom reports whether a pod cannot go to a node that does not exist yet, since that has reported no room on its disks.
func (a *autoscaler) needsReportedRoom(p *fleet.Pod) bool {
	return len(p.Volumes) > 0 && a.config.StorageCapacityTracking
}

// host puts a pod on a node for the rest of the loop.
func (a *autoscaler) host(trial *decide.Trial, p *fleet.Pod, id cluster.NodeID) {
	a.Place(trial, p, id)
	a.addGuest(p, id)
}

func (a *autoscaler) addGuest(p *fleet.Pod, id cluster.NodeID) {
	if len(a.nodes[id].guests) == 0 {
		a.hosts = append(a.hosts, id)
	}
	a.nodes[id].guests = append(a.nodes[id].guests, p)
}

func (a *autoscaler) clearGuests() {
	for _, id := range a.hosts {
		a.nodes[id].guests = a.nodes[id].guests[:0]
	}
	a.hosts = a.hosts[:0]
}
