package plots

import (
	"slices"
	"testing"

	"github.com/ksim/ksim/sim/record"
)

func TestThroughputShowsTheBindLimiterIfThereIsOne(t *testing.T) {
	const label = "Bind limiter, 15 pods/s"
	r := burstRun()
	if slices.Contains(texts(t, ForRun(r)[0]), label) {
		t.Error("it is drawn for a run that has none")
	}
	r.Limits = append(r.Limits, record.Limit{Name: record.BindLimit, QPS: 15})
	if words := texts(t, ForRun(r)[0]); !slices.Contains(words, label) || !slices.Contains(words, "Scheduler's limit, 50 calls/s") {
		t.Errorf("a limit is missing from %q", words)
	}
}
