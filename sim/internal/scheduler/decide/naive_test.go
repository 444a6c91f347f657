package decide_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

// naive is the scheduler as one would first write it. It remembers nothing but
// which pods are where, and shares no code with the Decider or the built-in plugins.
type naive struct {
	nodes      []*node
	filters    []check
	weights    map[string]int64
	pack       bool
	percentage int
	start      int
	ties       engine.Stream
	rank       []int // for fixed ties
}

type node struct {
	id                         int
	zone, model                string
	cpu, memory, slots         int64
	gpus                       int
	fast, tainted, discouraged bool
	absent, cordoned           bool
	pods                       []*placed
}

type pod struct {
	cpu, memory, gpu int64
	habits
}

// habits is what a pod has from its template.
type habits struct{ needsFast, likesFast, tolerant, needsT4, needsDisk, shy bool }

type placed struct {
	*pod
	devices []int
}

// check is a filter: its objections to a node, and what they are charged to.
type check func(*pod, *node) ([]string, record.Cause)

type outcome struct {
	Node, Examined int
	Message        string
	Cause          record.Cause
}

func (n *node) sum(of func(*pod) int64) (total int64) {
	for _, p := range n.pods {
		total += of(p.pod)
	}
	return total
}

func cpuOf(p *pod) int64    { return p.cpu }
func memoryOf(p *pod) int64 { return p.memory }
func gpuOf(p *pod) int64    { return p.gpu }

// devicesFor returns the GPUs that a pod would take, or nil.
func (n *node) devicesFor(p *pod) []int {
	used := make([]int64, n.gpus)
	for _, other := range n.pods {
		for _, d := range other.devices {
			used[d] += min(other.gpu, 1000)
		}
	}
	var fitting []int
	for d := range used {
		if used[d]+min(p.gpu, 1000) <= 1000 {
			fitting = append(fitting, d)
		}
	}
	slices.SortStableFunc(fitting, func(a, b int) int { return int(used[b] - used[a]) })
	if count := int(math.Ceil(float64(p.gpu) / 1000)); count <= len(fitting) {
		return fitting[:count]
	}
	return nil
}

func when(rejected bool, reason string) []string {
	if rejected {
		return []string{reason}
	}
	return nil
}

func checkCordon(p *pod, n *node) ([]string, record.Cause) {
	return when(n.cordoned && !p.tolerant, "node(s) were unschedulable"), record.CauseConstraints
}

// A cordoned node has a taint too.
func checkTaints(p *pod, n *node) ([]string, record.Cause) {
	return when((n.tainted || n.cordoned) && !p.tolerant, "node(s) had untolerated taint(s)"), record.CauseConstraints
}

func checkSelector(p *pod, n *node) ([]string, record.Cause) {
	return when(p.needsFast && !n.fast, "node(s) didn't match Pod's node affinity/selector"), record.CauseConstraints
}

func checkRoom(p *pod, n *node) ([]string, record.Cause) {
	return slices.Concat(
		when(int64(len(n.pods)) >= n.slots, "Too many pods"),
		when(n.sum(cpuOf)+p.cpu > n.cpu, "Insufficient cpu"),
		when(n.sum(memoryOf)+p.memory > n.memory, "Insufficient memory"),
		when(n.sum(gpuOf)+p.gpu > 1000*int64(n.gpus), "Insufficient gpu"),
	), record.CauseNodeCapacity
}

func checkGPUs(p *pod, n *node) ([]string, record.Cause) {
	if p.gpu > 0 && p.needsT4 && n.model != "T4" {
		return []string{"node(s) didn't have an accepted GPU model"}, record.CauseConstraints
	}
	return when(p.gpu > 0 && n.devicesFor(p) == nil, "node(s) had their free GPU split across devices"), record.CauseNodeCapacity
}

// order takes the first node of each zone, then the second of each, and so on.
func (s *naive) order() []*node {
	var zones []string
	var order []*node
	seen, place := map[string]int{}, make([]int, len(s.nodes))
	for _, n := range s.nodes {
		if n.absent {
			continue
		}
		if seen[n.zone]++; seen[n.zone] == 1 {
			zones = append(zones, n.zone)
		}
		place[n.id] = seen[n.zone]*len(s.nodes) + slices.Index(zones, n.zone)
		order = append(order, n)
	}
	slices.SortFunc(order, func(a, b *node) int { return place[a.id] - place[b.id] })
	return order
}

func (s *naive) wanted(nodes int) int {
	switch {
	case len(s.weights) == 0:
		return 1
	case nodes < 100:
		return nodes
	case s.percentage > 0:
		return max(100, nodes*s.percentage/100)
	}
	return max(100, nodes*max(5, 50-nodes/125)/100)
}

func (s *naive) fits(p *pod, n *node) bool {
	return !slices.ContainsFunc(s.filters, func(filter check) bool {
		reasons, _ := filter(p, n)
		return len(reasons) > 0
	})
}

func (s *naive) decide(p *pod) outcome {
	order := s.order()
	var feasible []*node
	examined := 0
	for ; examined < len(order); examined++ {
		if n := order[(s.start+examined)%len(order)]; s.fits(p, n) {
			if len(feasible) == s.wanted(len(order)) {
				break
			}
			feasible = append(feasible, n)
		}
	}
	if len(feasible) == 0 {
		return s.explain(p)
	}
	s.start = (s.start + examined) % len(order)

	totals := s.score(p, feasible)
	var best []*node
	for top, i := slices.Max(totals), 0; i < len(totals); i++ {
		if totals[i] == top {
			best = append(best, feasible[i])
		}
	}
	if s.rank != nil {
		return outcome{Node: slices.MinFunc(best, func(a, b *node) int { return s.rank[a.id] - s.rank[b.id] }).id, Examined: examined}
	}
	return outcome{Node: best[s.ties.IntN(len(best))].id, Examined: examined}
}

// explain is for a pod that fits nowhere.
func (s *naive) explain(p *pod) outcome {
	order := s.order()
	if len(order) == 0 {
		return outcome{Node: -1, Message: "no nodes available to schedule pods", Cause: record.CauseNodeCapacity}
	}
	counts := map[string]int{}
	diskAlone, roomAlone := false, false
	for _, n := range order {
		var causes []record.Cause
		for _, filter := range s.filters {
			reasons, cause := filter(p, n)
			if len(causes) == 0 {
				for _, reason := range reasons {
					counts[reason]++
				}
			}
			if len(reasons) > 0 && !slices.Contains(causes, cause) {
				causes = append(causes, cause)
			}
		}
		diskAlone = diskAlone || slices.Equal(causes, []record.Cause{record.CauseDiskCapacity})
		roomAlone = roomAlone || !slices.Contains(causes, record.CauseConstraints)
	}
	parts := slices.Collect(maps.Keys(counts))
	for i, reason := range parts {
		parts[i] = fmt.Sprint(counts[reason], " ", reason)
	}
	slices.Sort(parts)
	o := outcome{-1, len(order), fmt.Sprintf("0/%d nodes are available: %s", len(order), strings.Join(parts, ", ")), record.CauseConstraints}
	if diskAlone {
		o.Cause = record.CauseDiskCapacity
	} else if roomAlone {
		o.Cause = record.CauseNodeCapacity
	}
	return o
}

func (s *naive) score(p *pod, nodes []*node) []int64 {
	totals := make([]int64, len(nodes))
	for i, n := range nodes {
		totals[i] = s.weights["NodeResourcesFit"]*s.allocation(p, n) + s.weights["Neighbour"]*s.neighbourScore(p, n) + s.weights["Negative"]*negativeScore(p, n)
		if p.cpu > 0 || p.memory > 0 {
			totals[i] += s.weights["NodeResourcesBalancedAllocation"] * (50 + (50+balance(n, p.cpu, p.memory)-balance(n, 0, 0))/2)
		}
		// With one soft taint and one preferred term, scaling leaves 0 or 100.
		if !n.discouraged || p.tolerant {
			totals[i] += s.weights["TaintToleration"] * 100
		}
		if p.likesFast && n.fast {
			totals[i] += s.weights["NodeAffinity"] * 100
		}
	}
	return totals
}

func (s *naive) allocation(p *pod, n *node) int64 {
	cpu, memory := n.sum(cpuOf)+p.cpu, n.sum(memoryOf)+p.memory
	if !s.pack {
		cpu, memory = n.cpu-cpu, n.memory-memory
	}
	return (100*cpu/n.cpu + 100*memory/n.memory) / 2
}

func balance(n *node, cpu, memory int64) int64 {
	deviation := math.Abs(float64(n.sum(cpuOf)+cpu)/float64(n.cpu)-float64(n.sum(memoryOf)+memory)/float64(n.memory)) / 2
	return int64((1 - deviation) * 100)
}

// The rest are made-up rules, which both schedulers get, for the kinds of plugin that no built-in one is.

func checkDisk(p *pod, n *node) ([]string, record.Cause) {
	return when(p.needsDisk && (n.id%40 != 0 || len(n.pods) > 0), "node(s) had no disk"), record.CauseDiskCapacity
}

func negativeScore(_ *pod, n *node) int64 { return -1000 - int64(len(n.pods)%3) }

// checkNeighbour and neighbourScore look at another node, so caching them would be wrong.
func (s *naive) checkNeighbour(p *pod, n *node) ([]string, record.Cause) {
	return when(p.shy && s.neighbourScore(p, n) > 0, "node(s) had a busy neighbour"), record.CauseConstraints
}

func (s *naive) neighbourScore(_ *pod, n *node) int64 {
	return 10 * int64(len(s.nodes[(n.id+1)%len(s.nodes)].pods))
}
