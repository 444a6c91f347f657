package decide

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
)

// Cache is the scheduler's belief about where pods are, with a Decider for each of its profiles.
type Cache struct {
	*cluster.State
	deciders  []*Decider
	names     []string
	trackers  []plugins.Tracker
	start     int // where the next search begins, whatever the profile
	placed    int
	nominees  [][]*Resident // by node
	nominated int

	// The rest is kept only if some pod can preempt another.
	byNode     [][]*Resident
	versions   []int         // by node: how often it has changed
	priorities map[int32]int // placed pods by priority
	offsets    engine.Stream
	lesser     []*Resident // a buffer
}

// Resident is a pod that the cache knows.
type Resident struct {
	plugins.Pod
	Ref state.PodRef
	// Node is where the pod is counted, and Nominated where room is being made for it. Either may be cluster.NoNode.
	Node, Nominated cluster.NodeID
	Devices         cluster.Devices
	// Started is when the pod got its node. Of two victims, the later goes first.
	Started engine.Time
	// Preempted is set once the pod is chosen as a victim.
	Preempted bool
}

// NewCache returns a cache over a state that holds no pods. Config.Profile is not used.
func NewCache(state *cluster.State, profiles []profile.Profile, config Config, preemption bool) *Cache {
	c := &Cache{State: state, nominees: make([][]*Resident, len(state.Nodes())), offsets: config.Draws.Name("preemption").Stream()}
	for _, config.Profile = range profiles {
		own := config
		if config.Profile.Percentage != nil {
			own.Percentage = *config.Profile.Percentage
		}
		d := New(&state.View, own)
		d.cache = c
		c.deciders, c.names = append(c.deciders, d), append(c.names, config.Profile.Name)
		c.trackers = append(c.trackers, config.Profile.Trackers...)
	}
	if preemption {
		c.versions = make([]int, len(state.Nodes()))
		c.byNode, c.priorities = make([][]*Resident, len(state.Nodes())), map[int32]int{}
	}
	return c
}

// DeciderFor returns the Decider of the profile that a pod names, or nil if there is none.
// A pod that names none gets the first, as does one whose name is only the API server's default.
func (c *Cache) DeciderFor(pod *plugins.Pod) *Decider {
	if name := pod.Spec.SchedulerName; name == "" || name == corev1.DefaultSchedulerName {
		return c.deciders[0]
	}
	if i := slices.Index(c.names, pod.Spec.SchedulerName); i >= 0 {
		return c.deciders[i]
	}
	return nil
}

// Placed counts the pods that are on nodes.
func (c *Cache) Placed() int { return c.placed }

// Place counts a pod on a node.
func (c *Cache) Place(r *Resident, node cluster.NodeID, devices cluster.Devices, now engine.Time) {
	c.Nominate(r, cluster.NoNode)
	r.Node, r.Devices, r.Started = node, devices, now
	c.count(r, node, 1)
	if c.placed++; c.byNode != nil {
		c.byNode[node] = append(c.byNode[node], r)
		c.priorities[r.Priority]++
	}
	c.NodeChanged(node)
}

// Unplace undoes Place.
func (c *Cache) Unplace(r *Resident) {
	c.count(r, r.Node, -1)
	if c.placed--; c.byNode != nil {
		c.byNode[r.Node] = without(c.byNode[r.Node], r)
		if c.priorities[r.Priority]--; c.priorities[r.Priority] == 0 {
			delete(c.priorities, r.Priority)
		}
	}
	c.NodeChanged(r.Node)
	r.Node, r.Devices, r.Preempted = cluster.NoNode, 0, false
}

func without(residents []*Resident, r *Resident) []*Resident {
	i := slices.Index(residents, r)
	return slices.Delete(residents, i, i+1)
}

// SetTerminating notes that a placed pod is on its way out. It holds its room until it has gone.
func (c *Cache) SetTerminating(r *Resident) {
	c.count(r, r.Node, -1)
	r.Terminating = true
	c.count(r, r.Node, 1)
	c.NodeChanged(r.Node)
}

// count changes the totals alone. A trial that undoes it again need tell nobody.
func (c *Cache) count(r *Resident, node cluster.NodeID, delta int) {
	if delta > 0 {
		c.Add(node, r.Class, r.Devices)
	} else {
		c.Remove(node, r.Class, r.Devices)
	}
	for _, tracker := range c.trackers {
		tracker.Track(&r.Pod, node, delta)
	}
}

// NodeChanged must follow any other change to a node's State.
func (c *Cache) NodeChanged(node cluster.NodeID) {
	if c.byNode != nil {
		c.versions[node]++
	}
	for _, d := range c.deciders {
		d.NodeChanged(node)
	}
}

// NodesJoined must follow each change to the set of nodes that are present.
func (c *Cache) NodesJoined() {
	for _, d := range c.deciders {
		d.NodesJoined()
	}
}

// Decide picks a node for a pod, trying first the one that it is nominated to.
func (c *Cache) Decide(d *Decider, r *Resident) Decision {
	if r.Nominated != cluster.NoNode && d.position[r.Nominated] >= 0 && d.judgeOne(&r.Pod, r.Nominated) == accepted {
		return Decision{Node: r.Nominated, Examined: 1}
	}
	c.ownRoom(r)
	defer c.ownRoom(r)
	d.start = c.start % max(1, len(d.order))
	decision := d.Decide(&r.Pod)
	c.start = d.start
	return decision
}

// Probe is Decider.Probe for a pod that may be nominated.
func (c *Cache) Probe(d *Decider, r *Resident) *Diagnosis {
	c.ownRoom(r)
	defer c.ownRoom(r)
	return d.Probe(&r.Pod)
}
