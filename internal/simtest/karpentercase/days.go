package karpentercase

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"
	"time"

	"github.com/ksim/ksim/internal/simtest"
)

// Days names the workloads of the shared data. Each runs on a cluster that starts with no node.
var Days = []string{"batch", "services", "both"}

const (
	// DayLength is that of the workloads.
	DayLength = 6 * time.Hour
	// StartTime is how long a kubelet takes to start a pod, on both sides.
	StartTime = time.Second
)

// Work is what both sides are given for a day.
type Work struct {
	Catalogue string
	// Manifests has the NodePool and the Deployments, in JSON, one on each line.
	Manifests string
	Scalings  []Scaling
	Batch     []BatchPod
	batchCSV  string
}

// Scaling sets the replicas of a Deployment.
type Scaling struct {
	At         time.Duration
	Deployment string
	Replicas   int
}

// BatchPod has no controller, so nothing replaces it if it is evicted.
type BatchPod struct {
	Name                  string
	At, Duration          time.Duration
	CPUMilli, MemoryBytes int
}

// nodePool spells out the defaults, since the real side has no API server to give them.
const nodePool = `{"apiVersion":"karpenter.sh/v1","kind":"NodePool","metadata":{"name":"default"},"spec":{` +
	`"template":{"spec":{"nodeClassRef":{"group":"karpenter.test.sh","kind":"TestNodeClass","name":"default"},` +
	`"expireAfter":"720h","requirements":[{"key":"karpenter.sh/capacity-type","operator":"In","values":["on-demand"]}]}},` +
	`"disruption":{"consolidationPolicy":"WhenEmptyOrUnderutilized","consolidateAfter":"0s","budgets":[{"nodes":"10%"}]}}}` + "\n"

const deployment = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":%[1]q},"spec":{"replicas":0,` +
	`"selector":{"matchLabels":{"app":%[1]q}},"template":{"metadata":{"labels":{"app":%[1]q}},` +
	`"spec":{"containers":[{"name":"main","image":"app","resources":{"requests":{"cpu":%[2]q,"memory":%[3]q}}}]}}}}` + "\n"

// dayTypes picks the header and 15 types of the catalogue. The real controllers would take hours with all of them.
var dayTypes = regexp.MustCompile(`(?m)^(type|[cmr]6i\.(large|[248]?xlarge)),.*\n`)

// ReadDay reads one of Days.
func ReadDay(t simtest.TB, day string) *Work {
	t.Helper()
	w := &Work{
		Catalogue: strings.Join(dayTypes.FindAllString(readShared(t, "aws-instance-types.csv"), -1), ""),
		Manifests: nodePool,
	}
	if day != "batch" {
		for _, s := range [][3]string{{"web", "500m", "1Gi"}, {"api", "1", "3Gi"}, {"worker", "2", "4Gi"}, {"cache", "1500m", "8Gi"}} {
			w.Manifests += fmt.Sprintf(deployment, s[0], s[1], s[2])
		}
		for _, row := range rowsOf(t, readShared(t, "days/replicas.csv")) {
			w.Scalings = append(w.Scalings, Scaling{seconds(t, row[0]), row[1], number(t, row[2])})
		}
	}
	if day != "services" {
		w.batchCSV = readShared(t, "days/batch.csv")
		for _, row := range rowsOf(t, w.batchCSV) {
			w.Batch = append(w.Batch, BatchPod{row[0], seconds(t, row[1]), seconds(t, row[2]), number(t, row[3]), number(t, row[4])})
		}
	}
	return w
}

func readShared(t simtest.TB, name string) string {
	text, err := os.ReadFile(simtest.SharedFile(t, "data/autoscaling/"+name))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(text)
}

func rowsOf(t simtest.TB, text string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return rows[1:]
}

func number(t simtest.TB, cell string) int {
	n, err := strconv.Atoi(cell)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return n
}

func seconds(t simtest.TB, cell string) time.Duration {
	return time.Duration(number(t, cell)) * time.Second
}

// Totals is what Karpenter did in a run, or the mean of several.
type Totals struct{ Cost, Launches, Evictions float64 }

func mean(runs []Totals) (all Totals) {
	for _, run := range runs {
		all.Cost += run.Cost / float64(len(runs))
		all.Launches += run.Launches / float64(len(runs))
		all.Evictions += run.Evictions / float64(len(runs))
	}
	return all
}

// Compare sets the mean of some real runs against that of ksim's seeds, in a row of docs/reference/fidelity.md.
// It also returns the share of the real bill by which ksim's is off.
func (w *Work) Compare(t simtest.TB, until time.Duration, realRuns []Totals) (row string, gap float64) {
	t.Helper()
	const seeds = 8
	var runs []Totals
	for seed := 1; seed <= seeds; seed++ {
		runs = append(runs, w.simulate(t, until, seed))
	}
	got, want := mean(runs), mean(realRuns)
	gap = got.Cost/want.Cost - 1
	return fmt.Sprintf("| %.2f / %.2f | %+.1f%% | %s / %s | %.0f / %.0f | %.0f / %.0f |", got.Cost, want.Cost, 100*gap,
		costRange(runs), costRange(realRuns), got.Launches, want.Launches, got.Evictions, want.Evictions), gap
}

func costRange(runs []Totals) string {
	byCost := func(a, b Totals) int { return cmp.Compare(a.Cost, b.Cost) }
	return fmt.Sprintf("%.1f–%.1f", slices.MinFunc(runs, byCost).Cost, slices.MaxFunc(runs, byCost).Cost)
}

func (w *Work) simulate(t simtest.TB, until time.Duration, seed int) Totals {
	t.Helper()
	var toml strings.Builder
	toml.WriteString(scenario)
	for _, s := range w.Scalings {
		fmt.Fprintf(&toml, "[[events]]\nat = %q\ndo = 'scale'\nworkload = 'default/%s'\ncount = %d\n", s.At, s.Deployment, s.Replicas)
	}
	if w.batchCSV != "" {
		toml.WriteString("[traces.batch]\nformat = 'csv'\npods = 'batch.csv'\n")
	}
	files := filesOf(toml.String(), w.Manifests, w.Catalogue)
	files["batch.csv"] = &fstest.MapFile{Data: []byte(w.batchCSV)}
	in, err := simtest.LoadFiles(files, "scenario.toml",
		fmt.Sprint("until=", until),
		fmt.Sprint("seed=", seed),
		fmt.Sprint("kubelet.container_time=", StartTime),
		"controllers.deployment.qps=1e9",
		"scheduler.ties=v1.37",
	)
	if err != nil {
		t.Fatalf("%v", err)
	}
	run := simtest.RunInput(t, in)
	return Totals{run.Number("billed_cost"), run.Number("nodes_added"), run.Number("pods_evicted")}
}
