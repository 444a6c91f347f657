package heron

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/sim/internal/packing"
	"github.com/ksim/ksim/sim/scenario"
)

// Follows UpdateTopologyManager in heron/scheduler-core. After it has added pods it sleeps for one period,
// then looks each period whether they run, and gives up after giveUpAfter.
const (
	pollPeriod  = 10 * time.Second
	giveUpAfter = 600 * time.Second
)

// update repacks the topology and pauses it, creates the new pods, resumes once they run, and deletes the surplus ones.
func (t *topology) update(e *scenario.Event) {
	old := t.plan
	wasPaused := t.paused
	plan, err := t.Packer.Repack(old, e.Parallelism)
	if err != nil {
		t.refuse(e.Do, err.Error())
		return
	}
	a := t.begin(e.Do)
	t.setPlan(plan, true)
	added, sizes := t.missingPods(old)
	a.row.ToDeploy = len(added)
	t.describePlan(a.row)
	for _, index := range t.slotsWhere(func(i int, s *slot) bool { return !t.isPlanned(i) && !s.created }) {
		t.dropSlot(index, "ScaledDown")
	}
	a.steps = slices.Concat(each(added, t.awaitGone), []step{t.wantAll(added, sizes)})
	if len(added) > 0 {
		a.steps = append(a.steps, t.readMaster())
	}
	a.steps = slices.Concat(a.steps, each(added, t.create))
	if ptr.Deref(e.Rollback, t.Rollback) {
		a.undo = func() []step { return t.rollBack(added, old, wasPaused) }
	}
	a.steps = append(a.steps, do(func() { t.startDeadline(added) }), t.poll(added), do(t.resume))
}

// missingPods lists the containers for which an update creates a pod, with their sizes: those that are new since the
// old plan, and those that an earlier action failed to create. An update does not replace a pod that was lost.
func (t *topology) missingPods(old packing.Plan) (indexes []int, sizes map[int]packing.Resources) {
	sizes = map[int]packing.Resources{}
	for _, c := range t.plan {
		if s := t.slots[c.ID]; s == nil || !s.created || s.lost && !old.Has(c.ID) {
			indexes = append(indexes, c.ID)
			sizes[c.ID] = c.Required
		}
	}
	return indexes, sizes
}

// wantAll returns the step that wants some pods. It comes before the first creation, so that a gang knows its size.
func (t *topology) wantAll(indexes []int, sizes map[int]packing.Resources) step {
	return do(func() {
		for _, index := range indexes {
			t.want(index, sizes[index])
		}
		t.current.row.Reason = ""
		t.describePlan(t.current.row)
	})
}

// startDeadline fails an update whose new pods take too long. Without a rollback, the topology then stays paused.
func (t *topology) startDeadline(added []int) {
	limit, wait := giveUpAfter, pollPeriod+giveUpAfter
	if t.current.undo != nil {
		limit, wait = t.RollbackAfter, t.RollbackAfter
	}
	t.current.deadline = t.timer.After(wait, func() {
		if t.firstNotRunning(added) >= 0 {
			t.fail(fmt.Sprintf("the new pods did not all run within %v", limit))
			t.advance()
		}
	})
}

// poll returns the step that sleeps, and looks whether the new pods run, until they do.
func (t *topology) poll(added []int) step {
	hasSlept := false
	return func() bool {
		a := t.current
		late := t.firstNotRunning(added)
		switch {
		case late < 0 && hasSlept:
			return true
		case late < 0:
			a.row.Reason = "sleeping before it resumes"
		case hasSlept && !t.timer.Pending(a.deadline), t.slots[late].lost && a.undo != nil:
			t.fail(fmt.Sprintf("pod %d was lost", late))
			t.advance()
			return false
		default:
			a.row.Reason = fmt.Sprintf("waiting for pod %d to run", late)
		}
		hasSlept = true
		a.retry = t.timer.After(pollPeriod, t.advance)
		return false
	}
}

// firstNotRunning returns the index of a pod, or -1 if they all run.
func (t *topology) firstNotRunning(indexes []int) int {
	for _, index := range indexes {
		if s := t.slots[index]; !s.running || s.lost {
			return index
		}
	}
	return -1
}

// resume ends an update's pause. The update can no longer be rolled back, so one with rollback now retries its calls.
func (t *topology) resume() {
	a := t.current
	t.timer.Cancel(&a.deadline)
	t.setPlan(t.plan, false)
	a.row.Reason = ""
	a.retriesCalls = a.undo != nil
	a.undo = nil
	surplus := t.slotsWhere(func(i int, s *slot) bool { return !t.isPlanned(i) && s.exists() && !s.lost })
	a.steps = append(a.steps, t.remove(surplus, "ScaledDown")...)
}
