package admission

import (
	"iter"
	"slices"

	"github.com/ksim/ksim/sim/plugins"
)

// line holds waiting Jobs in the order in which they came. One that leaves is only counted, and is swept out later.
type line struct {
	jobs    []*plugins.Job
	waiting int
}

func (l *line) add(job *plugins.Job) {
	if len(l.jobs) > 2*l.waiting {
		l.jobs = slices.DeleteFunc(l.jobs, func(job *plugins.Job) bool { return !job.IsWaiting })
	}
	l.jobs = append(l.jobs, job)
	l.waiting++
}

func (l *line) left() { l.waiting-- }

// first returns nil if no Job waits.
func (l *line) first() *plugins.Job {
	for len(l.jobs) > 0 {
		if l.jobs[0].IsWaiting {
			return l.jobs[0]
		}
		l.jobs = l.jobs[1:]
	}
	return nil
}

// all allows Jobs to leave meanwhile, but none to come.
func (l *line) all() iter.Seq[*plugins.Job] {
	return func(yield func(*plugins.Job) bool) {
		l.first()
		for _, job := range l.jobs {
			if job.IsWaiting && !yield(job) {
				return
			}
		}
	}
}
