package tables

import "github.com/ksim/ksim/sim/record"

// WriteCauses writes causes.csv.
func WriteCauses(d Dest, r *record.Result) error {
	return writeTable(d, causeColumns(), r.Causes)
}

func causeColumns() []column[record.CauseWait] {
	type row = record.CauseWait
	return []column[row]{
		text("flow", "The journey: `startup` is from submitted to running, "+
			"and `cleanup` from a Job's expiry until it is gone.",
			func(c row) string { return string(c.Flow) }),
		text("cause", "The [cause](metrics.md#stages-and-causes).",
			func(c row) string { return c.Cause.String() }),
		number("wait_s", "The wait for this cause, summed over the measured pods or Jobs.",
			func(c row) float64 { return toSixDecimals(c.WaitSeconds) }),
		number("share", "`wait_s` over the flow's total, from 0 to 1.", func(c row) float64 { return c.Share }),
		number("excess_s", "The part of `wait_s` that an idle cluster would not have had.",
			func(c row) float64 { return toSixDecimals(c.ExcessSeconds) }),
	}
}
