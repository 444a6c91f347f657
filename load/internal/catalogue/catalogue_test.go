package catalogue

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/source"
)

const (
	short = "type,vcpu,memory_mi,usd_per_hour\n"
	full  = "type,arch,vcpu,memory_mi,allocatable_cpu_m,allocatable_memory_mi,max_pods," +
		"local_nvme_gb,gpus,gpu_model,gpu_memory_mi,usd_per_hour\n"
)

func read(text string, skipBadRows bool) (*source.Catalogue, error) {
	return Read(sheet.File{Reader: strings.NewReader(text), Name: "types.csv", SkipBadRows: skipBadRows})
}

func mustRead(t *testing.T, text string, skipBadRows bool) *source.Catalogue {
	t.Helper()
	c, err := read(text, skipBadRows)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEachColumnHasItsUnit(t *testing.T) {
	got := mustRead(t, full+"g.large,aarch64,4,16384,3920,15000,58,118,2,Model A,1024,0.526\nplain,,2,4096,,,,,,,,1e-1", false)
	want := &source.Catalogue{Types: []source.InstanceType{{
		Name: "g.large", Arch: "arm64", CPUMilli: 4000, MemoryBytes: 16 << 30,
		AllocatableCPUMilli: 3920, AllocatableMemoryBytes: 15000 << 20, Pods: 58,
		DiskBytes: 118e9, GPUs: 2, GPUModel: "Model A", GPUMemoryBytes: 1 << 30, Price: 0.526,
	}, {
		Name: "plain", Arch: "amd64", CPUMilli: 2000, MemoryBytes: 4 << 30,
		AllocatableCPUMilli: 2000, AllocatableMemoryBytes: 4 << 30, Pods: 110, Price: 0.1,
	}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func forms() map[string]string {
	return map[string]string{
		"a German spreadsheet": "type;vcpu;memory_mi;usd_per_hour\na;2;4096;0,08\nb;4;8192;1,125\n",
		"Windows":              "\ufefftype,vcpu,memory_mi,usd_per_hour\r\na,2,4096,0.08\r\nb,4,8192,1.125\r\n",
		"a title and gaps":     "Our prices,,,\n\nType, vCPU, Memory Mi, USD per hour\na, 2, 4096, 0.08\n,,,\nb, 4, 8192, 1.125",
		"cells as currency":    short + "a,2,4096, $0.08 \nb,4,8192,US$ 1.125",
		"currency in German":   "type;vcpu;memory_mi;usd_per_hour\na;2;4096;0,08\u00a0€\nb;4;8192;1,125 EUR",
		"from a web page":      short + "a,2 vCPUs,4 GiB,$0.0800 hourly\nb,4000m,8192Mi,$1.125/hr",
		"wide digits":          short + "a,２,4096,０．０８\nb,4,8192,1.125",
		"pandas":               ",usd_per_hour,type,vcpu,memory_mi,gpus\n0,0.08,a,2.0,4096.0,NaN\n1,1.125,b,4.0,8192.0,0.0\n",
	}
}

func TestEveryFormGivesTheSameTypes(t *testing.T) {
	want := mustRead(t, short+"a,2,4096,0.08\nb,4,8192,1.125", false)
	for name, text := range forms() {
		if diff := cmp.Diff(want, mustRead(t, text, false)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func mistakes() map[string]string {
	return map[string]string{
		"":                                    "types.csv: the file is empty",
		short:                                 "a header but no rows",
		"type,vcpu,memory_mi\na,2,4096":       "types.csv:1: the header lacks usd_per_hour",
		short + "a,2,4096,1\nb,2,4096,":       "types.csv:3: usd_per_hour: b has no price; give its cost for an hour",
		short + "a,2,4096,N/A":                "a has no price",
		short + "a,2,4096,-":                  "a has no price",
		short + "a,2,4096,0":                  "the price of a must be above 0",
		short + "a,2,4096,-$1":                "must be above 0",
		short + "a,2,4096,\u22121":            "out of range",
		short + "a,2,4096,$1\nb,2,4096,€0.10": `3: usd_per_hour: "€0.10" is not in USD`,
		short + "a,2,4096,$70/month":          "is not a plain number",
		short + "a,2,4096,-1":                 "the price of a must be above 0",
		short + "a,2,4 gigs,1":                `memory_mi: "4 gigs" has no known unit`,
		short + "a,0,4096,1":                  "vcpu: must be above 0",
		short + "a,100001,4096,1":             "must be from 0 to 100000",
		short + ",2,4096,1":                   "type: the cell is empty",
		short + "=a+b,2,4096,1":               "cannot be a label's value",
		short + "a,2,4096,1\na,4,8192,2":      "types.csv:3: type: a is on line 2 too",
		full + "a,sparc,2,4096,,,,,,,,1":      `arch: "sparc" is not one of amd64`,
		full + "a,,2,4096,2001,,,,,,,1":       "2001 is more than the machine has, by its vcpu of 2",
		full + "a,,2,4096,,,0,,,,,1":          "max_pods: 0 is out of range",
		full + "a,,2,4096,,,,,65,,,1":         "gpus: 65 is out of range",
		short + `a,2,"4,096",1`:               "may have decimals or a thousands separator",
		short + "a,2,4096,1\nTotal,2,4096,1":  "a row of totals",
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range mistakes() {
		_, err := read(text, false)
		if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an input error with %q", text, err, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		short + "a,2,4096,1\nb,2,4096,":    "skipped 1 of the 2 rows of the catalogue; the first is types.csv:3",
		short + "a,2,8,1\nb,4,16,1":        "a has only 8 MiB",
		short + "m6gd.large,2,4096,1":      "its name suggests arm64",
		short + "a,4000,4096,1":            "counts whole cores",
		full + "a,,4,4096,4,,,,,,,1":       "write 4 cores as 4000",
		full + "a,,4,4096,,3,,,,,,1":       "leaves pods only 3 MiB",
		"nvme," + short + "100,a,2,4096,1": "these columns are not read, and so have no effect: nvme",
	} {
		if got := mustRead(t, text, true).Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%q: got %q, want one warning with %q", text, got, want)
		}
	}
}

func TestTooManyTypesAreRefusedEvenIfBadRowsAreSkipped(t *testing.T) {
	var text strings.Builder
	text.WriteString(short)
	for i := range maxTypes {
		fmt.Fprintf(&text, "t%d,2,4096,1\n", i)
	}
	mustRead(t, text.String(), true)
	_, err := read(text.String()+"last,2,4096,1\n", true)
	if want := "more than 10000 types"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

// FuzzRead checks that any bytes give an input error, or types that keep the promises of source.Catalogue.
func FuzzRead(f *testing.F) {
	for _, text := range forms() {
		f.Add(text, false)
	}
	for text := range mistakes() {
		f.Add(text, true)
	}
	f.Fuzz(func(t *testing.T, text string, skipBadRows bool) {
		c, err := read(text, skipBadRows)
		if err != nil {
			if _, ok := errors.AsType[*input.Error](err); !ok {
				t.Errorf("not an input error: %v", err)
			}
			return
		}
		if len(c.Types) == 0 {
			t.Error("there is no type, and no error")
		}
		seen := map[string]bool{"": true}
		for _, each := range c.Types {
			isEmpty := min(each.AllocatableCPUMilli, each.AllocatableMemoryBytes, each.Pods) <= 0
			isOverfull := each.AllocatableCPUMilli > each.CPUMilli || each.AllocatableMemoryBytes > each.MemoryBytes
			if seen[each.Name] || isEmpty || isOverfull || each.Price <= 0 || each.DiskBytes < 0 {
				t.Errorf("bad type %+v", each)
			}
			seen[each.Name] = true
		}
	})
}
