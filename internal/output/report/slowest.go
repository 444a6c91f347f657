package report

import (
	"slices"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/sim/record"
)

const mostSlowPods = 20

// Slowest keeps the few measured pods that took longest to start. Its zero value is ready.
type Slowest struct {
	// pods has the slowest first. Pointers make it cheap to reorder, which a growing
	// backlog does for every pod.
	pods []*record.Pod
}

func startup(p *record.Pod) record.Time { return p.Running - p.Submitted }

// Add takes in a row, and keeps no reference to it. Of equally slow pods, the first stays.
func (s *Slowest) Add(p *record.Pod) {
	if !p.Measured || !p.Running.Happened() {
		return
	}
	if len(s.pods) < mostSlowPods {
		s.pods = append(s.pods, new(record.Pod))
	} else if startup(p) <= startup(s.pods[mostSlowPods-1]) {
		return
	}
	// The pod takes over the last row, which then moves up to its place.
	last := len(s.pods) - 1
	slot := s.pods[last]
	*slot = *p
	at := slices.IndexFunc(s.pods, func(q *record.Pod) bool { return q == slot || startup(q) < startup(p) })
	copy(s.pods[at+1:], s.pods[at:last])
	s.pods[at] = slot
}

func (s *Slowest) table() Table {
	t := Table{
		Title:   "The slowest pods",
		Note:    "The measured pods that took longest to start, and the stages in which they waited.",
		Columns: []Column{{"Pod", false}, {"Submitted", true}, {"Start-up", true}},
	}
	if len(s.pods) == 0 {
		t.Note = "None: no measured pod started."
	}
	for _, p := range s.pods {
		t.Rows = append(t.Rows, []string{
			p.Namespace + "/" + p.Name, format.Seconds(p.Submitted.Seconds()), format.Seconds(startup(p).Seconds()),
		})
	}
	for stage := range record.NumStages {
		if !slices.ContainsFunc(s.pods, func(p *record.Pod) bool { return p.Waits[stage] > 0 }) {
			continue
		}
		t.Columns = append(t.Columns, Column{stage.String(), true})
		for i, p := range s.pods {
			t.Rows[i] = append(t.Rows[i], format.Seconds(p.Waits[stage].Seconds()))
		}
	}
	return t
}
