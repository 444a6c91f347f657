package waits

import (
	"slices"

	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// A pod holds its room from the scheduler's decision on, long before it runs. If such pods queue for a volume or a
// token, more nodes would only lengthen that queue. So a lack of room is charged to what they wait for, once they
// hold one part in blamedFrom of the room that turns over, and until they hold less than one in blamedUntil.
const (
	blamedFrom  = 5
	blamedUntil = 10
)

// room follows who holds the room in the scheduler's cache.
type room struct {
	// turnover is that of all placed pods, but for those that run and never end.
	turnover int64
	// held is that of the pods which are held up, by what for. stalled is its sum.
	held    [record.NumCauses]int64
	stalled int64

	isBlamed bool
	culprit  record.Cause
	// passedOn lists the pods whose lack of room has been charged to the culprit.
	passedOn []state.PodRef
}

// holding is an account's part in the room.
type holding struct {
	inGang, isPassedOn bool
	// size is 0 for a pod that has no node. endless is set if it never gives the room up, once it runs.
	endless bool
	size    int32
}

// JoinGang notes that a pod starts only with others.
func (l *Ledger) JoinGang(pod state.PodRef) {
	if a := l.accounts.Get(pod); a != nil {
		a.inGang = true
	}
}

// TakeRoom notes that the scheduler counts a pod on a node. Sizes only have to be in proportion to each other.
func (l *Ledger) TakeRoom(pod state.PodRef, size int32, runsForever bool) {
	if a := l.accounts.Get(pod); a != nil {
		l.room.count(a, -1)
		a.size = size
		a.endless = runsForever
		l.room.count(a, 1)
	}
}

// LeaveRoom undoes TakeRoom.
func (l *Ledger) LeaveRoom(pod state.PodRef) {
	l.TakeRoom(pod, 0, false)
	l.reviewRoom()
}

func (r *room) count(a *Account, sign int64) {
	if !a.endless {
		r.turnover += sign * int64(a.size)
	}
	if a.isCountedInRoom() {
		r.countWait(a, sign)
	}
}

// isCountedInRoom reports whether an account's present wait bears on the room.
func (a *Account) isCountedInRoom() bool {
	return a.size != 0 && (a.grace == 0 || a.endless) && a.state == waiting
}

// countWait counts the part of an account that changes with what it waits for.
func (r *room) countWait(a *Account, sign int64) {
	size := sign * int64(a.size)
	if a.endless {
		r.turnover += size
	}
	if a.grace > 0 || a.stage < record.StageVolume {
		return
	}
	cause := a.cause
	if a.stage == record.StageBind && cause != record.CauseAPICapacity { // It waits for its gang, whatever that waits for.
		cause = record.CauseWorkloadPolicy
	}
	r.held[cause] += size
	r.stalled += size
}

// blame returns what a lack of room is charged to. A gang that lacks room does so however much gangs hold.
func (r *room) blame(pod state.PodRef, a *Account) (record.Cause, record.Obstacle) {
	isGangs := r.culprit == record.CauseWorkloadPolicy
	if !r.isBlamed || a.givenObstacle == record.ObstacleTooLarge || isGangs && a.inGang {
		return record.CauseNodeCapacity, a.givenObstacle
	}
	if !a.isPassedOn {
		a.isPassedOn = true
		r.passedOn = append(r.passedOn, pod)
	}
	if isGangs {
		return r.culprit, record.ObstacleOtherGang
	}
	return r.culprit, record.NoObstacle
}

// isSettled reports whether the blame stays where it is.
func (r *room) isSettled() bool {
	if r.isBlamed {
		return r.held[r.culprit]*blamedUntil > r.turnover
	}
	return r.stalled*blamedFrom <= r.turnover
}

// reviewRoom finds the culprit. A pod that is charged to node_capacity hears of a new one at its next attempt,
// which is soon, since room that changes hands wakes it.
func (l *Ledger) reviewRoom() {
	r := &l.room
	if r.isSettled() {
		return
	}
	most := slices.Max(r.held[:])
	isBlamed := most*blamedFrom > r.turnover
	if (isBlamed || r.isBlamed) && l.retrier != nil {
		l.retrier.BlameChanged()
	}
	r.isBlamed = isBlamed
	r.culprit = record.Cause(slices.Index(r.held[:], most))
	passedOn := r.passedOn
	r.passedOn = nil
	for _, pod := range passedOn {
		a := l.accounts.Get(pod)
		if a == nil {
			continue
		}
		a.isPassedOn = false
		if a.state == waiting && a.given == record.CauseNodeCapacity {
			l.WaitOn(pod, a.stage, a.given, a.givenObstacle)
		}
	}
}
