package fit

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/internal/study/startup"
	"github.com/ksim/ksim/internal/study/startup/kubeletlog"
)

// A log's lines may be missing or in any order, and its clock may jump by years.
func TestNoTimeIsNegative(t *testing.T) {
	first := time.Date(kubeletlog.FirstYear, 1, 1, 0, 0, 0, 0, time.UTC)
	longest := time.Date(kubeletlog.LastYear+1, 1, 1, 0, 0, 0, 0, time.UTC).Sub(first)
	rapid.Check(t, func(t *rapid.T) {
		spread := rapid.SampledFrom([]time.Duration{time.Millisecond, 10 * time.Second, time.Hour, longest}).Draw(t, "spread")
		instant := rapid.Map(rapid.Int64Range(0, 100), func(percent int64) startup.Time {
			return startup.Time(first.UnixNano() + int64(spread)/100*percent)
		})
		// Each verbosity lacks some of the lines for all pods, and the fit takes another way for each.
		lacks := rapid.Uint16().Draw(t, "lacks")
		pod := rapid.Custom(func(t *rapid.T) *startup.Pod {
			p := &startup.Pod{}
			times := []*startup.Time{&p.SandboxReady, &p.Pull.From, &p.Pull.To}
			for probe := range p.At {
				times = append(times, &p.At[probe])
			}
			for i, at := range times {
				isLost := rapid.IntRange(0, 9).Draw(t, "lost") == 9
				if lacks>>i&1 == 0 && !isLost {
					*at = instant.Draw(t, "at")
				}
			}
			return p
		})
		count := rapid.IntRange(1, 50).Draw(t, "count")
		set := startup.Set{{Pods: rapid.SliceOfN(pod, count, count).Draw(t, "pods")}}
		for _, f := range Kubelet(set) {
			if len(f.Times) > 0 && (slices.Min(f.Times) < 0 || f.Mean() < 0) {
				t.Errorf("%s is %v", f.Key, f.Times)
			}
		}
		for _, span := range set.Digest().Spans {
			if min(span.P50, span.P90, span.P99) < 0 {
				t.Errorf("%+v", span)
			}
		}
	})
}

func init() { simtest.FixRapidSeed() }
