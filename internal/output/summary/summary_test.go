package summary_test

import (
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/simtest"
)

// In each case one of two pods waits 10 s for a single cause, which is 5 s for the mean pod.
func TestTheAnswerNamesTheLimitItsSizeAndItsKey(t *testing.T) {
	const twoPods = simtest.Instant + "[nodes.n]\ncpu = 4\nmemory = '8Gi'\n[workloads.p]\ncount = 2\nduration = '10s'"
	for key, sets := range map[string][]string{
		"scheduler.qps (now 0.1)":       {"scheduler.qps=0.1", "scheduler.burst=1"},
		"scheduler.decision_time":       {"scheduler.decision_time.base=10s"},
		"nodes.n.count":                 {"workloads.p.cpu=4"},
		"kubelet.runtime_slots (now 1)": {"kubelet.runtime_slots=1", "kubelet.sandbox_time=10s"},
	} {
		in := simtest.Load(t, twoPods, sets...)
		text := summary.Run(in.Scenario, &simtest.RunInput(t, in).Result.Result, "out")
		answer := strings.ReplaceAll(text[strings.LastIndex(text, "\n\n"):], "\n", " ")
		if !strings.Contains(answer, "added 5 s to the mean pod's wait") || !strings.Contains(answer, key) {
			t.Errorf("want 5 s and %s in:\n%s", key, text)
		}
	}
}

func TestAUsersTextCannotSteerTheTerminal(t *testing.T) {
	if got := (summary.Import{Scenario: "a\x1b[2Jb", Skipped: map[string]int{"c\x1b[2Jd": 1}}).String(); strings.Count(got, "\uFFFD[2J") != 2 {
		t.Errorf("got %q", got)
	}
}

// The disk holds one volume, and the second Job comes after the first has finished.
func TestTheRemedyForFullDisksNamesWhatHoldsThem(t *testing.T) {
	const twoJobs = `
nodes.n = { cpu = 4, memory = "8Gi", disks = { ssd = "100Gi" } }
storage_classes.fast = {}
storage.reserve = true
[workloads.j]
kind = "job"
count = 2
arrival = { process = "constant", rate = 0.01 }
duration = "10s"
volumes = [{ class = "fast", size = "100Gi" }]`
	for want, sets := range map[string][]string{
		"TTL (workloads.j.ttl, now absent)": {"until=1h"},
		"TTL (workloads.j.ttl, now 30 min)": {"workloads.j.ttl=30m"},
		"use larger disks":                  {"workloads.j.ttl=1m", "workloads.j.duration=1h"},
	} {
		in := simtest.Load(t, twoJobs, sets...)
		if answer := summary.DescribeRun(in.Scenario, &simtest.RunInput(t, in).Result.Result).Answer[0]; !strings.Contains(answer, want) {
			t.Errorf("want %q in: %s", want, answer)
		}
	}
}
