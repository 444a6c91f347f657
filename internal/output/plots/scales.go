package plots

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
)

const (
	// An axis is logarithmic if its values above zero differ by more than logRatio times.
	logRatio = 30
	// logHeadroom is headroom for such an axis.
	logHeadroom = 1.3
)

// leastPositive returns the lowest value above zero, or infinity if there is none.
func leastPositive(values []float64) float64 {
	low := math.Inf(1)
	for _, v := range values {
		if v > 0 {
			low = min(low, v)
		}
	}
	return low
}

func spansDecades(values []float64) bool { return peak(values) > logRatio*leastPositive(values) }

// metricAxis returns an axis for values of a metric, on the scale that suits them. It makes room for the bounds too.
func metricAxis(metric string, values, bounds []float64) chart.Axis {
	label := catalog.Label(metric)
	all := slices.Concat(values, bounds)
	// A value beyond this is drawn at the edge, since the room around it would overflow.
	const largest = 1e300
	top := min(peak(all), largest)
	isNegative := func(v float64) bool { return v < 0 }
	size, name := unitSize(metric, top)
	if slices.ContainsFunc(values, isNegative) { // Only a plugin's metric can be.
		low := max(slices.Min(slices.DeleteFunc(all, math.IsNaN)), -largest)
		if catalog.UnitOf(metric) == catalog.Seconds {
			name = " (s)"
		}
		return chart.Between(label+name, low*headroom/size, top*headroom/size).Times(size)
	}
	if !spansDecades(values) {
		return linearAxis(metric, label, top*headroom)
	}
	// The low end of an interval may be near zero, or below it. It gets a part of a decade at most.
	low := max(leastPositive(all), leastPositive(values)/3)
	axis := chart.Log(label+name, low/size, top*logHeadroom/size).Times(size)
	if catalog.UnitOf(metric) == catalog.Seconds {
		axis = chart.LogTime(label, low, top*logHeadroom)
	}
	if slices.Contains(values, 0) {
		return axis.WithZero()
	}
	return axis
}

// linearAxis returns an axis from zero to top, in the unit of a metric.
func linearAxis(metric, label string, top float64) chart.Axis {
	if catalog.UnitOf(metric) == catalog.Seconds {
		return chart.Time(label, top)
	}
	size, name := unitSize(metric, top)
	return chart.Linear(label+name, top/size).Times(size)
}

// unitSize returns the unit in which an axis up to top counts, and its name in brackets. Times have axes of their own.
func unitSize(metric string, top float64) (size float64, name string) {
	switch catalog.UnitOf(metric) {
	case catalog.Share:
		return 0.01, " (%)"
	case catalog.Percent:
		return 1, " (%)"
	case catalog.Bytes:
		_, unit, _ := strings.Cut(format.Bytes(top), " ")
		return math.Pow(1024, float64(max(0, strings.Index("BKMGTP", unit[:1])))), " (" + unit + ")"
	}
	return 1, ""
}

// amount spells a value of a metric with its unit, which a plain label does not have.
func amount(metric string, x float64) string {
	switch unit := catalog.UnitOf(metric); {
	case !finite(x):
		return "null"
	case unit == catalog.Seconds:
		return format.Seconds(x)
	case unit == catalog.Share:
		return format.Number(100*x) + "%"
	case unit == catalog.Percent:
		return format.Number(x) + "%"
	}
	return format.Amount(metric, x)
}

// risingOrder returns the indexes of some places, from the lowest place to the highest.
func risingOrder(places []float64) []int {
	order := make([]int, len(places))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(places[a], places[b]) })
	return order
}

// placesAxis returns an axis that names each of some places, which may be in any order.
func placesAxis(label string, places []float64, names []string) chart.Axis {
	var sortedPlaces []float64
	var sortedNames []string
	for _, i := range risingOrder(places) {
		sortedPlaces = append(sortedPlaces, places[i])
		sortedNames = append(sortedNames, names[i])
	}
	return chart.Places(label, sortedPlaces, sortedNames)
}
