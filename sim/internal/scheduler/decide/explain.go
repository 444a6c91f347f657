package decide

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// Explain filters every node, whatever the sampling, and scores every feasible one. It changes no later decision.
func (d *Decider) Explain(pod *plugins.Pod) []record.NodeVerdict {
	verdicts := []record.NodeVerdict{}
	var feasible []cluster.NodeID
	var rows []int // for each feasible node, its index in verdicts
	named, narrowed := d.namedNodes(pod)
	for i, node := range d.view.Nodes() {
		id := cluster.NodeID(i)
		if !d.isPresent[id] {
			continue
		}
		v := record.NodeVerdict{Name: node.Name}
		switch r := d.filterNode(pod, id); {
		case narrowed && !slices.Contains(named, id):
			v.Plugin = nodeAffinity
			v.Reasons = []string{notNamedReason}
		case r == accepted:
			v.Feasible = true
			v.Scores = map[string]int64{}
			v.Total = new(int64)
			feasible = append(feasible, id)
			rows = append(rows, len(verdicts))
		default:
			f := &d.filters[r.filter]
			for i, reason := range f.reasons {
				if r.verdict&plugins.Because(i) != 0 {
					v.Plugin = f.name
					v.Reasons = append(v.Reasons, reason.Text)
				}
			}
		}
		verdicts = append(verdicts, v)
	}
	if len(feasible) == 0 {
		return verdicts
	}
	for _, s := range d.scorers {
		scores := make([]int64, len(feasible))
		s.Score(pod, feasible, scores)
		for i, score := range scores {
			if score != 0 || scoreInputs(s, pod) != plugins.Nothing {
				v := &verdicts[rows[i]]
				v.Scores[s.Name] = s.Weight * score
				*v.Total += s.Weight * score
			}
		}
	}
	return verdicts
}
