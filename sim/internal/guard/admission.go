package guard

import (
	"iter"

	"github.com/ksim/ksim/sim/plugins"
)

type admission struct {
	Name
	inner plugins.Admission
}

func (a *admission) Admit(round plugins.Round) {
	watched := &watchedRound{Round: round}
	if arrived := round.Arrived(); len(arrived) > 0 {
		watched.latest = arrived[len(arrived)-1]
	}
	defer watched.nameJob()
	defer a.Catch("Admit", nil)
	a.inner.Admit(watched)
}

// watchedRound remembers the Job that the plugin was last shown, since a round is about no one Job.
type watchedRound struct {
	plugins.Round
	latest *plugins.Job
}

func (r *watchedRound) Waiting() iter.Seq[*plugins.Job] {
	return func(yield func(*plugins.Job) bool) {
		for job := range r.Round.Waiting() {
			r.latest = job
			if !yield(job) {
				return
			}
		}
	}
}

// nameJob is deferred, and adds that Job to a panic.
func (r *watchedRound) nameJob() {
	if p, panicked := recover().(*Panic); panicked {
		p.Job = r.latest
		panic(p)
	}
}
