package load

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"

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
		layout := sheet.File{Header: l.spec.NodeHeader, HeaderKey: "node_header"}
		list, err := l.read("nodes", l.spec.Nodes, layout, trace.ReadNodes)
		if err != nil {
			return err
		}
		l.trace.Nodes = list.Nodes
	}
	readPods := l.podReader()
	if readPods == nil {
		return l.errorf("", "format", "there is no reader for %q", l.spec.Format)
	}
	list, err := l.read("pods", l.spec.Pods, sheet.File{Header: l.spec.Header, HeaderKey: "header"}, splitting(readPods))
	if err != nil {
		return err
	}
	l.trace.Rows = list.Rows
	l.trace.GuessedPriorities = list.GuessedPriorities
	return l.schedule(list)
}

type listReader func(sheet.File, *scenario.Trace) (trace.List, error)

// splitting adds gpus_per_pod to a reader.
func splitting(read listReader) listReader {
	return func(f sheet.File, spec *scenario.Trace) (trace.List, error) {
		list, err := read(f, spec)
		if err == nil && spec.GPUsPerPod > 0 {
			err = list.SplitByGPUs(f.Name, int64(spec.GPUsPerPod))
		}
		return list, err
	}
}

// podReader returns the reader of the trace's format, or nil if there is none.
func (l *traceLoader) podReader() listReader {
	switch l.spec.Format {
	case scenario.FormatOpenB:
		return trace.ReadOpenB
	case scenario.FormatDLRM:
		return trace.ReadDLRM
	case scenario.FormatSWF:
		return trace.ReadSWF
	case scenario.FormatSacct:
		return trace.ReadSacct
	case scenario.FormatCSV:
		return trace.ReadCSV
	}
	return nil
}

// read reads the file that one of the trace's keys names, and passes on its warnings.
func (l *traceLoader) read(key string, path scenario.Path, f sheet.File, read listReader) (trace.List, error) {
	list, err := readFile(l.open, l.fullKey(key), path, func(r io.Reader, name string) (trace.List, error) {
		f.Reader, f.Name, f.SkipBadRows = r, name, l.spec.SkipBadRows
		return read(f, &l.spec)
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
	pods, err := l.keepPeriod(pods, list.NoArrivals)
	if err != nil {
		return err
	}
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

// keepPeriod returns those of the sorted pods that arrive between from and to, with their times counted from from.
func (l *traceLoader) keepPeriod(pods []source.Pod, noArrivals string) ([]source.Pod, error) {
	from, to := l.spec.From, l.spec.To
	if from == 0 && to == nil {
		return pods, nil
	}
	key := "from"
	if from == 0 {
		key = "to"
	}
	if noArrivals != "" {
		return nil, l.errorf(l.spec.Pods, key, "the list has no %s column, so its rows have no times to choose by", noArrivals)
	}
	before := func(t time.Duration) int {
		return sort.Search(len(pods), func(i int) bool { return pods[i].Arrival >= t })
	}
	first, end := before(from), len(pods)
	if to != nil {
		end = before(*to)
	}
	if first >= end {
		return nil, l.errorf(l.spec.Pods, key, "no row is submitted in that period; the rows go from %v to %v",
			pods[0].Arrival, pods[len(pods)-1].Arrival)
	}
	l.trace.Rows.Before = first
	l.trace.Rows.After = len(pods) - end
	kept := slices.Clone(pods[first:end]) // The other rows need not stay in memory.
	for i := range kept {
		kept[i].Arrival -= from
	}
	return kept, nil
}

// checkCrowd refuses gangs that add up to too many pods within a second.
func (l *traceLoader) checkCrowd(pods []source.Pod) error {
	// together counts the pods of the rows from first to i, which arrive less than a second apart.
	first, together := 0, 0
	share := ptr.Deref(l.spec.Sample, 1)
	for i := range pods {
		together += cmp.Or(pods[i].Gang, 1)
		for pods[first].Arrival <= pods[i].Arrival-time.Second {
			together -= cmp.Or(pods[first].Gang, 1)
			first++
		}
		if float64(together)*share > bounds.PodsAtOnce {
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
