package simtest

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/sim/record"
)

// OneJob is a Job, j, whose pods run for 10 s from the instant of their creation.
// Its controller acts on each end 1 s later, so the Job is Complete at 11 s.
const OneJob = Instant + `
[nodes.a]
cpu = 1000
memory = "1Ti"
pods = 1000
[workloads.j]
kind = "job"
duration = "10s"
cpu = 1
`

// KeysOfJ turns KEY=VALUE into settings of the workload j, and adds the events, if any.
func KeysOfJ(events string, keys ...string) []string {
	sets := []string{"until=3h", "events=[" + events + "]"}
	for _, key := range keys {
		sets = append(sets, "workloads.j."+key)
	}
	return sets
}

// JobCase is a run of OneJob with some keys set, and what must come of it. A nil list is not checked.
type JobCase struct {
	Rule string
	Sets []string
	// Created has the second in which each pod was created.
	Created []float64
	// Jobs is what JobStories must return.
	Jobs []string
	// Calls has the number of API calls of some clients.
	Calls map[string]int
}

// CheckJobCases runs each case as a subtest.
func CheckJobCases(t *testing.T, cases []JobCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Rule, func(t *testing.T) {
			o := Run(t, OneJob, c.Sets...)
			if diff := gocmp.Diff(c.Created, podCreations(o)); c.Created != nil && diff != "" {
				t.Errorf("pods created (-want +got):\n%s", diff)
			}
			if diff := gocmp.Diff(c.Jobs, JobStories(o)); c.Jobs != nil && diff != "" {
				t.Errorf("Jobs (-want +got):\n%s", diff)
			}
			for client, want := range c.Calls {
				if got := CallsMadeBy(o, client); got != want {
					t.Errorf("%s made %d calls, want %d", client, got, want)
				}
			}
		})
	}
}

func podCreations(o *Outcome) (times []float64) {
	for _, pod := range o.Pods {
		if pod.Created.Happened() {
			times = append(times, InRoundSeconds(pod.Created))
		}
	}
	slices.Sort(times)
	return times
}

// JobStories tells each Job's life, oldest first, such as "j-0 made 0, Complete 11, deleted 71".
func JobStories(o *Outcome) (stories []string) {
	jobs := slices.SortedFunc(slices.Values(o.Jobs), func(a, b record.Job) int { return cmp.Compare(a.UID, b.UID) })
	for _, job := range jobs {
		story := fmt.Sprint(job.Name, " made ", InRoundSeconds(job.Created))
		if job.Outcome != record.Unfinished {
			story += fmt.Sprint(", ", cmp.Or(job.Reason, job.Outcome.String()), " ", InRoundSeconds(job.Reported))
		}
		if job.DeleteRequested.Happened() {
			story += fmt.Sprint(", deleted ", InRoundSeconds(job.DeleteRequested))
			if !job.Deleted.Happened() {
				story += " but not gone"
			}
		}
		stories = append(stories, story)
	}
	return stories
}
