package tables

import (
	"fmt"
	"strings"

	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/sim/record"
)

// Reference describes every table and its columns, in Markdown.
func Reference() string {
	timeline := timelineColumns(&record.Timeline{})
	for _, s := range seriesDocs {
		timeline = append(timeline, number[int](string(s.name), s.doc, nil))
	}
	// The metrics have a page of their own.
	runs := runColumns([]experiment.Vary{{Key: "KEY"}}, nil)[:2]
	runs = append(runs, number[runRow]("METRIC", "The metric's value in this run.", nil))
	return strings.Join([]string{
		section("pods.csv", podsDoc, podColumns()),
		section("jobs.csv", "A row for each Job.", jobColumns()),
		section("queues.csv", queuesDoc, queueColumns(0)),
		section("volumes.csv", "A row for each claim.", volumeColumns()),
		section("availability.csv", availabilityDoc, availabilityColumns()),
		section("scaling.csv", "A row for each decision of an autoscaler. A run without one has no such file.", scalingColumns()),
		section("topologies.csv", topologiesDoc, topologyColumns()),
		section("nodes.csv", nodesDoc, nodeColumns([]record.NodeResource{{Name: "RESOURCE", Unit: "UNIT"}})),
		section("timeline.csv", timelineDoc, timeline),
		section("causes.csv", "A row for each flow and cause.", causeColumns()),
		section("fill.csv", fillDoc, fillColumns()),
		section("probes.csv", "A row for each [probe](../guides/kubelet-logs.md) that each pod passed.", probeColumns()),
		section("runs.csv", runsDoc, runs),
		section("comparison.csv", "A row for each numeric metric, for each value after the first.", comparisonColumns()),
		section("combinations.csv", combinationsDoc, combinationColumns([]string{"KEY"})),
	}, "\n")
}

func section[R any](file, doc string, columns []column[R]) string {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s\n\n%s\n\n| Column | Type | Meaning |\n|---|---|---|\n", file, doc)
	for _, c := range columns {
		fmt.Fprintf(&b, "| `%s` | %s | %s |\n", c.name, c.kind, c.doc)
	}
	return b.String()
}

const (
	podsDoc = "A row for each pod that was wanted. The `wait_` columns say where it waited, and the `cause_` columns\n" +
		"[why](metrics.md#stages-and-causes). Each set adds up to `running_s - submitted_s` to the last digit. For a\n" +
		"pod that never ran, each adds up to the time until its own end, or that of the run."
	availabilityDoc = "A row for each Deployment, StatefulSet and DaemonSet. A run without one has no such file."
	topologiesDoc   = "A row for each action on a [stream topology](topologies.md). A run without one has no such file."
	fillDoc         = "The course of a [packing experiment](scheduler.md#the-packing-experiment), in steps of 1%. Other runs have no such file."
	nodesDoc        = "A row for each node that ever existed, over the measured interval. Three columns repeat for each\n" +
		"resource, as in `cpu_peak_milli` and `memory_mean_bytes`. A plain count has no unit: `pods_peak`.\n" +
		"A disk group is a resource too: `disk_ssd_peak_bytes`."
	timelineDoc = "A row for each step of time. A rate is per second over the step, and a level is its mean over\n" +
		"the step. CAUSE is a cause of start-up, and LIMIT a rate-limited client, such as `scheduler`."
	runsDoc = "A row for each run. KEY is each varied key, or `file`. There is a column for each\n" +
		"[metric](metrics.md), which is text if the metric is, as `startup_bottleneck` is.\n" +
		"In a sweep, the seed changes fastest and the first key slowest. In its Parquet, KEY is an integer or a number if all its values are."
)

var seriesDocs = []struct {
	name record.Column
	doc  string
}{
	{record.SubmitRate, "Pods submitted."},
	{record.BindRate, "Pods bound."},
	{record.StartRate, "Pods that began to run."},
	{record.FinishRate, "Pods that finished."},
	{record.DeleteRate, "Pods deleted."},
	{record.QueueActive, "Pods in line for the scheduler."},
	{record.QueueBackoff, "Pods backing off after a failed attempt."},
	{record.QueueUnschedulable, "Pods set aside until the cluster changes."},
	{record.QueuePermit, "Pods placed, and waiting for the rest of their gang."},
	{record.QueueBinding, "Pods placed, but not yet bound."},
	{record.PodsRunning, "Pods running."},
	{record.NodesInUse, "Nodes in use."},
	{record.CPUUtilization, "CPU requested over all allocatable, on nodes that work, from 0 to 1."},
	{record.MemoryUtilization, "The same for memory."},
	{record.GPUUtilization, "The same for GPUs."},
	{record.DiskUtilization, "The same for local disks, if there are any."},
	{record.JobsActive, "Jobs that have not finished."},
	{record.JobsRetained, "Jobs that have finished, and are not yet gone."},
	{record.JobsExpired, "Those of them that are past their TTL, and wait for the DELETE."},
	{record.JobsDeleting, "Those that have had the DELETE, and wait for the garbage collector."},
	{record.PodsRetained, "Pods that have finished, and are not yet deleted."},
	{record.JobDeleteRate, "Jobs that went."},
	{record.NodesBilled, "Nodes that exist, with those that are booting."},
	{record.NodesReady, "Those of them that have joined."},
	{record.HourlyCost, "What they all cost for an hour."},
	{record.ObjectsStored, "Pods, Jobs and PersistentVolumeClaims that it stores."},
	{record.ReplicasWanted, "Replicas that Deployments, StatefulSets and DaemonSets want, if there are any."},
	{record.ReplicasServing, "Those of them that serve."},
	{"waiting_CAUSE", "Pods waiting for that cause."},
	{record.Calls("LIMIT"), "Tokens that the client's bucket handed out. For `api`, the calls that the server took from all."},
	{record.Tokens("LIMIT"), "Tokens left in that bucket as the step begins."},
}
