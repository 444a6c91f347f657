// Follows pkg/scheduler/backend/cache, v1.37.

package decide

import (
	"iter"
	"slices"
	"time"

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
	// Describe must be set if a profile has a Preemptor.
	Describe func(*PodInfo) plugins.PodInfo

	config       Config
	deciders     []*Decider
	profileNames []string
	trackers     []plugins.Tracker
	start        int // the position at which the next search begins, whatever the profile
	podCount     int
	resolved     resolvedClasses

	nominated      [][]*PodInfo // by node
	nominatedCount int

	// trials[:openTrials] are open, the outermost first. The rest are kept for reuse.
	trials     []*Trial
	openTrials int

	// The rest is kept only if some pod can preempt another.
	podsOn         [][]*PodInfo // by node
	podsByPriority map[int32]int
	offsets        engine.Stream // where each search for victims begins
	removed        []removedPod  // a buffer
	// protectedFor is the time until the first of the protections ends that the search in hand has met, or 0.
	protectedFor time.Duration
}

// PodInfo is a pod that the cache knows.
type PodInfo struct {
	plugins.Pod
	Ref state.PodRef
	// Node is where the pod is counted, and Nominated where room is being made for it. Either may be cluster.NoNode.
	Node, Nominated cluster.NodeID
	Devices         cluster.Devices
	// Started is when the pod got its node. Of two victims, the later goes first.
	Started engine.Time
	// Preempted is set once the pod is chosen as a victim.
	Preempted bool
	// movedBy is the depth of the innermost open Trial that has moved the pod, or 0.
	movedBy int32
}

// NewCache returns a cache over a state that holds no pods. Config.Profile is not used.
// Preempt finds victims only if preemption is set.
func NewCache(nodes *cluster.State, profiles []profile.Profile, config Config, preemption bool) *Cache {
	c := &Cache{
		State:     nodes,
		config:    config,
		nominated: make([][]*PodInfo, len(nodes.Nodes())),
		offsets:   config.Draws.Name("preemption").Stream(),
	}
	for _, p := range profiles {
		d := New(&nodes.View, config.with(p))
		d.cache = c
		c.deciders = append(c.deciders, d)
		c.profileNames = append(c.profileNames, p.Name)
		c.trackers = append(c.trackers, p.Trackers...)
	}
	if preemption {
		c.podsOn = make([][]*PodInfo, len(nodes.Nodes()))
		c.podsByPriority = map[int32]int{}
	}
	return c
}

func (c Config) with(p profile.Profile) Config {
	c.Profile = p
	if p.Percentage != nil {
		c.Percentage = *p.Percentage
	}
	return c
}

// ReplacePlugins goes on with new instances of the same profiles' plugins, and tells them of the pods that have a node.
func (c *Cache) ReplacePlugins(profiles []profile.Profile, placed iter.Seq[*PodInfo]) {
	c.trackers = nil
	for i, p := range profiles {
		d, was := c.deciders[i], *c.deciders[i]
		*d = *New(&c.View, c.config.with(p))
		d.cache = c
		d.ties = was.ties
		c.trackers = append(c.trackers, p.Trackers...)
	}
	for p := range placed {
		for _, tracker := range c.trackers {
			tracker.Track(&p.Pod, p.Node, 1)
		}
	}
}

// DeciderFor returns the Decider of the profile that a pod names, or nil if there is none.
// A pod that names none gets the first, as does one whose name is only the API server's default.
func (c *Cache) DeciderFor(pod *plugins.Pod) *Decider {
	if name := pod.Spec.SchedulerName; name == "" || name == corev1.DefaultSchedulerName {
		return c.deciders[0]
	}
	if i := slices.Index(c.profileNames, pod.Spec.SchedulerName); i >= 0 {
		return c.deciders[i]
	}
	return nil
}

// DefaultDecider returns the Decider of the first profile.
func (c *Cache) DefaultDecider() *Decider { return c.deciders[0] }

// PodCount counts the pods that are on nodes.
func (c *Cache) PodCount() int { return c.podCount }

// AddPod counts a pod on a node, and ends its nomination.
func (c *Cache) AddPod(p *PodInfo, node cluster.NodeID, devices cluster.Devices, now engine.Time) {
	c.Nominate(p, cluster.NoNode)
	p.Node = node
	p.Devices = devices
	p.Started = now
	c.count(p, 1)
	c.podCount++
	if c.podsOn != nil {
		c.podsOn[node] = append(c.podsOn[node], p)
		c.podsByPriority[p.Priority]++
	}
	c.NodeChanged(node)
}

// RemovePod undoes AddPod.
func (c *Cache) RemovePod(p *PodInfo) {
	c.count(p, -1)
	c.podCount--
	if c.podsOn != nil {
		c.podsOn[p.Node] = without(c.podsOn[p.Node], p)
		c.podsByPriority[p.Priority]--
		if c.podsByPriority[p.Priority] == 0 {
			delete(c.podsByPriority, p.Priority)
		}
	}
	c.NodeChanged(p.Node)
	p.Node = cluster.NoNode
	p.Devices = 0
	p.Preempted = false
}

func without(pods []*PodInfo, p *PodInfo) []*PodInfo {
	i := slices.Index(pods, p)
	return slices.Delete(pods, i, i+1)
}

// SetTerminating notes that a placed pod is on its way out. It holds its room until it has gone.
func (c *Cache) SetTerminating(p *PodInfo) {
	c.count(p, -1)
	p.Terminating = true
	c.count(p, 1)
	c.NodeChanged(p.Node)
}

// SetClass gives a placed pod another class, which differs only in its claims.
func (c *Cache) SetClass(p *PodInfo, class *cluster.Class) {
	c.count(p, -1)
	p.Class = class
	c.count(p, 1)
	c.NodeChanged(p.Node)
}

// count adds a pod to the totals of its node and of the plugins, or with a delta of -1 takes it out of them.
// It does not tell the memos.
func (c *Cache) count(p *PodInfo, delta int) {
	if delta > 0 {
		c.Add(p.Node, p.Class, p.Devices)
	} else {
		c.Remove(p.Node, p.Class, p.Devices)
	}
	for _, tracker := range c.trackers {
		tracker.Track(&p.Pod, p.Node, delta)
	}
}

// NodeChanged must follow any other change to a node's State.
func (c *Cache) NodeChanged(node cluster.NodeID) {
	for _, d := range c.deciders {
		d.NodeChanged(node)
	}
}

// NodeSetChanged must also follow when the given nodes have joined or left.
func (c *Cache) NodeSetChanged(nodes ...cluster.NodeID) {
	for _, d := range c.deciders {
		d.NodeSetChanged(nodes...)
	}
}

// Decide picks a node for a pod, trying first the one that it is nominated to.
func (c *Cache) Decide(d *Decider, p *PodInfo) Decision {
	if node := p.Nominated; node != cluster.NoNode && d.isPresent[node] && d.filterNode(&p.Pod, node) == accepted {
		return Decision{Node: node, Examined: 1}
	}
	c.invalidateNominatedNode(p)
	defer c.invalidateNominatedNode(p)
	d.start = c.start % max(1, d.present)
	decision := d.Decide(&p.Pod)
	c.start = d.start
	return decision
}

// Probe is Decider.Probe for a pod that may be nominated.
func (c *Cache) Probe(d *Decider, p *PodInfo) *Diagnosis {
	c.invalidateNominatedNode(p)
	defer c.invalidateNominatedNode(p)
	return d.Probe(&p.Pod)
}
