package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

func summaryRun(scenario string, sets ...string) []string {
	args := []string{"run", scenario, "--summary-only"}
	for _, set := range sets {
		args = append(args, "--set", set)
	}
	return args
}

func (b *bench) standard(name string) string { return filepath.Join(b.shared, "bench", name+".toml") }
func (b *bench) own(name string) string      { return filepath.Join(b.scenarios, name+".toml") }

// againstKubeScheduler sets ksim's whole runs against kube-scheduler's decisions alone.
func (b *bench) againstKubeScheduler() error {
	var names []string
	var commands [][]string
	add := func(file func(string) string, list ...string) {
		for _, name := range list {
			if b.only.MatchString(name) {
				names = append(names, name)
				commands = append(commands, summaryRun(file(name)))
			}
		}
	}
	add(b.standard, "plain", "mixed", "spread", "jobs-with-disks", "overloaded", "backlog", "gang-queue", "swf-loaded", "autoscaled")
	add(b.own, "distinct", "anti-affinity", "preemption")
	if len(names) == 0 {
		return nil
	}
	var rates []float64
	costs, err := b.medians(func() error {
		rate, err := measureBaseline()
		rates = append(rates, rate)
		return err
	}, commands...)
	if err != nil {
		return err
	}
	baseline := median(rates)
	fmt.Printf("kube-scheduler decides on %.0f pods per CPU-second (from %.0f to %.0f).\n\n",
		baseline, slices.Min(rates), slices.Max(rates))
	fmt.Println("| Scenario | Pods | CPU-seconds | Pods per CPU-second | Times kube-scheduler | Peak MiB |")
	fmt.Println("|---|---|---|---|---|---|")
	for i, c := range costs {
		rate := c.pods / c.cpuSeconds
		fmt.Printf("| %s | %.0f | %.2f | %.0f | %.0f | %.0f |\n",
			names[i], c.pods, c.cpuSeconds, rate, rate/baseline, c.peakMiB)
	}
	return nil
}

// oneNodeASecond is an override that replaces a scenario's events by the joining of so many nodes.
func oneNodeASecond(nodes int) string {
	var events []string
	for i := range nodes {
		events = append(events, fmt.Sprintf(`{at="%ds",do="add_nodes",pool="worker",count=1}`, i+1))
	}
	return "events=[" + strings.Join(events, ",") + "]"
}

// pairs shows how the cost follows one change.
func (b *bench) pairs() error {
	plain := b.standard("plain")
	backlog := b.standard("backlog")
	distinct := b.own("distinct")
	antiAffinity := b.own("anti-affinity")
	preemption := b.own("preemption")
	joining := b.own("joining")
	autoscaled := b.standard("autoscaled")
	karpenter := []string{
		"autoscaler.kind=karpenter",
		"autoscaler.catalogue=" + filepath.Join(b.shared, "data", "autoscaling", "aws-instance-types.csv"),
	}
	nasa := b.standard("swf-loaded")
	queue := b.own("queue")
	pods := func(scenario string, n int) []string {
		return summaryRun(scenario, "expect=[]", fmt.Sprint("workloads.load.count=", n))
	}
	plan := func(nodes string) []string {
		return []string{"plan", "daily-peak", "--want", "startup_p99_s < 5", "--no-plots", "--vary", "nodes.worker.count=" + nodes}
	}
	sweep := func(cores string) []string {
		return []string{"sweep", plain, "--set", "expect=[]", "--set", "workloads.load.count=200000", "--no-plots",
			"--vary", "scheduler.strategy=binpack,spreadout", "--seeds", "8", "--parallel", cores}
	}
	return b.printPairs("Change", []pair{
		{"plain: writing every table and plot, and the report", summaryRun(plain), []string{"run", plain}},
		{"plain: 100,000 pods to a million", pods(plain, 100_000), summaryRun(plain)},
		{"plain: a million pods to ten million", summaryRun(plain), pods(plain, 10_000_000)},
		{"plain: 5,000 nodes to 50,000", summaryRun(plain), summaryRun(plain, "nodes.worker.count=50000")},
		{"backlog: 10,000 pods to 100,000", summaryRun(backlog), pods(backlog, 100_000)},
		{"plan daily-peak: over 30 to 40 nodes, to over 1 to 1,000", plan("30..40"), plan("1..1000")},
		{"distinct: 10,000 pods to 100,000", pods(distinct, 10_000), summaryRun(distinct)},
		{
			"anti-affinity: 500 Deployments to 5,000",
			summaryRun(antiAffinity, "workloads.load.copies=500"), summaryRun(antiAffinity),
		},
		{"preemption: 2,000 urgent pods to 20,000", pods(preemption, 2000), summaryRun(preemption)},
		{
			"joining: 500 nodes at once, to one a second",
			summaryRun(joining), summaryRun(joining, oneNodeASecond(500)),
		},
		{"autoscaled: Cluster Autoscaler, to Karpenter with 1,345 types", summaryRun(autoscaled), summaryRun(autoscaled, karpenter...)},
		{
			"easy: the NASA log as recorded, to 1.6 times as fast",
			summaryRun(nasa, "admission.policy=easy", "traces.nasa.speedup=1"), summaryRun(nasa, "admission.policy=easy"),
		},
		{"easy: a queue of 10,000 Jobs to 100,000", pods(queue, 10_000), summaryRun(queue)},
		{"a sweep of 16 runs: two at a time, to one", sweep("2"), sweep("1")},
	})
}

// pair is two commands that differ by one change.
type pair struct {
	name     string
	from, to []string
}

func (b *bench) printPairs(heading string, pairs []pair) error {
	fmt.Printf("\n| %s | CPU-seconds | Ratio | Seconds | Ratio | Peak MiB |\n", heading)
	fmt.Println("|---|---|---|---|---|---|")
	for _, pair := range pairs {
		if !b.only.MatchString(pair.name) {
			continue
		}
		costs, err := b.medians(nil, pair.from, pair.to)
		if err != nil {
			return err
		}
		from, to := costs[0], costs[1]
		fmt.Printf("| %s | %.2f to %.2f | %.2f | %.2f to %.2f | %.2f | %.0f to %.0f |\n", pair.name,
			from.cpuSeconds, to.cpuSeconds, to.cpuSeconds/from.cpuSeconds,
			from.wallSeconds, to.wallSeconds, to.wallSeconds/from.wallSeconds,
			from.peakMiB, to.peakMiB)
	}
	return nil
}

// alone times whole jobs that have nothing to be compared with.
func (b *bench) alone() error {
	fmt.Println("\n| Job | CPU-seconds | Seconds |")
	fmt.Println("|---|---|---|")
	for _, job := range []struct {
		name string
		args []string
	}{
		{"the example burst, with its plots and report", []string{"run", "burst"}},
		{"the table of GPU policies: 60 runs, with plots", []string{
			"compare", filepath.Join(b.shared, "cases", "openb-fill.toml"), "--set", "expect=[]",
			"--vary", "scheduler.strategy=random,dotprod,gpu-clustering,gpu-packing,bestfit,fgd",
		}},
	} {
		if !b.only.MatchString(job.name) {
			continue
		}
		costs, err := b.medians(nil, job.args)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.2f | %.2f |\n", job.name, costs[0].cpuSeconds, costs[0].wallSeconds)
	}
	return nil
}
