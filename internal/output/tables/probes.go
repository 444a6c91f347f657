package tables

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/ksim/ksim/internal/study/startup"
	"github.com/ksim/ksim/sim/record"
)

type probeRow struct {
	group *startup.Group
	pod   *startup.Pod
	probe record.Probe
}

func probeColumns() []column[probeRow] {
	type row = probeRow
	return []column[row]{
		text("node", "The pod's node.", func(r row) string { return r.group.Node }),
		text("test", "The test, or `all`.", func(r row) string { return r.group.Test }),
		text("namespace", "The pod's namespace.", func(r row) string { return r.pod.Namespace }),
		text("pod", "The pod's name.", func(r row) string { return r.pod.Name }),
		text("uid", "The pod's UID.", func(r row) string { return r.pod.UID }),
		text("probe", "The probe that it passed.", func(r row) string { return r.probe.String() }),
		integer("time_ns", "When, in Unix nanoseconds.", func(r row) int64 { return int64(r.pod.At[r.probe]) }),
	}
}

// WriteProbes writes probes.csv.
func WriteProbes(d Dest, set startup.Set) error {
	t := newEncoder(d, probeColumns())
	for i := range set {
		for _, pod := range set[i].Pods {
			for probe := range record.NumProbes {
				if pod.At[probe] == 0 {
					continue
				}
				if err := t.write(probeRow{&set[i], pod, probe}); err != nil {
					return err
				}
			}
		}
	}
	return t.finish()
}

// WriteTimeSeries writes timeseries.txt, for node-perf-dash. It holds one series in memory at a time.
func WriteTimeSeries(w io.Writer, set startup.Set) error {
	var err error
	put := func(before string, value any) {
		if err == nil {
			var text []byte
			if text, err = json.Marshal(value); err == nil {
				_, err = fmt.Fprintf(w, "%s%s", before, text)
			}
		}
	}
	for i, g := range set {
		put(`[Result:TimeSeries] {"labels":`, map[string]string{"test": g.Test, "node": g.Node})
		before := `,"version":"v1","op_series":{`
		for probe := range record.NumProbes {
			if times := set[i : i+1].Times(probe); len(times) > 0 {
				put(before+`"`+probe.String()+`":`, times)
				before = ","
			}
		}
		if err == nil {
			_, err = io.WriteString(w, "}}\n\n[Finish:TimeSeries]\n")
		}
	}
	return err
}
