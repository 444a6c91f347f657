//go:build shared

package queuepolicy_test

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

// readLog reads a log in the Standard Workload Format with none of ksim's code.
func readLog(t *testing.T, path string, speedup float64) (jobs []*rigidJob, byName map[string]*rigidJob) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	byName = map[string]*rigidJob{}
	for lines := bufio.NewScanner(text); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), ";") {
			continue
		}
		var job rigidJob
		var number, wait int
		if _, err := fmt.Sscan(lines.Text(), &number, &job.submitted, &wait, &job.duration, &job.processors); err != nil {
			t.Fatal(err)
		}
		job.submitted = job.submitted * 1000 / (1000 * speedup)
		job.estimate = job.duration
		jobs = append(jobs, &job)
		byName[fmt.Sprint("job-", number)] = &job
	}
	return jobs, byName
}

func TestEachJobOfTheNASALogWaitsAsInTheReference(t *testing.T) {
	log := simtest.SharedFile(t, "data/traces/NASA-iPSC-1993-3.1-cln.swf.gz")
	const speedup = 1.6
	for _, policy := range []string{"fcfs", "easy"} {
		t.Run(policy, func(t *testing.T) {
			jobs, byName := readLog(t, log, speedup)
			referenceStarts(policy, 128, jobs)
			o := simtest.Run(t, noDelays+"[nodes.n]\ncount = 16\ncpu = 8\nmemory = '64Gi'", "admission.policy="+policy,
				fmt.Sprintf("traces.nasa={ format = 'swf', pods = %q, speedup = %v }", log, speedup))
			if waited := checkStarts(t, o.Jobs, byName); waited < len(jobs)/4 {
				t.Errorf("only %d of %d Jobs waited", waited, len(jobs))
			}
		})
	}
}
