package trace

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ksim/ksim/sim/scenario"
)

const refused = -2

var spans = map[string]time.Duration{
	"90":                        90 * s,
	"1.5 min":                   90 * s,
	"250ms":                     s / 4,
	"2d":                        2 * day,
	"1:30:00":                   5400 * s,
	"00:00:01,5":                3 * s / 2,
	"2-01:30:00":                2*day + 5400*s,
	"0 days 01:30:00":           5400 * s,
	"1 days 00:00:00.000000001": day + 1,
	"1 day, 1:30:00":            day + 5400*s,
	"3 days":                    3 * day,
	"P0DT1H30M0.5S":             5400*s + s/2,
	"PT90M":                     5400 * s,
	"1h30m0s":                   5400 * s,
	"2d1h":                      2*day + 3600*s,
	"-1 days +23:00:00":         refused,
	"36501 days":                refused,
	"99999-00:00:00":            refused,
	"1:30":                      refused,
	"P1M":                       refused,
	"PT":                        refused,
}

func TestLengthsOfTime(t *testing.T) {
	for cell, want := range spans {
		list, err := unmapped(file(fmt.Sprintf("cpu_milli,memory_bytes,duration_s\n1,0,%q", cell), false))
		got := time.Duration(refused)
		if err == nil {
			got = list.Pods[0].Duration
		}
		if got != want {
			t.Errorf("%q is %v (error: %v), want %v", cell, got, err, want)
		}
	}
}

func FuzzSpan(f *testing.F) {
	for cell := range spans {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		length, ok := parseSpan(cell)
		if !ok {
			return
		}
		asPandas := fmt.Sprint(int(length/day), " days ", time.Time{}.Add(length%day).Format("15:04:05.999999999"))
		if again, _ := parseSpan(asPandas); length < 0 || again != length {
			t.Errorf("%q is %v, which is read back from %q as %v", cell, length, asPandas, again)
		}
	})
}

func TestSacctAfterPandasOrASpreadsheet(t *testing.T) {
	list, err := readSacct(file("JobID,Submit,Elapsed,Timelimit,NCPUS,NNodes\n"+
		"1,2025/3/7 9:05,0 days 00:01:00,1 days,1,1\n2,2025/3/17 9:05,0:00:05,2 days,1,1", false))
	if err != nil {
		t.Fatal(err)
	}
	if a, b := list.Pods[0], list.Pods[1]; a.Duration != 60*s || a.Estimate != day || b.Arrival != 10*day {
		t.Errorf("got %+v", list.Pods)
	}
}

func TestDatesWrittenAsNumbersGetAWarning(t *testing.T) {
	const warning = "is read as a number, but looks like a date; if it is one, write it as 2025-03-17"
	const csvHeader = "submitted_s,cpu_milli,memory_bytes\n"
	inMilliseconds := mapped(scenario.TraceColumns{}, scenario.TraceUnits{Time: "unix_ms"})
	for _, c := range []struct {
		read reader
		text string
		want bool
	}{
		{unmapped, csvHeader + "20250317,1,0\n20250401,1,0", true},
		{unmapped, csvHeader + "0,1,0\n20250317.0,1,0", true},
		{inMilliseconds, csvHeader + "202503171430,1,0", true},
		{readOpenB, "name,cpu_milli,memory_mib,num_gpu,gpu_milli,creation_time\np,1,1,0,0,20250317", true},
		{readSWF, job(1, 20250317, 60, 1, 1, 2048, 1), true},
		{readSacct, "JobID|Submit|Elapsed|NCPUS|NNodes\n1|20250317|00:01:00|1|1", true},
		{unmapped, csvHeader + "20250317,1,0\n20250399,1,0", false},
		{unmapped, csvHeader + "20250317,1,0\n120250317,1,0", false},
		{unmapped, csvHeader + "1742169600,1,0", false},
	} {
		list, err := c.read(file(c.text, false))
		if err != nil || strings.Contains(fmt.Sprint(list.Warnings), warning) != c.want {
			t.Errorf("%q gives %v, with warnings %q", c.text, err, list.Warnings)
		}
	}
}
