// Package podtopologyspread keeps the matching pods even over the domains of a
// label: as a rule for hard constraints, and as a preference for soft ones.
//
// Follows pkg/scheduler/framework/plugins/podtopologyspread, v1.37.
package podtopologyspread

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// Name is the plugin's name.
const Name = "PodTopologySpread"

const (
	reasonSkew = iota
	reasonMissingLabel
)

type plugin struct {
	rules map[*cluster.Template]*rules
	// countedIn lists, for each template, the counts that its pods are part of.
	countedIn map[*cluster.Template][]*count
	watch     statusWatch

	// Buffers.
	raw      []float64
	labelled []cluster.NodeID
	zeros    []int32 // for Counts.Dense and countDomains, which leave it all zeros
}

// rules is the constraints of one template.
type rules struct {
	hard, soft []constraint
	// systemDefaulted is set for the system's default constraints, which also score nodes that lack a label.
	systemDefaulted bool
}

type constraint struct {
	*count
	maxSkew, minDomains int32
	selfMatch           int32 // 1 if the pod matches its own selector
	byHost              bool
}

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	defaults, err := defaultConstraints(env)
	if err != nil {
		return plugins.Plugin{}, err
	}
	p := compile(env, defaults)
	if len(p.rules) == 0 {
		return plugins.Plugin{Filter: p, Scorer: p}, nil
	}
	return plugins.Plugin{Filter: p, Scorer: p, Tracker: p}, nil
}

func (p *plugin) Track(pod *plugins.Pod, node cluster.NodeID, delta int) {
	counts := p.countedIn[pod.Template]
	if len(counts) == 0 || pod.Terminating {
		return
	}
	p.watch.catchUp()
	p.watch.pods[node] += int32(delta)
	for _, c := range counts {
		c.add(&p.watch, node, int32(delta))
	}
}

func (*plugin) Reasons() []plugins.Reason {
	const text = "node(s) didn't match pod topology spread constraints"
	return []plugins.Reason{
		reasonSkew:         {Text: text, Wakes: plugins.PodPlaced | plugins.PodRemoved | plugins.NodeChanged},
		reasonMissingLabel: {Text: text + " (missing required label)", Wakes: plugins.NodeJoined},
	}
}

func (p *plugin) of(pod *plugins.Pod) rules {
	if r := p.rules[pod.Template]; r != nil {
		return *r
	}
	return rules{}
}

func inputs(constraints []constraint) plugins.Inputs {
	if len(constraints) == 0 {
		return plugins.Nothing
	}
	return plugins.Anything
}

func (p *plugin) FilterInputs(pod *plugins.Pod) plugins.Inputs { return inputs(p.of(pod).hard) }
func (p *plugin) ScoreInputs(pod *plugins.Pod) plugins.Inputs  { return inputs(p.of(pod).soft) }

// ReadsOnlyClass lets the scheduler conclude from one pod's failure on the others of its class.
func (*plugin) ReadsOnlyClass() {}

func (p *plugin) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	// Going backwards leaves each node with the reason of the first constraint that it fails.
	for _, c := range slices.Backward(p.of(pod).hard) {
		c.refresh(&p.watch)
		most := c.minMatchNum(c.minDomains) + c.maxSkew - c.selfMatch
		pods := c.byDomain.Dense(p.zeros)
		rejectCrowded(nodes, verdicts, c.Of, pods, most)
		c.byDomain.Release(p.zeros)
		if c.Complete {
			continue
		}
		for i, node := range nodes {
			if c.Of[node] == c.Missing {
				verdicts[i] = plugins.Because(reasonMissingLabel)
			}
		}
	}
}

// rejectCrowded turns down the nodes whose domains have more than the most pods.
// Inlined, its loop would share its registers with all of Filter, and take twice as long.
//
//go:noinline
func rejectCrowded(nodes []cluster.NodeID, verdicts []plugins.Verdict, domainOf, pods []int32, most int32) {
	verdicts = verdicts[:len(nodes)]
	for i, node := range nodes {
		verdict := verdicts[i]
		if pods[domainOf[node]] > most {
			verdict = plugins.Because(reasonSkew)
		}
		verdicts[i] = verdict
	}
}
