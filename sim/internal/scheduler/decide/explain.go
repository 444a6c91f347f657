package decide

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// Explain judges every node, whatever the sampling, and scores every feasible one. It changes no later decision.
func (d *Decider) Explain(pod *plugins.Pod) []record.NodeVerdict {
	verdicts := []record.NodeVerdict{}
	var feasible []cluster.NodeID
	var rows []int
	named, narrowed := d.namedNodes(pod)
	for i, node := range d.view.Nodes() {
		id := cluster.NodeID(i)
		if d.position[id] < 0 {
			continue
		}
		v := record.NodeVerdict{Name: node.Name}
		switch r := d.judgeOne(pod, id); {
		case narrowed && !slices.Contains(named, id):
			v.Plugin, v.Reasons = nodeAffinity, []string{otherNodes}
		case r == accepted:
			v.Feasible, v.Scores, v.Total = true, map[string]int64{}, new(int64)
			feasible, rows = append(feasible, id), append(rows, len(verdicts))
		default:
			f := &d.filters[r.filter]
			for i, reason := range f.reasons {
				if r.verdict&plugins.Because(i) != 0 {
					v.Plugin, v.Reasons = f.name, append(v.Reasons, reason.Text)
				}
			}
		}
		verdicts = append(verdicts, v)
	}
	for i := 0; i < len(d.scorers) && len(feasible) > 0; i++ {
		s, scores := d.scorers[i], make([]int64, len(feasible))
		s.Score(pod, feasible, scores)
		for j, score := range scores {
			if v := &verdicts[rows[j]]; score != 0 || scoreInputs(s, pod) != plugins.Nothing {
				v.Scores[s.Name] = s.Weight * score
				*v.Total += s.Weight * score
			}
		}
	}
	return verdicts
}
