package compile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// traceJobs says how a trace's rows become Jobs.
type traceJobs struct {
	*scenario.Trace
	// These are set if what a row says wins over the trace's key.
	usesRowQueues, usesRowEstimates bool
	// routes holds the queue that each name leads to. It is empty where no queue is declared.
	routes map[queueName]string
}

// queueName is what a Job calls its queue, which may differ between namespaces.
type queueName struct{ namespace, name string }

func (t *traceJobs) nameOf(row *source.Pod) queueName {
	given := queueName{cmp.Or(row.Namespace, metav1.NamespaceDefault), t.Queue}
	if t.usesRowQueues && row.Queue != "" {
		given.name = row.Queue
	}
	return given
}

func (t *traceJobs) queueOf(row *source.Pod) string {
	given := t.nameOf(row)
	return cmp.Or(t.routes[given], given.name)
}

// planTraceJobs returns nil for a trace whose rows are plain pods.
func (c *compiler) planTraceJobs(spec *scenario.Trace, rows []source.Pod) (*traceJobs, error) {
	// The policy "none" counts too, so that it can be the baseline in a comparison of policies.
	hasPolicy := c.Work.Admission != nil || c.Scenario.Admission != nil
	if !ptr.Deref(spec.AsJobs, hasPolicy) || spec.Mode == scenario.Fill {
		c.warnOfIdleJobKeys(spec, rows)
		return nil, nil
	}
	// A column that the scenario maps wins over the trace's key, and that key over a column of the format's own.
	columns := cmp.Or(spec.Columns, &scenario.TraceColumns{})
	jobs := &traceJobs{
		Trace:            spec,
		usesRowQueues:    columns.Queue != nil || spec.Queue == "",
		usesRowEstimates: columns.Estimate != nil || spec.Estimate == 0,
	}
	a := c.Work.Admission
	if a == nil || a.ByName == nil {
		return jobs, nil
	}
	namesDeclaredQueue := func(row source.Pod) bool {
		return row.Queue != "" && c.isQueue(cmp.Or(row.Namespace, metav1.NamespaceDefault), row.Queue)
	}
	if columns.Queue == nil && !slices.ContainsFunc(rows, namesDeclaredQueue) {
		jobs.usesRowQueues = false // The recorded system's queues have nothing to do with the scenario's.
	}
	return jobs, c.checkTraceQueues(jobs, rows)
}

func (c *compiler) checkTraceQueues(jobs *traceJobs, rows []source.Pod) error {
	at := []string{"traces", jobs.Name}
	if jobs.Queue != "" && !slices.ContainsFunc(rows, func(row source.Pod) bool { return c.isQueue(jobs.nameOf(&row).namespace, jobs.Queue) }) {
		if _, err := c.queueFor(metav1.NamespaceDefault, jobs.Queue); err != nil { // It is wrong even if no row uses it.
			return c.Scenario.Errorf(append(at, "queue"), "%v", err)
		}
	}
	jobs.routes = map[queueName]string{}
	var unknown *source.Pod // It is the first in the file.
	unqueued := 0
	for i := range rows {
		row, given := &rows[i], jobs.nameOf(&rows[i])
		if given.name != jobs.Queue && !c.isQueue(given.namespace, given.name) {
			if unknown == nil || row.Line < unknown.Line {
				unknown = row
			}
			continue
		}
		queue, isKnown := jobs.routes[given]
		if !isKnown {
			var err error
			queue, err = c.queueFor(given.namespace, given.name)
			if err != nil {
				return c.Scenario.Errorf(append(at, "queue"), "%v", err)
			}
			jobs.routes[given] = queue
		}
		if queue == "" {
			unqueued++
		}
	}
	if unknown != nil {
		const problem = `there is no queue %.60q; the queues are %s. Add it, or set columns.queue = "" and a queue for all rows`
		return &input.Error{
			File: string(jobs.Pods), Line: unknown.Line, Key: "traces." + jobs.Name + ".columns.queue",
			Problem: fmt.Sprintf(problem, unknown.Queue, strings.Join(c.queueNames(jobs.nameOf(unknown).namespace), ", ")),
		}
	}
	if unqueued > 0 {
		c.warn(at, "%d of its %d rows name none of the queues, so they start without admission and use no quota; "+
			"set queue, or columns.queue", unqueued, len(rows))
	}
	return nil
}

// warnOfIdleJobKeys is for a trace whose rows are plain pods.
func (c *compiler) warnOfIdleJobKeys(spec *scenario.Trace, rows []source.Pod) {
	var idle []string
	if spec.Queue != "" || slices.ContainsFunc(rows, func(row source.Pod) bool { return row.Queue != "" }) {
		idle = append(idle, "queues")
	}
	if spec.Estimate != 0 || slices.ContainsFunc(rows, func(row source.Pod) bool { return row.Estimate != 0 }) {
		idle = append(idle, "estimates")
	}
	if spec.OnMemberLoss != "" {
		idle = append(idle, "on_member_loss")
	}
	if spec.CheckpointEvery != 0 {
		idle = append(idle, "checkpoint_every")
	}
	if idle != nil {
		c.warn([]string{"traces", spec.Name}, "its rows are plain pods, so these have no effect: %s; see as_jobs",
			strings.Join(idle, ", "))
	}
}

// compileTraceJobs returns a maker of the Job of each row.
func (c *compiler) compileTraceJobs(
	w *workload.Workload, jobs *traceJobs, rows []source.Pod, makePod blueprint.RowMaker, draws engine.Key,
) func(int) state.JobSpec {
	id := cluster.SetID(len(c.Work.Streams) + 1)
	w.Sets = []cluster.SetID{id}
	w.Jobs = &state.JobTemplate{
		Workload: w.ID,
		// A recorded job did its work, so it is tried again and again. But a gang that never fits may preempt it for ever.
		BackoffLimit: 100,
		// A finished Job goes at once, as a trace's plain pods do. Its pods would otherwise keep their claims.
		TTL:             0,
		HasOneDuration:  true,
		RestartsWhole:   cmp.Or(jobs.OnMemberLoss, scenario.RestartAll) == scenario.RestartAll,
		CheckpointEvery: jobs.CheckpointEvery,
		EstimateFactor:  cmp.Or(jobs.Estimate, 1),
	}
	return func(i int) state.JobSpec {
		row := &rows[i]
		template := *w.Jobs
		template.Namespace = cmp.Or(row.Namespace, metav1.NamespaceDefault)
		template.Completions = cmp.Or(row.Gang, 1)
		template.Parallelism = template.Completions
		template.Queue = jobs.queueOf(row)
		template.NeedsAdmission = c.needsAdmission(template.Queue)
		if jobs.usesRowEstimates {
			template.Estimate = row.Estimate
		}
		template.MakePod = func(name state.Name, key engine.Key) state.PodSpec {
			pod := makePod(row, key)
			pod.Name = name
			return pod
		}
		job := state.JobSpec{
			JobTemplate: &template,
			Key:         state.JobKey{Set: id, Index: uint32(i)},
			Name:        row.Name,
			Draws:       draws.Index(i),
		}
		if row.Gang > 1 {
			job.Gang = &cluster.Gang{Timeout: jobs.GangTimeout}
		}
		return job
	}
}
