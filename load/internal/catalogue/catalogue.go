// Package catalogue reads a table of instance types, with a row for each.
package catalogue

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/source"
)

// docs/reference/limits.md states these bounds.
const (
	maxTypes       = 10_000
	maxCPUMilli    = 100_000 * 1000
	maxMemoryBytes = 256 << 40
	maxDiskBytes   = 500_000 * gigabyte
	maxPods        = 1_000_000
	maxGPUs        = 64
	maxPrice       = 1_000_000_000
)

const (
	mebibyte = 1 << 20
	gigabyte = 1_000_000_000
	// priceParts is how finely a price is read.
	priceParts  = 1_000_000_000
	defaultPods = 110
)

type reader struct {
	*sheet.Reader
	name, arch, cpu, memory, allocatableCPU, allocatableMemory sheet.Column
	pods, disk, gpus, gpuModel, gpuMemory, price               sheet.Column
	// lines holds the line of each type so far.
	lines map[string]int
	// doubted holds the columns that have had their one warning.
	doubted map[sheet.Column]bool
	// currency is the first that a price has named.
	currency string
	result   source.Catalogue
}

// Read reads a catalogue. A mistake in it is an *input.Error.
func Read(f sheet.File) (*source.Catalogue, error) {
	s, err := sheet.NewReader(f, "type", "vcpu", "memory_mi", "usd_per_hour")
	if err != nil {
		return nil, err
	}
	r := &reader{
		Reader:            s,
		name:              s.Column("type"),
		arch:              s.Column("arch"),
		cpu:               s.Column("vcpu"),
		memory:            s.Column("memory_mi"),
		allocatableCPU:    s.Column("allocatable_cpu_m"),
		allocatableMemory: s.Column("allocatable_memory_mi"),
		pods:              s.Column("max_pods"),
		disk:              s.Column("local_nvme_gb"),
		gpus:              s.Column("gpus"),
		gpuModel:          s.Column("gpu_model"),
		gpuMemory:         s.Column("gpu_memory_mi"),
		price:             s.Column("usd_per_hour"),
		lines:             map[string]int{},
		doubted:           map[sheet.Column]bool{},
	}
	for s.Next() {
		t := r.row()
		if s.Good() {
			r.add(t)
		}
	}
	if s.Err() != nil {
		return nil, s.Err()
	}
	if unused := s.Unused(); len(unused) > 0 {
		r.warn("%s: these columns are not read, and so have no effect: %.300s", f.Name, strings.Join(unused, ", "))
	}
	if tally := s.Tally(); tally.Skipped > 0 {
		r.warn("skipped %d of the %d rows of the catalogue; the first is %v", tally.Skipped, tally.Rows, tally.Mistakes[0])
	}
	return &r.result, nil
}

func (r *reader) row() source.InstanceType {
	t := source.InstanceType{
		Name:           r.typeName(),
		Arch:           r.architecture(),
		CPUMilli:       r.positive(r.cpu, 1000, maxCPUMilli),
		MemoryBytes:    r.positive(r.memory, mebibyte, maxMemoryBytes),
		Pods:           defaultPods,
		DiskBytes:      r.optional(r.disk, gigabyte, maxDiskBytes),
		GPUs:           int(r.optional(r.gpus, 1, maxGPUs)),
		GPUModel:       r.model(),
		GPUMemoryBytes: r.optional(r.gpuMemory, mebibyte, maxMemoryBytes),
	}
	t.AllocatableCPUMilli = r.allocatable(r.allocatableCPU, 1, t.CPUMilli, r.cpu)
	t.AllocatableMemoryBytes = r.allocatable(r.allocatableMemory, mebibyte, t.MemoryBytes, r.memory)
	if !r.Empty(r.pods) {
		t.Pods = r.Whole(r.pods, 1, maxPods)
	}
	t.Price = r.priceOf(t.Name)
	return t
}

// armName matches how AWS names its ARM types, as in m6g.large.
var armName = regexp.MustCompile(`^[a-z]+\dg[a-z]*\.`)

// add takes a row that has no mistake.
func (r *reader) add(t source.InstanceType) {
	const plausibleMiB = 256
	const plausibleCores = 2048
	if t.MemoryBytes <= plausibleMiB*mebibyte {
		r.doubt(r.memory, "%s has only %d MiB; write 64 GiB as 65536", t.Name, t.MemoryBytes/mebibyte)
	}
	if t.CPUMilli > plausibleCores*1000 {
		r.doubt(r.cpu, "%s has %d cores; this column counts whole cores, not thousandths", t.Name, t.CPUMilli/1000)
	}
	if t.AllocatableCPUMilli*10 < t.CPUMilli {
		r.doubt(r.allocatableCPU, "%s leaves pods only %d thousandths of a core; write 4 cores as 4000",
			t.Name, t.AllocatableCPUMilli)
	}
	if t.AllocatableMemoryBytes*100 < t.MemoryBytes {
		r.doubt(r.allocatableMemory, "%s leaves pods only %d MiB; write 64 GiB as 65536",
			t.Name, t.AllocatableMemoryBytes/mebibyte)
	}
	if r.Empty(r.arch) && armName.MatchString(t.Name) {
		r.doubt(r.arch, "%s is taken to be amd64, although its name suggests arm64; fill in the column arch", t.Name)
	}
	r.lines[t.Name] = r.Line()
	r.result.Types = append(r.result.Types, t)
	if len(r.result.Types) > maxTypes {
		r.Stop("the catalogue has more than %d types, which is the most", maxTypes)
	}
}

func (r *reader) typeName() string {
	name := strings.Clone(r.Text(r.name))
	switch {
	case name == "":
		r.Failf(r.name, "the cell is empty; it needs a name, such as m6i.large")
	case len(content.IsLabelValue(name)) > 0:
		r.Failf(r.name, "%.70q cannot be a label's value; use up to 63 letters, digits, -, _ and ., as in m6i.large", name)
	case r.lines[name] > 0:
		r.Failf(r.name, "%s is on line %d too; keep one row for each type", name, r.lines[name])
	}
	return name
}

// architecture also takes the spellings of uname and of clouds' price lists.
func (r *reader) architecture() string {
	if r.Empty(r.arch) {
		return "amd64"
	}
	switch arch := strings.ToLower(r.Text(r.arch)); arch {
	case "amd64", "x86_64", "x86-64", "x64":
		return "amd64"
	case "arm64", "aarch64":
		return "arm64"
	case "ppc64le", "s390x", "riscv64":
		return strings.Clone(arch)
	}
	r.Failf(r.arch, "%.60q is not one of amd64, arm64, ppc64le, s390x, riscv64", r.Text(r.arch))
	return ""
}

func (r *reader) model() string {
	if r.Empty(r.gpuModel) {
		return ""
	}
	return strings.Clone(r.Text(r.gpuModel))
}

// cpuUnits are those that a cell may name, in thousandths of a core.
var cpuUnits = map[string]int64{"m": 1, "cores": 1000, "vCPU": 1000, "vCPUs": 1000}

// amount takes a cell in the unit of its column, unless it names its own.
func (r *reader) amount(c sheet.Column, unit, limit int64) int64 {
	switch c {
	case r.gpus:
		return r.Amount(c, unit, limit)
	case r.cpu, r.allocatableCPU:
		return r.Quantity(c, unit, limit, cpuUnits)
	}
	return r.Quantity(c, unit, limit, sheet.ByteUnits)
}

func (r *reader) positive(c sheet.Column, unit, limit int64) int64 {
	amount := r.amount(c, unit, limit)
	if amount == 0 {
		r.Failf(c, "must be above 0")
	}
	return amount
}

// optional returns 0 for a cell that is empty, or of a column that the table lacks.
func (r *reader) optional(c sheet.Column, unit, limit int64) int64 {
	if r.Empty(c) {
		return 0
	}
	return r.amount(c, unit, limit)
}

// allocatable returns the whole capacity if the cell is empty.
func (r *reader) allocatable(c sheet.Column, unit, capacity int64, capacityColumn sheet.Column) int64 {
	if r.Empty(c) {
		return capacity
	}
	amount := r.positive(c, unit, maxMemoryBytes)
	if amount > capacity {
		r.Failf(c, "%s is more than the machine has, by its %s of %s",
			r.Text(c), capacityColumn.Name(), r.Text(capacityColumn))
	}
	return amount
}

// labelled matches a price with what lists put around it: a currency before or after, and "per hour".
var labelled = func() *regexp.Regexp {
	const currency = `\pZ*([A-Z]{0,2}\p{Sc}|[A-Z]{3})?\pZ*`
	return regexp.MustCompile(`^` + currency + `([-\d.,]+)` + currency + `(?i:hourly|(?:/|per)\pZ*(?:h|hr|hour))?$`)
}()

var currencyCodes = map[string]string{"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP"}

// priceNumber returns the price's cell less its labels. All prices that name a currency must name the same.
func (r *reader) priceNumber() string {
	part := labelled.FindStringSubmatch(r.Text(r.price))
	if part == nil {
		return r.Text(r.price)
	}
	for _, sign := range []string{part[1], part[3]} {
		currency := cmp.Or(currencyCodes[sign], sign)
		r.currency = cmp.Or(r.currency, strings.Clone(currency))
		if currency != "" && currency != r.currency {
			r.Failf(r.price, "%.60q is not in %s, as the prices before it are; give all in one currency",
				r.Text(r.price), r.currency)
		}
	}
	return part[2]
}

func (r *reader) priceOf(name string) float64 {
	const advice = "give its cost for an hour, or remove the row"
	if r.Empty(r.price) || r.Text(r.price) == "-" {
		r.Failf(r.price, "%s has no price; %s", cmp.Or(name, "the type"), advice)
		return 0
	}
	var parts int64
	number := r.priceNumber()
	if !strings.HasPrefix(number, "-") {
		parts = r.AmountIn(r.price, number, priceParts, maxPrice*priceParts)
	}
	if parts == 0 {
		r.Failf(r.price, "the price of %s must be above 0, since Karpenter chooses by it, but is %.60s; %s",
			name, r.Text(r.price), advice)
	}
	return float64(parts) / priceParts
}

// doubt warns once for a column, since a mistake of units runs all through it.
func (r *reader) doubt(c sheet.Column, format string, args ...any) {
	if !r.doubted[c] {
		r.doubted[c] = true
		r.warn("%v", r.Errorf(c, format, args...))
	}
}

func (r *reader) warn(format string, args ...any) {
	r.result.Warnings = append(r.result.Warnings, fmt.Sprintf(format, args...))
}
