package plugins

import (
	"iter"
	"math"
	"time"

	"github.com/ksim/ksim/sim/cluster"
)

// Admission decides when Jobs may have pods. A run has one, which admission.policy names.
type Admission interface {
	// Admit is called at the end of each instant in which a Job came or went, or what is free changed.
	Admit(Round)
}

// Round is what an admission policy sees and does. It is valid only during the call, and so are the lists and
// amounts that it returns. Times count from the start of the run.
type Round interface {
	Now() time.Duration
	// Arrived lists the Jobs that have begun to wait since the last round, for a policy with an index of its own.
	Arrived() []*Job
	// Waiting yields the Jobs that wait, in the order in which they began to. A Job that is
	// larger than Capacity or than its queue's quota does not count as waiting, for as long as that lasts.
	Waiting() iter.Seq[*Job]
	// Running lists the admitted Jobs, by their ExpectedEnd. Admit and Evict change it.
	Running() []*Job
	// Capacity is what the working nodes have in all, less what pods that need no admission have taken.
	Capacity() cluster.Amounts
	// Free is Capacity, less the sizes of the running Jobs.
	Free() cluster.Amounts

	// Admit lets a waiting Job in, whether or not it fits.
	Admit(*Job)
	// Evict stops a running Job. Its room is free at once, and it arrives again in a later round.
	Evict(*Job)
	// Explain says why a Job still waits. The reason shows with those of its pods that never start.
	Explain(job *Job, reason string)
	// CallAt asks for a round at a later time. It replaces any earlier request.
	CallAt(time.Duration)
}

// Forever is the estimate of a Job that never ends.
const Forever time.Duration = math.MaxInt64

// Job is a Job as an admission policy sees it. Only ksim writes to it. Each time that
// a Job begins to wait it is a new value, so one that has stopped waiting never does again.
type Job struct {
	// UID rises with the time of creation.
	UID   cluster.UID
	Name  string
	Queue *Queue
	// Class is that of each of its pods.
	Class *cluster.Class
	// Pods is how many it has at once, and Size what they request together. Both shrink as its last pods succeed.
	Pods int
	Size cluster.Amounts
	// Estimate is its run time as its user gave it, which may be wrong.
	Estimate time.Duration
	// Admitted is set once it is running.
	Created, Admitted time.Duration
	IsWaiting         bool
}

// ExpectedEnd returns when a running Job will end if its estimate is right.
func (j *Job) ExpectedEnd() time.Duration { return j.Admitted + min(j.Estimate, Forever-j.Admitted) }

// Queue is a queue or tenant. Only ksim writes to it.
type Queue struct {
	Name   string
	Weight float64
	// Quota is nil for a queue that has none. A resource that is not counted has the largest int64.
	Quota cluster.Amounts
	// Used adds up the sizes of its running Jobs.
	Used cluster.Amounts
}
