package kueue_test

import (
	"fmt"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

// The counts are those that the real Kueue made, for the same Jobs.
func TestCalls(t *testing.T) {
	for _, c := range []struct {
		rule string
		sets []string
		want int
	}{
		{"a Job costs 7 writes and 7 Events", []string{"workloads.j.count=1"}, 14},
		{"one that has to wait costs a patch and an Event more", nil, 14 + 16 + 16},
		{"a head that fails for a day costs no more", []string{"queues.a.order=strict", "workloads.j.duration=1d"}, 14 + 16 + 16},
		{"a preemption and a return", []string{
			"workloads.j.count=1", "queues.a.preempt_within=lower-priority",
			job("high", "queue = 'a', start = '5s', cpu = 4, duration = '10s', priority = 5"),
		}, 17 + 36},
	} {
		o := simtest.Run(t, oneQueue, append(c.sets, "until=4d", "timeline_step=1h")...)
		if got := simtest.CallsMadeBy(o, "kueue"); got != c.want {
			t.Errorf("%s: %d calls, want %d", c.rule, got, c.want)
		}
	}
}

func BenchmarkALongQueue(b *testing.B) {
	for _, order := range []string{"best-effort", "strict"} {
		for _, jobs := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(order, "/", jobs), func(b *testing.B) {
				for b.Loop() {
					simtest.Run(b, oneQueue, "queues.a.quota.cpu=40", "queues.a.order="+order,
						fmt.Sprint("workloads.j.count=", jobs), simtest.Expecting(fmt.Sprint("jobs_completed == ", jobs)))
				}
			})
		}
	}
}
