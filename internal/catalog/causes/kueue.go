package causes

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// kueueLimit names Kueue's token bucket. Waits for it count as waits for a controller of Jobs, and not for quota.
const kueueLimit = string(scenario.Kueue)

// adviseJobControllers blames Kueue if its tokens ran out, and it has had longer to wait for them than the Job controller.
func adviseJobControllers(r Run) Advice {
	busyTime := func(name string) float64 {
		i := slices.IndexFunc(r.Result.Limits, func(limit record.Limit) bool { return limit.Name == name })
		if i < 0 {
			return 0
		}
		return floats.Sum(r.Result.Timeline.Values(record.Calls(name))) / r.Result.Limits[i].QPS
	}
	if busyTime(kueueLimit) > busyTime("job") && r.ranDry(kueueLimit) {
		return Advice{Limit: "Kueue's API rate limit", Remedy: "Its tokens ran out, so raise admission.qps."}
	}
	return adviseController("job")(r)
}
