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
	for i := range set {
		if err := writeGroupSeries(w, set[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

// writeGroupSeries takes a set of one group.
func writeGroupSeries(w io.Writer, set startup.Set) error {
	labels := map[string]string{"test": set[0].Test, "node": set[0].Node}
	if err := writeAfter(w, `[Result:TimeSeries] {"labels":`, labels); err != nil {
		return err
	}
	separator := `,"version":"v1","op_series":{`
	for probe := range record.NumProbes {
		times := set.Times(probe)
		if len(times) == 0 {
			continue
		}
		if err := writeAfter(w, separator+`"`+probe.String()+`":`, times); err != nil {
			return err
		}
		separator = ","
	}
	_, err := io.WriteString(w, "}}\n\n[Finish:TimeSeries]\n")
	return err
}

// writeAfter writes some text, and then a value as JSON.
func writeAfter[V any](w io.Writer, before string, value V) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s", before, encoded)
	return err
}
