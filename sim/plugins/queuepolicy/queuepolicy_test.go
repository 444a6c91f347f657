package queuepolicy_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

// noDelays takes the limits off the Job controller too.
const noDelays = simtest.Instant + `
[controllers.job]
qps = 1e9
burst = 1000000000
workers = 1000
`

const fourCores = noDelays + `
[nodes.n]
cpu = 4
memory = "4Gi"
`

// job is the TOML of a Job with pods of one core.
func job(name string, start, pods, seconds int, keys ...string) string {
	return fmt.Sprintf("[workloads.%s]\nkind = 'job'\ncpu = 1\nstart = '%ds'\nparallelism = %d\nduration = '%ds'\n%s\n",
		name, start, pods, seconds, strings.Join(keys, "\n"))
}

func TestPoliciesByHand(t *testing.T) {
	// The second Job needs the whole node, which the first has half of until 100 s.
	blocked := job("a", 0, 2, 100) + job("b", 1, 4, 100)
	const twoQuotas = "[queues.x]\nquota = { cpu = 2 }\n[queues.y]\nquota = { cpu = 2 }\n"
	const x, y = "queue = 'x'", "queue = 'y'"
	for _, c := range []struct {
		rule, policy, jobs string
		starts             map[string]float64
	}{
		{"nothing passes the first", "fcfs", blocked + job("c", 2, 1, 10), map[string]float64{"a": 0, "b": 100, "c": 200}},
		{"one that ends in time does", "easy", blocked + job("c", 2, 1, 98), map[string]float64{"a": 0, "b": 100, "c": 2}},
		{"one that would end late does not", "easy", blocked + job("c", 2, 1, 99), map[string]float64{"a": 0, "b": 100, "c": 200}},
		{
			"it goes by the estimate", "easy", blocked + job("c", 2, 1, 50, "estimate = 2"),
			map[string]float64{"a": 0, "b": 100, "c": 200},
		},
		{
			"an estimate that is too short delays the first", "easy", blocked + job("c", 2, 1, 150, "estimate = 0.5"),
			map[string]float64{"a": 0, "b": 152, "c": 2},
		},
		{
			"only one long Job gets the core that the first leaves", "easy",
			job("a", 0, 2, 100) + job("b", 1, 3, 100) + job("c", 2, 1, 999) + job("d", 3, 1, 999),
			map[string]float64{"a": 0, "b": 100, "c": 2, "d": 200},
		},
		{
			"the shortest goes first", "sjf", job("a", 0, 4, 100) + job("b", 1, 4, 50) + job("c", 2, 4, 20),
			map[string]float64{"a": 0, "b": 120, "c": 100},
		},
		{
			"the queue that holds least goes first", "drf",
			"[queues.x]\n[queues.y]\n" + job("a", 0, 2, 999, x) + job("b", 0, 2, 100, x) + job("c", 1, 2, 10, x) + job("d", 2, 2, 10, y),
			map[string]float64{"a": 0, "b": 0, "c": 110, "d": 100},
		},
		{
			"a weight of 3 makes two cores count for less than one", "drf",
			"[queues.x]\nweight = 3\n[queues.y]\n" + job("a", 0, 2, 999, x) + job("b", 0, 1, 999, y) + job("c", 0, 1, 100, y) +
				job("d", 1, 1, 10, y) + job("e", 2, 1, 10, x),
			map[string]float64{"a": 0, "b": 0, "c": 0, "d": 110, "e": 100},
		},
		{
			"a Job over its quota holds up only its own queue", "fcfs",
			twoQuotas + job("a", 0, 1, 100, x) + job("b", 1, 2, 10, x) + job("c", 2, 1, 10, x) + job("d", 3, 2, 10, y),
			map[string]float64{"a": 0, "b": 100, "c": 110, "d": 3},
		},
		{
			"each quota has a reservation of its own", "easy",
			twoQuotas + job("a", 0, 1, 100, x) + job("b", 0, 1, 50, y) + job("c", 1, 2, 10, x) + job("d", 2, 2, 10, y) +
				job("e", 3, 1, 70, x) + job("f", 3, 1, 70, y),
			map[string]float64{"a": 0, "b": 0, "c": 100, "d": 50, "e": 3, "f": 60},
		},
	} {
		t.Run(c.policy+": "+c.rule, func(t *testing.T) {
			o := simtest.Run(t, fourCores+c.jobs, "admission.policy="+c.policy)
			starts := map[string]float64{}
			for _, row := range o.Jobs {
				starts[row.Workload] = simtest.InRoundSeconds(row.FirstRunning)
			}
			if diff := cmp.Diff(c.starts, starts); diff != "" {
				t.Errorf("starts (-want +got):\n%s", diff)
			}
		})
	}
}

// checkStarts holds each row against the job that it is named after.
func checkStarts(t *testing.T, rows []record.Job, want map[string]*rigidJob) (waited int) {
	t.Helper()
	if len(rows) != len(want) {
		t.Fatalf("there are %d Jobs, want %d", len(rows), len(want))
	}
	for _, row := range rows {
		job := want[row.Name]
		if got := row.FirstRunning.Seconds(); math.Abs(got-job.start) > 1e-6 {
			t.Fatalf("the Job %s starts at %v, want %v: %+v", row.Name, got, job.start, *job)
		}
		if job.start > job.submitted {
			waited++
		}
	}
	return waited
}

func TestPoliciesAgreeWithTheReference(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		table := "name,at,run,told,pods,cpu,tenant\n"
		var jobs []*rigidJob
		byName := map[string]*rigidJob{}
		at := 0
		for i := range 150 {
			run := 1 + random.IntN(60)
			told := 1 + random.IntN(2*run)
			job := &rigidJob{
				submitted: float64(at), duration: float64(run), estimate: float64(told),
				processors: 1 + random.IntN(1<<random.IntN(5)), tenant: random.IntN(3),
			}
			table += fmt.Sprintf("%d,%d,%d,%d,%d,1,t%d\n", i, at, run, told, job.processors, job.tenant)
			jobs = append(jobs, job)
			byName[strconv.Itoa(i)] = job
			at += random.IntN(12)
		}
		file := filepath.Join(t.TempDir(), "jobs.csv")
		if err := os.WriteFile(file, []byte(table), 0o600); err != nil {
			t.Fatal(err)
		}
		scenario := fourCores + fmt.Sprintf(`count = 4
[traces.t]
format = "csv"
pods = %q
columns = { submitted = "at", duration = "run", estimate = "told", pods = "pods", cpu = "cpu", queue = "tenant" }
units = { cpu = "cores" }`, file)
		for _, policy := range []string{"fcfs", "easy", "sjf", "drf"} {
			t.Run(fmt.Sprint(policy, seed), func(t *testing.T) {
				referenceStarts(policy, 16, jobs)
				if checkStarts(t, simtest.Run(t, scenario, "admission.policy="+policy).Jobs, byName) == 0 {
					t.Error("no Job waited, so the policy was not tested")
				}
			})
		}
	}
}
