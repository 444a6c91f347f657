package scenario

import (
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

var traceRules = []schema.Rule{
	schema.Decoder(decodePath),
	schema.Defaults[Trace](traceDefaults),
	schema.Check(checkTraceTable),
	schema.Check(noteEmptyColumns),
}

// Trace names the files of a recorded cluster.
type Trace struct {
	Name    string      `key:"*"`
	Format  TraceFormat `key:"format" required:"" enum:"openb,dlrm,swf,sacct,csv" doc:"The layout of the files."`
	Nodes   Path        `key:"nodes" doc:"The list of nodes, in the openb layout unless node_columns gives another. Optional if the scenario has other nodes."`
	Pods    Path        `key:"pods" required:"" doc:"The list of pods, plain or gzipped."`
	Mode    TraceMode   `key:"mode" default:"replay" enum:"replay,burst,fill" doc:"Submit each pod at its recorded time, or all at time 0, or run the packing experiment."`
	Speedup float64     `key:"speedup" default:"1" above:"0" doc:"Divides arrival times, and leaves durations alone."`
	Demand  float64     `key:"demand" default:"1.3" above:"0" max:"100" doc:"fill: the GPU that the pods ask for, as a multiple of the cluster's."`

	From   time.Duration  `key:"from" doc:"Keep the rows submitted from this recorded time on, which becomes the start of the run. Absent: from the first."`
	To     *time.Duration `key:"to" above:"0" doc:"Keep the rows submitted before this recorded time. Absent: to the last."`
	Sample *float64       `key:"sample" above:"0" max:"1" doc:"The chance that a row is kept. The seed decides which are. Absent: all."`

	SkipBadRows  bool          `key:"skip_bad_rows" default:"false" doc:"Count and report the rows that have a mistake, and go on without them."`
	StorageClass string        `key:"storage_class" doc:"The class of the claims that requests for disk become. Absent: the only class."`
	GPUsPerPod   int           `key:"gpus_per_pod" min:"1" max:"64" doc:"Split a row that asks for more GPUs into a gang of pods with this many. Absent: split none."`
	GangTimeout  time.Duration `key:"gang_timeout" above:"0" doc:"How long a row of several pods holds its nodes before it lets go and tries again. Default: 60s."`

	AsJobs          *bool         `key:"as_jobs" doc:"Make each row a Job, which waits for admission and comes back after a preemption. Absent: only where there is [admission] or a queue."`
	Queue           string        `key:"queue" doc:"as_jobs: the queue of the rows that columns.queue gives none."`
	Estimate        float64       `key:"estimate" above:"0" max:"1000000" doc:"as_jobs: the run time that a policy is told for rows that columns.estimate gives none, as a multiple of the true one. Absent: the format's own column, or else 1."`
	OnMemberLoss    OnMemberLoss  `key:"on_member_loss" enum:"replace,restart" doc:"as_jobs: whether a lost pod is replaced, or all of a row's pods stop and start again. Absent: restart."`
	CheckpointEvery time.Duration `key:"checkpoint_every" above:"0" doc:"as_jobs: how often a pod saves its work, so that its successor goes on from there. Absent: never."`

	Header  []string      `key:"header" doc:"The names of the columns in order, for a list of pods that has no header."`
	Columns *TraceColumns `key:"columns"`
	Units   *TraceUnits   `key:"units"`
	Scale   *TraceScale   `key:"scale"`

	NodeHeader  []string          `key:"node_header" doc:"The same, for a list of nodes."`
	NodeColumns *TraceNodeColumns `key:"node_columns"`
	NodeUnits   *TraceNodeUnits   `key:"node_units"`
	NodeScale   *TraceNodeScale   `key:"node_scale"`
}

// Path is the absolute path of a file, or the name of a sample, or empty.
type Path string

// Sample returns the NAME of a path "sample:NAME", which stands for a file that is built into ksim.
func (p Path) Sample() (name string, ok bool) { return strings.CutPrefix(string(p), "sample:") }

// TraceFormat names a reader.
type TraceFormat string

// The trace formats.
const (
	FormatOpenB TraceFormat = "openb"
	FormatDLRM  TraceFormat = "dlrm"
	FormatSWF   TraceFormat = "swf"
	FormatSacct TraceFormat = "sacct"
	FormatCSV   TraceFormat = "csv"
)

// TraceMode says when a trace's pods arrive.
type TraceMode string

// The trace modes.
const (
	Replay TraceMode = "replay"
	Burst  TraceMode = "burst"
	Fill   TraceMode = "fill"
)

const defaultDemand = 1.3

func decodePath(at schema.Cursor) Path {
	const form = "the path of a file"
	path, ok := at.Text(form)
	if !ok {
		return ""
	}
	if path == "" {
		at.Want(form)
		return ""
	}
	if _, isSample := Path(path).Sample(); isSample {
		return Path(path)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(at.Node.Pos.Dir, path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		at.Errorf("cannot be made absolute: %v", err)
	} else if !utf8.ValidString(path) {
		at.Errorf("%q is not UTF-8, so scenario.toml could not hold it", path)
	}
	at.Node.Text = path
	return Path(path)
}

func traceDefaults(at schema.Cursor) {
	for _, key := range []string{"header", "node_header"} {
		if at.Has(key) && at.At(key).Node.Kind != tree.Array {
			at.At(key).Want(`the names of the columns in order, such as ["job", "cores"], if the file has no header`)
			at.Node.Delete(key) // Binding would report it again, with no advice.
		}
	}
	if gangsKey(at) != nil {
		at.Default("gang_timeout", "60s")
	}
}

// gangsKey returns the key that lets a trace's rows have several pods, or nil if none can.
func gangsKey(trace schema.Cursor) []string {
	switch {
	case trace.Is("format", string(FormatSWF)), trace.Is("format", string(FormatSacct)):
		return []string{"format"}
	case trace.Has("gpus_per_pod"):
		return []string{"gpus_per_pod"}
	case trace.At("columns").Has("pods"):
		return []string{"columns", "pods"}
	}
	return nil
}

func checkTraces(s *Scenario, at schema.Cursor) {
	for _, t := range s.Traces {
		trace := at.At("traces", t.Name)
		checkName(trace, t.Name)
		if key := gangsKey(trace); key == nil && trace.Has("gang_timeout") {
			trace.At("gang_timeout").Warnf("has no effect, since no row of this trace can have several pods")
		} else if key != nil && s.Scheduler.Model == ModelLegacy {
			trace.At(key...).Errorf(`its jobs are gangs, and the v1.1 scheduler has no permit step; use model = "v1.37"`)
		}
		if t.To != nil && *t.To <= t.From {
			trace.At("to").Errorf("must be after from (%v), or no row is kept", t.From)
		}
		// A trace is a pool and a workload in the output.
		for _, table := range []string{"nodes", "workloads"} {
			if at.At(table).Has(t.Name) {
				trace.Errorf("has the same name as [%s.%s]; rename one of them", table, t.Name)
			}
		}
		if t.Mode != Replay && t.Speedup != 1 {
			trace.At("speedup").Warnf("has no effect in %s mode", t.Mode)
		}
		if t.Mode == Fill && t.AsJobs != nil && *t.AsJobs {
			trace.At("as_jobs").Warnf("has no effect in fill mode, which tries each pod once")
		}
		if t.Mode != Fill && t.Demand != defaultDemand {
			trace.At("demand").Warnf(`has no effect unless mode = "fill"`)
		}
	}
}
