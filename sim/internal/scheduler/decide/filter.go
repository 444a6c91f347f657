package decide

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/plugins"
)

// filter is a plugin with its reasons indexed.
type filter struct {
	plugins.Filter
	name    string
	index   uint8
	reasons []plugins.Reason
	// firstReason is where its reasons begin in a list of those of all the filters.
	firstReason int
	// These are its reasons of the kinds NodeCapacity, DiskCapacity and VolumeReach.
	capacity, disk, volume plugins.Verdict
}

func newFilters(list []profile.Filter) (filters []filter, reasons int) {
	for index, plugin := range list {
		f := filter{
			Filter:      plugin.Filter,
			name:        plugin.Name,
			index:       uint8(index),
			reasons:     plugin.Reasons(),
			firstReason: reasons,
		}
		for i, reason := range f.reasons {
			switch reason.Kind {
			case plugins.NodeCapacity:
				f.capacity |= plugins.Because(i)
			case plugins.DiskCapacity:
				f.disk |= plugins.Because(i)
			case plugins.VolumeReach:
				f.volume |= plugins.Because(i)
			}
		}
		filters = append(filters, f)
		reasons += len(f.reasons)
	}
	return filters, reasons
}

func (f *filter) inputs(pod *plugins.Pod) plugins.Inputs {
	if declares, ok := f.Filter.(plugins.FilterInputs); ok {
		return declares.FilterInputs(pod)
	}
	return plugins.Anything
}

// classFilter is optional for a filter that declares plugins.Anything. It marks one whose answers depend on
// other nodes, but on nothing of the pod besides its class, and not on the time.
type classFilter interface{ ReadsOnlyClass() }

// rejection is the first verdict against a node, and every kind of obstacle on it.
type rejection struct {
	verdict   plugins.Verdict
	filter    uint8
	obstacles obstacles
}

// accepted stands for a node that no filter rejects.
var accepted rejection

// obstacles is a set of the kinds of reason.
type obstacles uint8

const (
	onCapacity obstacles = 1 << iota
	onDisk
	onConstraint
	onVolume
)

func (f *filter) rejection(verdict plugins.Verdict) rejection {
	r := rejection{verdict: verdict, filter: f.index}
	if verdict&f.capacity != 0 {
		r.obstacles |= onCapacity
	}
	if verdict&f.disk != 0 {
		r.obstacles |= onDisk
	}
	if verdict&f.volume != 0 {
		r.obstacles |= onVolume
	}
	if verdict&^(f.capacity|f.disk|f.volume) != 0 {
		r.obstacles |= onConstraint
	}
	return r
}

// then adds the finding of a later filter.
func (r rejection) then(later rejection) rejection {
	if r == accepted {
		return later
	}
	r.obstacles |= later.obstacles
	return r
}

// filterNode asks every filter about one node, past the memos. A pod must fit both
// with the pods that are nominated to the node and without them, since they may never come.
func (d *Decider) filterNode(pod *plugins.Pod, node cluster.NodeID) rejection {
	if r := d.filterWithNominatedPods(pod, node); r != accepted {
		return r
	}
	return d.filterAsItIs(pod, node)
}

// filterAsItIs is filterNode with no regard for nominated pods.
func (d *Decider) filterAsItIs(pod *plugins.Pod, node cluster.NodeID) rejection {
	d.single.nodes = append(d.single.nodes[:0], node)
	if rejections := d.single.runFilters(pod, d.relevantTo(pod).filters); rejections != nil {
		return rejections[0]
	}
	return accepted
}

// relevantFilters is the filters that can reject a class of pods. Most cannot.
type relevantFilters struct {
	class   *cluster.Class
	filters []*filter
	// oneNode is set if each of them declares plugins.OneNode.
	oneNode bool
	// byClass is set if each does so, or is a classFilter.
	byClass bool
}

// relevantTo remembers its last answer, since it is asked about one class many times in a row.
func (d *Decider) relevantTo(pod *plugins.Pod) *relevantFilters {
	r := &d.relevant
	if r.class == pod.Class {
		return r
	}
	*r = relevantFilters{class: pod.Class, filters: r.filters[:0], oneNode: true, byClass: true}
	for i := range d.filters {
		if inputs := d.filters[i].inputs(pod); inputs != plugins.Nothing {
			r.filters = append(r.filters, &d.filters[i])
			_, readsOnlyClass := d.filters[i].Filter.(classFilter)
			r.oneNode = r.oneNode && inputs == plugins.OneNode
			r.byClass = r.byClass && (inputs == plugins.OneNode || readsOnlyClass)
		}
	}
	return r
}
