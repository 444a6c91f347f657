package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// diary notes what happens in a run, as "what@nanosecond".
type diary struct {
	*Engine
	entries []string
}

func newDiary() *diary { return &diary{Engine: New()} }

func (d *diary) note(what string) { d.entries = append(d.entries, fmt.Sprintf("%s@%d", what, d.Now())) }

// want runs the engine, and compares the diary.
func (d *diary) want(t *testing.T, until Time, want string) {
	t.Helper()
	if err := d.Run(t.Context(), until); err != nil {
		t.Fatal(err)
	}
	d.note("end")
	if got := strings.Join(d.entries, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEventsFireByTimeThenLatenessThenSequence(t *testing.T) {
	type plan struct {
		id, action int
		at         Time
		event      Event
	}
	rapid.Check(t, func(t *rapid.T) {
		e := New()
		var got, want []int
		actions := make([]*Action[int], 10) // the odd ones are late
		for i := range actions {
			actions[i] = NewAction(e, func(id int) { got = append(got, id) }, Late*Option(i%2))
		}
		var plans []plan
		for id := range rapid.IntRange(1, 100).Draw(t, "steps") {
			p := plan{id: id, action: rapid.IntRange(0, 9).Draw(t, "action"), at: Time(rapid.IntRange(0, 20).Draw(t, "at"))}
			p.event = actions[p.action].At(p.at, id)
			plans = append(plans, p)
			if i := rapid.IntRange(0, 4*len(plans)).Draw(t, "cancel"); i < len(plans) {
				actions[plans[i].action].Cancel(&plans[i].event)
				plans = slices.Delete(plans, i, i+1)
			}
		}
		slices.SortStableFunc(plans, func(a, b plan) int { return cmp.Or(cmp.Compare(a.at, b.at), a.action%2-b.action%2) })
		for _, p := range plans {
			want = append(want, p.id)
		}
		if err := e.Run(t.Context(), Forever); err != nil || !slices.Equal(got, want) {
			t.Fatalf("fired %v with error %v, want %v", got, err, want)
		}
	})
}

func TestALateEventWaitsForThoseThatItsInstantAdds(t *testing.T) {
	d := newDiary()
	plain := NewAction(d.Engine, d.note)
	NewAction(d.Engine, d.note, Late).At(5, "late")
	NewAction(d.Engine, func(s string) { plain.After(0, s) }).At(5, "added")
	d.want(t, Forever, "added@5 late@5 end@5")
}

func TestNothingHappensAtUntil(t *testing.T) {
	d := newDiary()
	a := NewAction(d.Engine, d.note)
	a.At(8, "before")
	a.At(10, "at")
	d.want(t, 10, "before@8 end@10")
}

func TestBackgroundEvents(t *testing.T) {
	for name, c := range map[string]struct {
		until, hopeUntil Time
		want             string
	}{
		"do not prolong a run":        {Forever, 0, "tick@10 work@15 end@15"},
		"fire while they could help":  {Forever, 25, "tick@10 work@15 tick@20 tick@30 end@30"},
		"fire up to a given deadline": {25, 0, "tick@10 work@15 tick@20 end@25"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDiary()
			var tick *Action[string]
			tick = NewAction(d.Engine, func(s string) { d.note(s); tick.After(10, s) }, Background)
			tick.At(10, "tick")
			NewAction(d.Engine, d.note).At(15, "work")
			d.KeepAlive(func() bool { return false })
			d.KeepAlive(func() bool { return d.Now() < c.hopeUntil })
			d.want(t, c.until, c.want)
		})
	}
}

func TestACancelledEventNeverMovesTheClock(t *testing.T) {
	d := newDiary()
	a := NewAction(d.Engine, d.note)
	kept, dropped := a.At(1, "kept"), a.At(100, "dropped")
	if a.Cancel(&dropped); a.Pending(dropped) || !a.Pending(kept) {
		t.Error("only the kept event should be pending")
	}
	d.want(t, Forever, "kept@1 end@1")
	if a.Pending(kept) {
		t.Error("a fired event is pending")
	}
}

func TestCancellingWhatIsGoneChangesNothing(t *testing.T) {
	for _, at := range []Time{1, 4, 9} { // first in line, in the middle, and last
		d := newDiary()
		a := NewAction(d.Engine, d.note)
		fired, event := a.At(2, "a"), a.At(at, "cancelled")
		a.At(8, "b")
		first, second := event, event
		a.Cancel(&event)
		if a.Pending(first) {
			t.Errorf("a copy of the cancelled event at %d is pending", at)
		}
		a.Cancel(&first)
		NewAction(d.Engine, func(string) { a.Cancel(&fired); a.Cancel(&second); a.Cancel(&Event{}) }).At(3, "")
		d.want(t, Forever, "a@2 b@8 end@8")
	}
}

func TestAnObserverSeesTheStateBeforeEachEventThatItAskedFor(t *testing.T) {
	d := newDiary()
	a := NewAction(d.Engine, d.note)
	for _, at := range []Time{3, 7, 13} {
		a.At(at, "event")
	}
	d.Observe(func(upTo Time) Time { d.note(fmt.Sprint("upTo", upTo)); return upTo + 10 })
	d.want(t, Forever, "upTo3@0 event@3 event@7 upTo13@7 event@13 end@13")
}

func TestAnEventThatAnObserverSchedulesFires(t *testing.T) {
	d := newDiary()
	a, b := NewAction(d.Engine, d.note), NewAction(d.Engine, d.note)
	a.At(10, "a")
	d.Observe(func(upTo Time) Time { b.At(upTo+5, "b"); return Forever })
	d.want(t, Forever, "a@10 b@15 end@15")
}

func TestRunStopsOnAnError(t *testing.T) {
	e := New()
	var back *Action[int]
	back = NewAction(e, func(int) { back.At(1, 0) })
	back.At(2, 0)
	if err := e.Run(t.Context(), Forever); err == nil {
		t.Error("an event in the past was accepted")
	}

	e = New()
	var leap *Action[int]
	leap = NewAction(e, func(int) { leap.After(200*365*24*time.Hour, 0) })
	leap.At(0, 0)
	if err := e.Run(t.Context(), Forever); !errors.Is(err, ErrEndOfTime) {
		t.Errorf("a run of 400 years ended with %v", err)
	}

	e = New()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var spin *Action[int]
	spin = NewAction(e, func(int) { cancel(); spin.After(0, 0) })
	spin.At(0, 0)
	if err := e.Run(ctx, Forever); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted run ended with %v", err)
	}
}

func TestAnEventAllocatesNothing(t *testing.T) {
	e, draws, fired := New(), Seed(1).Stream(), 0
	var a *Action[[4]int]
	a = NewAction(e, func(v [4]int) { fired++; a.After(time.Duration(draws.IntN(100)), v) })
	for range 100 {
		a.At(0, [4]int{})
	}
	ctx := t.Context()
	if n := testing.AllocsPerRun(20, func() { _ = e.Run(ctx, e.Now()+1000) }); n > 0 || fired < 20_000 {
		t.Errorf("%v allocations a run, with %d events in all", n, fired)
	}
}

func TestBackoffDoublesUpToItsLimit(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: 1, 2: 2, 3: 4, 4: 8, 5: 10, 64: 10, 1000: 10} {
		if got := (Backoff{time.Second, 10 * time.Second}).After(failures); got != want*time.Second {
			t.Errorf("after %d failures: %v, want %v", failures, got, want*time.Second)
		}
	}
}

func TestARunIsDrivenByADeadlineOrADrivingEvent(t *testing.T) {
	for until, want := range map[Time]string{Forever: "true@1 news@2 false@3 end@3", 5: "true@1 news@2 true@3 end@5"} {
		d := newDiary()
		news := NewAction(d.Engine, d.note, Driving)
		news.At(2, "news")
		news.Cancel(new(news.At(4, "cancelled")))
		ask := NewAction(d.Engine, func(int) { d.note(fmt.Sprint(d.Driven())) })
		ask.At(1, 0)
		ask.At(3, 0)
		d.want(t, until, want)
	}
}
