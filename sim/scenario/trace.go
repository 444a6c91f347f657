package scenario

import (
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ksim/ksim/internal/input/schema"
)

var traceRules = []schema.Rule{
	schema.Decoder(decodePath),
	schema.Defaults[Trace](traceDefaults),
	schema.Check(checkTraceTable),
}

// Trace names the files of a recorded cluster.
type Trace struct {
	Name    string      `key:"*"`
	Format  TraceFormat `key:"format" required:"" enum:"openb,dlrm,swf,csv" doc:"The layout of the files."`
	Nodes   Path        `key:"nodes" doc:"The list of nodes, in the openb layout. Optional if the scenario has other nodes."`
	Pods    Path        `key:"pods" required:"" doc:"The list of pods, plain or gzipped."`
	Mode    TraceMode   `key:"mode" default:"replay" enum:"replay,burst,fill" doc:"Submit each pod at its recorded time, or all at time 0, or run the packing experiment."`
	Speedup float64     `key:"speedup" default:"1" above:"0" doc:"Divides arrival times, and leaves durations alone."`
	Demand  float64     `key:"demand" default:"1.3" above:"0" max:"100" doc:"fill: the GPU that the pods ask for, as a multiple of the cluster's."`

	SkipBadRows  bool          `key:"skip_bad_rows" default:"false" doc:"Count and report the rows that have a mistake, and go on without them."`
	StorageClass string        `key:"storage_class" doc:"The class of the claims that requests for disk become. Absent: the only class."`
	GangTimeout  time.Duration `key:"gang_timeout" above:"0" doc:"swf: how long a job holds its nodes before it lets go and tries again. Default: 60s."`
	Columns      *TraceColumns `key:"columns"`
	Units        *TraceUnits   `key:"units"`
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
	if at.Is("format", string(FormatSWF)) {
		at.Default("gang_timeout", "60s")
	}
}

func checkTraces(s *Scenario, at schema.Cursor) {
	for _, t := range s.Traces {
		trace := at.At("traces", t.Name)
		checkName(trace, t.Name)
		if t.Format != FormatSWF && trace.Has("gang_timeout") {
			trace.At("gang_timeout").Warnf("has no effect, since only the swf format has gangs")
		} else if t.Format == FormatSWF && s.Scheduler.Model == ModelLegacy {
			trace.At("format").Errorf(`its jobs are gangs, and the v1.1 scheduler has no permit step; use model = "v1.37"`)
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
		if t.Mode != Fill && t.Demand != defaultDemand {
			trace.At("demand").Warnf(`has no effect unless mode = "fill"`)
		}
	}
}
