package load

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/load/internal/trace"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// lateStart is a first arrival so late that the times are probably dates.
const lateStart = 365 * 24 * time.Hour

// readTraces reads each of the scenario's traces, getting their files from open. A
// mistake in a file, or a file that cannot be opened, is an *input.Error.
func readTraces(sc *scenario.Scenario, open Opener) ([]source.Trace, error) {
	var traces []source.Trace
	for _, spec := range sc.Traces {
		l := traceLoader{spec: spec, open: open, trace: source.Trace{Name: spec.Name}}
		if err := l.load(); err != nil {
			return nil, err
		}
		traces = append(traces, l.trace)
	}
	return traces, nil
}

// traceLoader builds one trace.
type traceLoader struct {
	spec  scenario.Trace
	open  Opener
	trace source.Trace
}

func (l *traceLoader) load() error {
	if l.spec.Nodes != "" {
		list, err := l.read("nodes", l.spec.Nodes, trace.ReadNodes)
		if err != nil {
			return err
		}
		l.trace.Nodes = list.Nodes
	}
	readPods := l.podReader()
	if readPods == nil {
		return l.errorf("", "format", "there is no reader for %q", l.spec.Format)
	}
	list, err := l.read("pods", l.spec.Pods, readPods)
	if err != nil {
		return err
	}
	l.trace.Rows = list.Rows
	return l.schedule(list)
}

type listReader func(sheet.File) (trace.List, error)

// podReader returns the reader of the trace's format, or nil if there is none.
func (l *traceLoader) podReader() listReader {
	switch l.spec.Format {
	case scenario.FormatOpenB:
		return trace.ReadOpenB
	case scenario.FormatDLRM:
		return trace.ReadDLRM
	case scenario.FormatSWF:
		return trace.ReadSWF
	case scenario.FormatCSV:
		return func(f sheet.File) (trace.List, error) { return trace.ReadCSV(f, &l.spec) }
	}
	return nil
}

// read reads the file that one of the trace's keys names, and passes on its warnings.
func (l *traceLoader) read(key string, path scenario.Path, read listReader) (trace.List, error) {
	list, err := readFile(l.open, l.fullKey(key), path, func(r io.Reader, name string) (trace.List, error) {
		return read(sheet.File{Reader: r, Name: name, SkipBadRows: l.spec.SkipBadRows})
	})
	l.trace.Warnings = append(l.trace.Warnings, list.Warnings...)
	if len(list.Unused) > 0 {
		quoted := make([]string, len(list.Unused))
		for i, name := range list.Unused {
			quoted[i] = strconv.Quote(name)
		}
		l.warnf("these columns of its %s are not modelled, and have no effect: %s", key, strings.Join(quoted, ", "))
	}
	return list, err
}

// schedule gives the pods their arrivals. A burst keeps the order of creation too.
func (l *traceLoader) schedule(list trace.List) error {
	pods := list.Pods
	slices.SortStableFunc(pods, func(a, b source.Pod) int { return cmp.Compare(a.Arrival, b.Arrival) })
	switch l.spec.Mode {
	case scenario.Fill: // A run draws its own pods from the list, and has no use for times.
		l.trace.Pods = pods
		return nil
	case scenario.Burst:
		for i := range pods {
			pods[i].Arrival = 0
		}
	case scenario.Replay:
		if list.NoArrivals != "" {
			return l.errorf(l.spec.Pods, "mode", `the list has no %s column, so it cannot be replayed; `+
				`set mode = "burst" to submit all its pods at 0, or use a list with times`, list.NoArrivals)
		}
		if err := l.speedUp(pods); err != nil {
			return err
		}
		if first := pods[0].Arrival; first >= lateStart {
			l.warnf("the first pod arrives after %.0f days, which count as idle time; "+
				"if the times are Unix times, subtract the earliest from all, "+
				`or in the csv format set units.time = "unix_s"`, first.Hours()/24)
		}
	default:
		return l.errorf("", "mode", "%q is not a mode; use %q or %q", l.spec.Mode, scenario.Replay, scenario.Burst)
	}
	if list.NoDurations != "" {
		l.warnf("the pod list has no %s column, so its pods run for ever", list.NoDurations)
	}
	l.trace.Pods = pods
	return l.checkCrowd(pods)
}

// checkCrowd refuses gangs that add up to too many pods within a second.
func (l *traceLoader) checkCrowd(pods []source.Pod) error {
	// together counts the pods of the rows from first to i, which arrive less than a second apart.
	first, together := 0, 0
	for i := range pods {
		together += cmp.Or(pods[i].Gang, 1)
		for pods[first].Arrival <= pods[i].Arrival-time.Second {
			together -= cmp.Or(pods[first].Gang, 1)
			first++
		}
		if together > bounds.PodsAtOnce {
			return l.errorf(l.spec.Pods, "mode", "more than %d pods arrive at once, which is the most; "+
				"keep fewer rows, or replay them at their recorded times", bounds.PodsAtOnce)
		}
	}
	return nil
}

func (l *traceLoader) speedUp(pods []source.Pod) error {
	if l.spec.Speedup == 1 {
		return nil // Keep the nanoseconds that a float would lose.
	}
	for i := range pods {
		arrival := math.Round(float64(pods[i].Arrival) / l.spec.Speedup)
		if inRange := arrival >= 0 && arrival <= float64(trace.MaxTime); !inRange {
			return l.errorf(l.spec.Pods, "speedup",
				"%g puts arrivals outside the first 100 years; use a larger value", l.spec.Speedup)
		}
		pods[i].Arrival = time.Duration(arrival)
	}
	return nil
}

func (l *traceLoader) errorf(file scenario.Path, key, format string, args ...any) error {
	return &input.Error{File: string(file), Key: l.fullKey(key), Problem: fmt.Sprintf(format, args...)}
}

func (l *traceLoader) fullKey(key string) string { return "traces." + l.spec.Name + "." + key }

func (l *traceLoader) warnf(format string, args ...any) {
	l.trace.Warnings = append(l.trace.Warnings, "traces."+l.spec.Name+": "+fmt.Sprintf(format, args...))
}
