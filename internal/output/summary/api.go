package summary

import (
	"fmt"

	"github.com/ksim/ksim/internal/output/format"
)

// describeAPI gives the load on the API server, which is the price of raising a limit.
func (r *run) describeAPI() {
	if r.number("api_calls_per_s") == 0 {
		return
	}
	r.line("API", apiLoad(r.number("api_calls_per_s"), r.number("api_calls_peak_per_s"), r.number("objects_peak")))
}

func apiLoad(mean, peak, objects float64) string {
	return fmt.Sprintf("%s calls a second, %s at the peak; up to %s stored",
		format.Number(mean), format.Count(peak), format.Plural(objects, "object"))
}
