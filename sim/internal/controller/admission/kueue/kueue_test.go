package kueue_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

// oneQueue has quota for one of its three Jobs, which run for 10 s. Only the Job controller's batch of 1 s takes time.
const oneQueue = simtest.Instant + `
[nodes.n]
cpu = 100
memory = "1Ti"
[queues.a]
quota = { cpu = 4 }
[workloads.j]
kind = "job"
queue = "a"
count = 3
cpu = 4
duration = "10s"
`

// starts tells when each pod was created, in the order in which they were wanted, and why if it did not succeed.
func starts(o *simtest.Outcome) string {
	var lives []string
	for _, pod := range o.Pods {
		lives = append(lives, strings.TrimSpace(pod.Name+" "+simtest.WholeSeconds(pod.Created)+" "+pod.Reason))
	}
	slices.Sort(lives)
	return strings.Join(lives, "; ")
}

func job(name, keys string) string {
	return fmt.Sprintf("workloads.%s={ kind = 'job', %s }", name, keys)
}

func TestWholeRuns(t *testing.T) {
	const (
		one, long = "workloads.j.count=1", "workloads.j.duration=100s"
		shared    = "queues={ a = { quota = { cpu = 4 }, cohort = 'c' }, b = { quota = { cpu = 4 }, cohort = 'c', reclaim = 'any' } }"
		unready   = "the queue a granted it quota, but its pods were not all ready in time"
	)
	small := job("small", "queue = 'a', start = '2s', cpu = 1, duration = '1s'")
	for _, c := range []struct {
		rule          string
		sets          []string
		want, warning string
	}{
		{"a parked Job is tried 1 s after quota is freed", nil, "j-0-0 0; j-1-0 12; j-2-0 24", ""},
		{"the head of a strict queue is tried at once", []string{"queues.a.order=strict"}, "j-0-0 0; j-1-0 11; j-2-0 22", ""},
		{
			"a small Job passes a parked one", []string{"workloads.j.count=2", "workloads.j.cpu=3", small},
			"j-0-0 0; j-1-0 12; small-0-0 2", "",
		},
		{
			"but not the head of a strict queue", []string{"workloads.j.count=2", "workloads.j.cpu=3", small, "queues.a.order=strict"},
			"j-0-0 0; j-1-0 11; small-0-0 11", "",
		},
		{"a queue borrows what its cohort does not use", []string{shared}, "j-0-0 0; j-1-0 0; j-2-0 12", ""},
		{"within its limit", []string{shared, "queues.a.borrowing_limit={ cpu = 3 }"}, "j-0-0 0; j-1-0 12; j-2-0 24", ""},
		{"and the lender's", []string{shared, "queues.b.lending_limit={ cpu = 3 }"}, "j-0-0 0; j-1-0 12; j-2-0 24", ""},
		{
			"the lender takes its quota back from the Job that was admitted last",
			[]string{shared, one, long, job("late", "queue = 'a', start = '5s', cpu = 4, duration = '100s'"),
				job("own", "queue = 'b', start = '20s', cpu = 4, duration = '10s'")},
			"j-0-0 0; late-0-0 5 JobEvicted; late-0-0-r1 32; own-0-0 20", "",
		},
		{
			"a higher priority evicts a lower one",
			[]string{one, long, "queues.a.preempt_within=lower-priority",
				job("high", "queue = 'a', start = '20s', cpu = 1, duration = '10s', priority = 1")},
			"high-0-0 20; j-0-0 0 JobEvicted; j-0-0-r1 32", "",
		},
		{
			"pods that need no successor give their quota back",
			[]string{one, "workloads.j.cpu=2", "workloads.j.parallelism=2", "workloads.j.completions=3", small},
			"j-0-0 0; j-0-1 0; j-0-2 11; small-0-0 12", "",
		},
		{
			"a suspended Job gives its quota up, and keeps its age",
			[]string{one, long, small, "events=[{ at = '30s', do = 'suspend', workload = 'j', for = '20s' }]"},
			"j-0-0 0 Suspended; j-0-0-r1 50; small-0-0 31", "",
		},
		{
			"a held Job's pods name the queue and the resource", []string{"workloads.j.count=2", "until=5s"},
			"j-0-0 0; j-1-0 - its Job waits in the queue a, and lacks quota of cpu", "",
		},
		{
			"a Job that is larger than any quota is passed", []string{one, "workloads.j.cpu=5", small},
			"j-0-0 - its Job asks for more quota of cpu than the queue a has or could borrow; small-0-0 2",
			"1 of the Jobs could not be admitted: its Job asks for more quota of cpu",
		},
		{
			"unless the queue is strict", []string{one, "workloads.j.cpu=5", small, "queues.a.order=strict"},
			"j-0-0 - its Job asks for more quota of cpu than the queue a has or could borrow; small-0-0 - its Job waits in " +
				"the queue a behind j-0, which asks for more quota of cpu than the queue a has or could borrow",
			"the queue a is strict, so j-0 blocks every Job behind it",
		},
		{
			"pods that fit on no node are evicted after 30 min, and return after 1 min, then 2",
			[]string{one, "nodes.n.cpu=3", "admission.requeue_limit=2"},
			"j-0-0 0 JobEvicted; j-0-0-r1 1860 JobEvicted; j-0-0-r2 3780 JobEvicted; " +
				"j-0-0-r3 - Kueue deactivated its Job at the limit on requeues: " + unready,
			"3 of Kueue's admissions were taken back",
		},
		{
			"with no limit and no until, three tries at the longest backoff end the run",
			[]string{one, "nodes.n.cpu=3", "admission={ pods_ready_timeout = '100s', requeue_backoff = '1h' }"},
			"j-0-0 0 JobEvicted; j-0-0-r1 3700 JobEvicted; j-0-0-r2 7400 JobEvicted; " +
				"j-0-0-r3 - Kueue would admit and evict its Job for ever: " + unready,
			"1 of the Jobs could not be admitted: Kueue would admit and evict",
		},
		{
			"under block_admission each Job waits until the status of the last says that it is ready",
			[]string{"queues.a.quota.cpu=12", "admission.block_admission=true"}, "j-0-0 0; j-1-0 1; j-2-0 2", "",
		},
	} {
		t.Run(c.rule, func(t *testing.T) {
			o := simtest.Run(t, oneQueue, c.sets...)
			if got := starts(o); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if warnings := strings.Join(o.Warnings, "\n"); !strings.Contains(warnings, c.warning) {
				t.Errorf("the warnings are %q, want %q", warnings, c.warning)
			}
		})
	}
}
