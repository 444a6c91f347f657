package job_test

import (
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

// training is a gang that fills two nodes for 1,000 s. At 450 s an urgent pod takes one of them for 100 s.
const training = simtest.Instant + `
[nodes.n]
count = 2
cpu = 1
memory = "1Gi"
[workloads.j]
kind = "job"
gang = true
gang_timeout = "1h"
parallelism = 2
cpu = 1
duration = "1000s"
[workloads.urgent]
start = "450s"
priority = 10
cpu = 1
duration = "100s"
`

func TestWhatALostPodCosts(t *testing.T) {
	const restart, checkpoints = "workloads.j.on_member_loss=restart", "workloads.j.checkpoint_every=200s"
	for _, c := range []struct {
		rule         string
		sets, expect []string
	}{
		{"its successor starts from nothing", nil, []string{"job_time_max_s == 1551", "work_lost_s == 450", "jobs_evicted == 0"}},
		{"or from its checkpoint", []string{checkpoints}, []string{"job_time_max_s == 1151", "work_lost_s == 50"}},
		{
			"the other pod stops a second later, and is no failure", []string{restart, "workloads.j.backoff_limit=1"},
			[]string{"job_time_max_s == 1551", "work_lost_s == 901", "jobs_evicted == 1", "jobs_completed == 1", "pods_created == 5"},
		},
		{
			"both go on from 400 s", []string{restart, checkpoints},
			[]string{"job_time_max_s == 1151", "work_lost_s == 101", "job_slowdown_mean == 1.151", "job_wait_mean_s == 0"},
		},
		{
			// The pod on the other node runs for about 350 s more, but has no peer to save a checkpoint with.
			"work ends when a node fails, not when that is noticed",
			[]string{
				restart, checkpoints, "nodes.n.count=3", "workloads.urgent.count=0",
				"events=[{ at = '390s', do = 'fail_node', node = 'NODE' }]",
			},
			[]string{"jobs_evicted == 1", "job_time_max_s > 1530", "job_time_max_s < 1560"},
		},
	} {
		t.Run(c.rule, func(t *testing.T) {
			sets := []string{simtest.Expecting(c.expect...)}
			node := simtest.Run(t, training, "nodes.n.count=3").Pod("j-0-0").Node
			for _, set := range c.sets {
				sets = append(sets, strings.ReplaceAll(set, "NODE", node))
			}
			simtest.Run(t, training, sets...)
		})
	}
}

func TestOneDurationAJob(t *testing.T) {
	sets := simtest.KeysOfJ("", "count=5", "parallelism=3", "gang=true", "duration={ dist = 'uniform', min = '1s', max = '1h' }")
	for per, want := range map[string]int{"pod": 15, "job": 5} {
		o := simtest.Run(t, simtest.OneJob, append(sets, "workloads.j.duration_per="+per)...)
		durations := map[int64]bool{}
		for _, pod := range o.Pods {
			durations[int64(pod.Duration)] = true
		}
		if len(durations) != want || len(o.InputWarnings) > 0 {
			t.Errorf("per %s there are %d durations, want %d, and the warnings %q", per, len(durations), want, o.InputWarnings)
		}
	}
	if o := simtest.Run(t, simtest.OneJob, sets...); !strings.Contains(strings.Join(o.InputWarnings, ""), "the longest of 3 draws") {
		t.Errorf("a gang with drawn durations has the warnings %q", o.InputWarnings)
	}
}

func TestAPlainPodThatIsPreemptedIsWarnedOf(t *testing.T) {
	o := simtest.Run(t, simtest.FourCores, "workloads.p.duration=100s", "workloads.urgent={ start = '30s', cpu = 4, priority = 1 }")
	const want = "1 of the pods of p were preempted or evicted, and did not come back: 30 pod-seconds of work were lost"
	if !strings.Contains(strings.Join(o.Warnings, ""), want) {
		t.Errorf("the warnings are %q, want %q", o.Warnings, want)
	}
}
