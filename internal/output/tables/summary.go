package tables

import (
	"encoding/json"
	"io"

	"github.com/ksim/ksim/sim/record"
)

// summaryFormat rises when summary.json changes in a way that breaks its readers.
const summaryFormat = 1

// WriteSummary writes summary.json.
func WriteSummary(w io.Writer, r *record.Result) error {
	return WriteJSON(w, struct {
		Format   int            `json:"format"`
		Scenario string         `json:"scenario"`
		Seed     int64          `json:"seed"`
		Metrics  record.Metrics `json:"metrics"`
		Warnings []string       `json:"warnings"`
	}{summaryFormat, r.Scenario, r.Seed, r.Metrics, neverNull(r.Warnings)})
}

// neverNull makes JSON spell an empty list as [].
func neverNull(list []string) []string { return append([]string{}, list...) }

// WriteJSON writes a summary.json.
func WriteJSON[V any](w io.Writer, value V) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false) // a goal reads better with its < as it is
	return enc.Encode(value)
}
