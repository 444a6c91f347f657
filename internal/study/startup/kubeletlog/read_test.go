package kubeletlog

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/study/startup"
	"github.com/ksim/ksim/sim/record"
)

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

func TestBadLinesAreCountedAndSkipped(t *testing.T) {
	good := logOf("", shapes["1.31"]...)
	const add = ` 1 x.go:1] "SyncLoop ADD" source="api" pods=["x/y"]` + "\n"
	for name, c := range map[string]struct {
		log  string
		want Skipped
	}{
		"a long status":       {log: strings.Replace(good, `"conditions"`, strings.Repeat(`"a":1,`, 50_000)+`"b"`, 1)},
		"Windows":             {log: "\xef\xbb\xbf" + strings.ReplaceAll(good, "\n", "\r\n")},
		"carriage returns":    {log: strings.ReplaceAll(good, "\n", "\r")},
		"colours":             {log: "\x1b[0;1;32m" + strings.ReplaceAll(good, "\n", "\x1b[0m\n")},
		"no-break spaces":     {log: strings.ReplaceAll(good, " ", "\u00a0")},
		"no last line break":  {log: strings.TrimSpace(good)},
		"gzip in two members": {log: zipped(good[:100]) + zipped(good[100:])},
		"an endless line":     {strings.Repeat("x", 3*maxLine) + "\n" + good + strings.Repeat("y", maxLine), Skipped{TooLong: 2}},
		"junk first":          {"\x00\x01\x00\x00\x02\n\xc3\x28\x80\n" + good, Skipped{Binary: 2}},
		"zeros after a crash": {strings.Repeat("\x00", 4096) + good, Skipped{Binary: 1}},
		"a cut-off line":      {good + "I0821 00:00:09.000000" + add[:len(add)-5], Skipped{CutOff: 1}},
		"a garbled line":      {good + "I0821 00:00:09.000000" + add[:len(add)-5] + "\n", Skipped{Garbled: 1}},
		"bad timestamps": {"I1321 00:00:00.000000" + add + "I0820 24:00:00.000000" + add + "I0820 0x:00:00.000000" + add + "I08" + add +
			"I0229 00:00:00.000000" + add + `{"ts":"soon","msg":"SyncLoop ADD"}` + "\n" + good, Skipped{BadTimestamp: 6}},
	} {
		got := readText(t, c.log, Options{Year: 2019})
		if diff := cmp.Diff([]*startup.Pod{wholePod()}, got.Set[0].Pods); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
		if skipped := got.Files[0].Skipped; skipped != c.want || (len(got.Warnings) > 0) != (c.want.Total() > 0) {
			t.Errorf("%s: skipped %+v with warnings %q, want %+v", name, skipped, got.Warnings, c.want)
		}
	}
}

func TestAGzipThatBreaksOffKeepsItsStart(t *testing.T) {
	log := zipped(logOf("", shapes["1.31"]...))
	got := readText(t, log[:len(log)-4], Options{Year: 2019})
	if diff := cmp.Diff([]*startup.Pod{wholePod()}, got.Set[0].Pods); diff != "" || !strings.Contains(fmt.Sprint(got.Warnings), "cut short") {
		t.Errorf("warnings %q\n%s", got.Warnings, diff)
	}
}

func TestYears(t *testing.T) {
	add := func(header, pod string) string {
		return header + ` 1 x.go:1] "SyncLoop ADD" source="api" pods=["x/` + pod + `"]` + "\n"
	}
	newYear := add("I1231 23:59:59.000000", "a") + add("I0101 00:00:01.000000", "b")
	note := func(text string) string { return "I0101 00:00:02.000000 1 x.go:1] " + text + "\n" }
	across := func(year int) string { return fmt.Sprintf("%d-12-31 23:59:59,%d-01-01 00:00:01", year, year+1) }
	for name, c := range map[string]struct {
		log  string
		flag int
		want string
		from YearSource
	}{
		"the flag wins":             {"Log file created at: 2015/12/31 20:00:00\n" + newYear, 2017, across(2017), FromFlag},
		"a heading":                 {"Log file created at: 2015/12/30 20:00:00\n" + newYear, 0, across(2015), FromLog},
		"a later line":              {newYear + note("now is 2019-01-01 00:00:02 +0000 UTC"), 0, across(2018), FromLog},
		"another program":           {newYear + `Jan  1 00:00:02 n containerd: time="2019-01-01T00:00:02Z"` + "\n", 0, across(2018), FromLog},
		"the file's date":           {newYear, 0, across(2020), FromFileDate},
		"a log precedes its file":   {add("I0820 10:00:00.000000", "a"), 0, "2020-08-20 10:00:00", FromFileDate},
		"other dates are no sign":   {newYear + note("Certificate expiration is 2022-01-01 00:00:00") + note("made 2012-05-05 00:00:00"), 0, across(2020), FromFileDate},
		"a line out of order":       {newYear + add("I1231 23:59:59.500000", "c"), 2017, "2017-12-31 23:59:59," + across(2017), FromFlag},
		"newest first":              {newestFirst(add("I1229 10:00:00.000000", "a") + newYear), 0, "2020-12-29 10:00:00," + across(2020), FromFileDate},
		"a prefix with a zone":      {add("2019-01-01T01:30:00+0200 n kubelet: I0101 01:30:00.100000", "a"), 0, "2018-12-31 23:30:00", FromLog},
		"a prefix in another zone":  {add("2018-12-31T23:30:00Z n kubelet: I0101 01:30:00.100000", "a"), 0, "2018-12-31 23:30:00", FromLog},
		"JSON, with ts in seconds":  {`{"ts":1655581354.25,"msg":"SyncLoop ADD","source":"api","pods":["x/a"]}` + "\n", 0, "2022-06-18 19:42:34", FromLog},
		"JSON, with ts as exponent": {`{"ts":1.655581354264e12,"msg":"SyncLoop ADD","source":"api","pods":["x/a"]}` + "\n", 0, "2022-06-18 19:42:34", FromLog},
	} {
		path, date := filepath.Join(t.TempDir(), "log"), time.Date(2021, 3, 1, 0, 0, 0, 0, time.UTC)
		if err := errors.Join(os.WriteFile(path, []byte(c.log), 0o600), os.Chtimes(path, date, date)); err != nil {
			t.Fatal(err)
		}
		got, err := Read(context.Background(), []string{path}, Options{Year: c.flag})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var times []string
		for _, at := range got.Set.Times(record.ProbeConfigChange) {
			times = append(times, time.Unix(0, int64(at)).UTC().Format(time.DateTime))
		}
		if text := strings.Join(times, ","); text != c.want || got.Files[0].YearFrom != c.from {
			t.Errorf("%s: got %s from %s, want %s from %s", name, text, got.Files[0].YearFrom, c.want, c.from)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, messages := range shapes {
		f.Add(logOf("", messages...))
		f.Add(logOf("2019-08-20T23:59:57+0200 n1 kubelet[1]: ", messages...))
	}
	f.Add(zipped("Log file created at: 2019/08/20 20:28:26\n" + logOf("", shapes["2016"]...)))
	f.Fuzz(func(t *testing.T, log string) {
		result, err := Read(context.Background(), []string{"-"}, Options{Stdin: strings.NewReader(log)})
		if err != nil {
			if _, isInput := errors.AsType[*input.Error](err); !isInput {
				t.Fatalf("%v is no input error", err)
			}
			return
		}
		for pod := range result.Set.Pods() {
			if pod.First() <= 0 || pod.Name == "" && pod.UID == "" {
				t.Errorf("%+v has no time, or no identity", pod)
			}
		}
	})
}

// BenchmarkRead reads logs in which each probe is followed by some other lines.
func BenchmarkRead(b *testing.B) {
	noise := map[bool]string{
		false: `"operationExecutor.MountVolume started for volume \"kube-api-access-knvrj\" (UniqueName: \"projected/u1\")" pod="shop/web"`,
		true:  `"msg":"operationExecutor.MountVolume started for volume \"kube-api-access-knvrj\"","pod":{"name":"web","namespace":"shop"}`,
	}
	for _, shape := range []string{"2016", "1.31", "JSON"} {
		for _, others := range []int{0, 10} {
			var messages []string
			for _, message := range shapes[shape] {
				messages = append(messages, message)
				for range others {
					messages = append(messages, noise[shape == "JSON"])
				}
			}
			onePod := logOf("Aug 20 23:59:57 n1 kubelet[3880]: ", messages...)
			var log strings.Builder
			for i := 0; log.Len() < 16<<20; i++ {
				log.WriteString(strings.NewReplacer("web", fmt.Sprint("web-", i), "u1", fmt.Sprintf("%036d", i)).Replace(onePod))
			}
			b.Run(fmt.Sprintf("%s/others=%d", shape, others), func(b *testing.B) {
				b.SetBytes(int64(log.Len()))
				for b.Loop() {
					readText(b, log.String(), Options{Year: 2019})
				}
			})
		}
	}
}
