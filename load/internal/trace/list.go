// Package trace reads recorded pods and nodes, with a file for each format.
package trace

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/source"
)

// MaxTime bounds a list's times, so that an arrival plus a duration cannot overflow.
const MaxTime = 100 * 365 * 24 * time.Hour

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
	// A source.Pod counts cores and GPUs in thousandths.
	core      = 1000
	deviceGPU = 1000
	second    = int64(time.Second)
	// forEver is the duration of a pod that never ends.
	forEver = -1

	// These lie far above any machine.
	maxCPUMilli    = 1_000_000_000
	maxMemoryBytes = 1 << 46
	maxDiskBytes   = 1 << 50
	maxGPUs        = 64
	// maxTraits bounds the pod templates, of which each costs far more than a row.
	maxTraits = 100_000
	// maxGang bounds the pods of one row, and maxPods those of a whole list.
	maxGang = 200_000
	maxPods = 100_000_000
)

// List is the contents of a file of pods or of nodes.
type List struct {
	// Pods is in the file's order, with arrivals as recorded.
	Pods  []source.Pod
	Nodes []source.Node
	Rows  source.Rows
	// NoArrivals and NoDurations name the column for lack of which every pod arrives at 0, or runs for ever.
	NoArrivals, NoDurations string
	// GuessedPriorities is set if the priorities come from a column that the scenario does not map.
	GuessedPriorities bool
	// Unused names the columns that have no effect.
	Unused   []string
	Warnings []string
}

// builder gathers a List from the good rows of a table.
type builder struct {
	*sheet.Reader
	List
	lines   map[string]int // of each name so far
	traits  map[traitsKey]bool
	remarks []remark
	packed  packedDates
	pods    int // in all the rows so far
}

type traitsKey struct {
	source.Traits
	models string
}

// remark is a warning that any number of rows may earn. Only the first is quoted.
type remark struct {
	kind  string
	first *input.Error
	rows  int
}

func (r remark) String() string {
	if r.rows > 1 {
		return fmt.Sprintf("%v (%d such rows)", r.first, r.rows)
	}
	return r.first.Error()
}

func newBuilder(s *sheet.Reader) *builder {
	return &builder{Reader: s, lines: map[string]int{}, traits: map[traitsKey]bool{}}
}

// name returns a cell that must not be empty.
func (b *builder) name(c sheet.Column) string {
	name := strings.Clone(b.Text(c)) // Else it would keep its whole line in memory.
	if name == "" {
		b.Failf(c, "the cell is empty; every row needs a name")
	}
	return name
}

// reserveName fails the row if an earlier one has its name. A row that is bad already leaves its name free.
func (b *builder) reserveName(c sheet.Column, name string) {
	if line, ok := b.lines[name]; ok {
		b.Failf(c, "%.60q is also on line %d; every row needs its own name", name, line)
	} else if b.Good() {
		b.lines[name] = b.Line()
	}
}

// sizes are the columns that a pod's requests came from.
type sizes struct{ cpu, memory, disk, pods sheet.Column }

// add takes the pod of a good row, and warns of values that are legal but surely in the wrong unit.
func (b *builder) add(pod source.Pod, from sizes) {
	const plausibleCores = 10_000
	const plausibleTime = 20 * 365 * day
	if pod.CPUMilli > plausibleCores*core {
		b.remark(from.cpu, "asks for %d cores; check the column's unit", pod.CPUMilli/core)
	}
	if pod.MemoryBytes > 0 && pod.MemoryBytes < mebibyte {
		b.remark(from.memory, "asks for only %d bytes of memory; check the column's unit", pod.MemoryBytes)
	}
	if pod.DiskBytes > 0 && pod.DiskBytes < mebibyte {
		b.remark(from.disk, "asks for only %d bytes of disk; check the column's unit", pod.DiskBytes)
	}
	if pod.Duration > plausibleTime {
		years := pod.Duration.Hours() / 24 / 365
		b.remark(sheet.Column{}, "runs for %.0f years; check that all its times have the same unit and start", years)
	}
	b.traits[traitsKey{pod.Traits, strings.Join(pod.GPUModels, "|")}] = true
	if len(b.traits) > maxTraits {
		b.Stop("the pods have more than %d combinations of namespace, priority, app and GPU models, "+
			"which is the most for a trace; merge some", maxTraits)
	}
	b.pods += max(1, pod.Gang)
	if b.pods > maxPods {
		b.StopAt(from.pods, "the jobs so far have more than %d pods in all, "+
			"which is the most for a trace; keep a shorter period", maxPods)
	}
	pod.Line = b.Line()
	b.Pods = append(b.Pods, pod)
}

// leaveOut counts a good row that describes no work.
func (b *builder) leaveOut(c sheet.Column, why string) {
	b.remarkOnce(why, c, "left out, as %s", why)
	b.Rows.LeftOut++
}

// label returns a cell that many rows share, such as a queue's name, or "" if it is empty.
func (b *builder) label(c sheet.Column) string {
	if b.Empty(c) {
		return ""
	}
	return unique.Make(unescape(b.Text(c))).Value()
}

// priority returns a cell as a pod's priority.
func (b *builder) priority(c sheet.Column) int32 {
	if b.Empty(c) {
		return 0
	}
	priority := b.Whole(c, math.MinInt32, math.MaxInt32)
	b.Advise(c, `If the column is no pod priority, set columns.priority = ""`)
	return int32(priority)
}

// remark warns about the current row.
func (b *builder) remark(c sheet.Column, format string, args ...any) {
	b.remarkOnce(format, c, format, args...)
}

// remarkOnce only counts the row if an earlier one has a remark of the same kind.
func (b *builder) remarkOnce(kind string, c sheet.Column, format string, args ...any) {
	if i := slices.IndexFunc(b.remarks, func(r remark) bool { return r.kind == kind }); i >= 0 {
		b.remarks[i].rows++
	} else {
		b.remarks = append(b.remarks, remark{kind, b.Errorf(c, format, args...), 1})
	}
}

func (b *builder) finish(f sheet.File) (List, error) {
	if err := b.Err(); err != nil {
		return List{}, err
	}
	tally := b.Tally()
	b.Rows.Read = tally.Rows
	b.Rows.Skipped = tally.Skipped
	if tally.Skipped > 0 {
		warning := fmt.Sprintf("%s: skipped %d of its %d rows as bad", f.Name, tally.Skipped, tally.Rows)
		b.Warnings = append(b.Warnings, warning)
	}
	for _, mistake := range tally.Mistakes {
		b.Warnings = append(b.Warnings, "skipped "+mistake.Error())
	}
	for _, r := range b.remarks {
		b.Warnings = append(b.Warnings, r.String())
	}
	b.Warnings = append(b.Warnings, b.packed.warnings()...)
	return b.List, nil
}

// seconds returns an instant that is a plain number.
func (b *builder) seconds(c sheet.Column) time.Duration {
	t := time.Duration(b.Amount(c, second, int64(MaxTime)))
	b.packed.see(b.Reader, c)
	return t
}

// devices returns a request for a share of one device, or for whole ones.
func (b *builder) devices(c sheet.Column, unit, most int64) int64 {
	milli := b.Amount(c, unit, most*deviceGPU)
	if milli > deviceGPU && milli%deviceGPU != 0 {
		b.Failf(c, "%s is neither a share of one device nor a number of whole ones; round it", b.Text(c))
	}
	return milli
}

// life is the columns that say when a pod was submitted, started and ended.
type life struct{ submitted, started, ended sheet.Column }

// duration counts from a pod's start, since its wait in the recorded cluster is
// not work. A pod that never started counts from its arrival.
func (b *builder) duration(l life, arrival time.Duration, instant func(sheet.Column) time.Duration) time.Duration {
	start := arrival
	startColumn := l.submitted
	if !b.Empty(l.started) {
		start = instant(l.started)
		startColumn = l.started
		if start < arrival {
			b.Failf(l.started, "%s is before the pod's creation at %s; correct it, or leave it empty",
				b.Text(l.started), b.Text(l.submitted))
		}
	}
	if b.Empty(l.ended) {
		return forEver
	}
	end := instant(l.ended)
	if end < start {
		b.Failf(l.ended, "%s is before the pod's start at %s; correct it, or leave it empty to run for ever",
			b.Text(l.ended), b.Text(startColumn))
	}
	return end - start
}

// chosen returns the column that a scenario maps, or else the format's own.
func chosen(mapped *string, own string) string { return *cmp.Or(mapped, &own) }

// named drops the empty names.
func named(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// lacking returns the name of a column that the table does not have, and else "".
func lacking(c sheet.Column) string {
	if c.Exists() {
		return ""
	}
	return c.Name()
}
