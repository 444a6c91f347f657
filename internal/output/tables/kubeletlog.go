package tables

import (
	"io"

	"github.com/ksim/ksim/internal/study/startup/fit"
	"github.com/ksim/ksim/internal/study/startup/kubeletlog"
	"github.com/ksim/ksim/sim/record"
)

type spanSummary struct {
	From       string  `json:"from"`
	To         string  `json:"to"`
	Pods       int     `json:"pods"`
	Unfinished int     `json:"unfinished"`
	P50        float64 `json:"p50_s"`
	P90        float64 `json:"p90_s"`
	P99        float64 `json:"p99_s"`
}

type figureSummary struct {
	Pods        int      `json:"pods"`
	MeanSeconds *float64 `json:"mean_s,omitempty"`
	Count       int      `json:"value,omitempty"`
	Flag        *bool    `json:"flag,omitempty"`
	Note        string   `json:"note"`
}

// WriteLogSummary writes the summary.json of some kubelet logs.
func WriteLogSummary(w io.Writer, r *kubeletlog.Result, fitted fit.Table) error {
	d := r.Set.Digest()
	passed := map[string]*int{}
	for probe := range record.NumProbes {
		passed[probe.String()] = nil // A probe that no pod passed is null.
		if d.Passed[probe] > 0 {
			passed[probe.String()] = &d.Passed[probe]
		}
	}
	spans := []spanSummary{}
	for _, s := range d.Spans {
		spans = append(spans, spanSummary{s.From.String(), s.To.String(), s.Pods, s.Unfinished, s.P50, s.P90, s.P99})
	}
	figures := map[string]figureSummary{}
	for _, f := range fitted {
		figure := figureSummary{Pods: f.Pods, Count: f.Count, Flag: f.Flag, Note: f.Note}
		if len(f.Times) > 0 {
			figure.MeanSeconds = new(f.Mean().Seconds())
		}
		figures[f.Key] = figure
	}
	return WriteJSON(w, struct {
		Format   int                      `json:"format"`
		Files    []kubeletlog.File        `json:"files"`
		Nodes    int                      `json:"nodes"`
		Tests    int                      `json:"tests"`
		Pods     int                      `json:"pods"`
		Probes   map[string]*int          `json:"probes"`
		Missing  []string                 `json:"missing"`
		Spans    []spanSummary            `json:"spans"`
		Kubelet  map[string]figureSummary `json:"kubelet"`
		Warnings []string                 `json:"warnings"`
	}{summaryFormat, r.Files, d.Nodes, d.Tests, d.Pods, passed, d.Missing(), spans, figures, neverNull(r.Warnings)})
}
