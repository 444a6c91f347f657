// Benchmark compares three scheduler profiles on four workloads, and prints docs/guides/binpack-vs-spreadout.md.
// `make results` runs it in this folder.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"text/template"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

const seeds = 10

var (
	// The first profile is the baseline.
	profiles = []string{"spreadout", "most-allocated", "binpack"}
	// Each fixed pool has as many nodes as spreadout's autoscaled one has at its peak, in whole zones.
	workloads = []string{"batch", "services", "disks", "gpus"}
)

// zoneLoss is a second run, in which a zone fails for an hour near the daily peak, and delivers no nodes either.
var zoneLoss = []string{
	"until=7h", "measure.from=6h",
	`events=[{ at = "6h", do = "fail_node", zone = "a", for = "1h" }, { at = "6h", do = "stockout", zone = "a" }]`,
}

// row is one profile on one workload and cluster, with a value of each metric for each seed.
type row struct {
	Workload, Profile string
	metrics           map[string][]float64
	baseline          *row
}

// Mean spells a metric's mean, and its 95% interval.
func (r *row) Mean(metric string, decimals int) string { return interval(r.metrics[metric], decimals) }

// Saving is the share of the baseline's bill that is saved, paired by seed.
func (r *row) Saving(bill string) string {
	if r == r.baseline {
		return ""
	}
	var savings []float64
	for seed, billed := range r.metrics[bill] {
		savings = append(savings, 100*(1-billed/r.baseline.metrics[bill][seed]))
	}
	return interval(savings, 1)
}

func interval(values []float64, decimals int) string {
	mean, deviation := stat.MeanStdDev(values, nil)
	if math.IsNaN(mean) {
		return "never"
	}
	half := distuv.StudentsT{Sigma: 1, Nu: seeds - 1}.Quantile(0.975) * stat.StdErr(deviation, seeds)
	return fmt.Sprintf("%.*f ± %.*f", decimals, mean, decimals, half)
}

func main() {
	if err := printPage(); err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func printPage() error {
	tables := map[string][]*row{}
	for _, workload := range workloads {
		rows, err := compare(workload)
		if err != nil {
			return err
		}
		tables["Autoscaled"] = append(tables["Autoscaled"], rows...)
		nodes := 3 * math.Ceil(stat.Mean(rows[0].metrics["nodes_peak"], nil)/3)
		others := map[string][]string{
			"Fixed":     {"autoscaler.kind=none", fmt.Sprint("nodes.worker.count=", nodes)},
			"Karpenter": {"autoscaler.kind=karpenter"},
		}
		if workload == "batch" || workload == "services" {
			others["Catalogue"] = []string{"autoscaler.kind=karpenter", "autoscaler.catalogue=sample:instance-types.csv", "nodes.worker.count=0"}
		}
		for table, sets := range others {
			rows, err = compare(workload, sets...)
			if err != nil {
				return err
			}
			tables[table] = append(tables[table], rows...)
		}
	}
	include := func(name string) (string, error) {
		text, err := os.ReadFile(name)
		return string(text), err
	}
	page, err := template.New("page.md").Funcs(template.FuncMap{"include": include}).ParseFiles("page.md")
	if err != nil {
		return err
	}
	return page.Execute(os.Stdout, tables)
}

func compare(workload string, sets ...string) (rows []*row, err error) {
	for _, profile := range profiles {
		r := &row{Workload: workload, Profile: profile, metrics: map[string][]float64{}}
		rows = append(rows, r)
		r.baseline = rows[0]
		for seed := 1; seed <= seeds; seed++ {
			own := append(slices.Clone(sets), fmt.Sprint("seed=", seed), "scheduler.config="+profile+".yaml")
			if workload == "disks" && profile == "binpack" {
				own = append(own, "storage.strategy=binpack")
			}
			if err := errors.Join(r.add("", own), r.add("loss.", append(own, zoneLoss...))); err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

// add makes one run, and files its metrics under a prefix.
func (r *row) add(prefix string, sets []string) error {
	sc, err := scenario.Load(r.Workload+".toml", sets...)
	if err != nil {
		return err
	}
	in, err := load.Input(sc, load.FromDisk)
	if err != nil {
		return err
	}
	result, err := sim.Run(context.Background(), in, record.Sink{})
	if err != nil {
		return err
	}
	for _, metric := range result.Metrics {
		value, isNumber := metric.Value.Number()
		if !isNumber {
			value = math.NaN()
		}
		r.metrics[prefix+metric.Name] = append(r.metrics[prefix+metric.Name], value)
	}
	return nil
}
