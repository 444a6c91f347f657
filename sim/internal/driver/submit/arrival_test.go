package submit_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ksim/ksim/internal/simtest"
)

func run(t *testing.T, workloads string, sets ...string) *simtest.Outcome {
	t.Helper()
	return simtest.Run(t, simtest.Instant+"[nodes.n]\ncpu = 4\nmemory = \"8Gi\"\n[workloads]\n"+workloads, sets...)
}

func arrivals(t *testing.T, keys, until string) []float64 {
	t.Helper()
	var times []float64
	for _, pod := range run(t, `p = { duration = "0s", `+keys+" }", "until="+until).Pods {
		times = append(times, pod.Submitted.Seconds())
	}
	slices.Sort(times)
	return times
}

func TestRegularArrivals(t *testing.T) {
	for keys, want := range map[string][]float64{
		`count = 3, start = "2s"`: {2, 2, 2},
		`count = 0`:               nil,
		`count = 3, start = "1s", arrival = { process = "constant", rate = 4 }`: {1, 1.25, 1.5},
		`count = 5, arrival = { process = "batches", size = 2, every = "3s" }`:  {0, 0, 3, 3, 6},
		`arrival = { process = "constant", rate = 0.2 }`:                        {0, 5}, // and none at until
	} {
		if got := arrivals(t, keys, "10s"); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", keys, got, want)
		}
	}
}

// On a clock that counts the arrivals expected so far, the gaps of either process are exponential with mean 1.
func TestRandomArrivalsFollowTheirRates(t *testing.T) {
	for arrival, expected := range map[string]func(s float64) float64{
		`{ process = "poisson", rate = 20 }`: func(s float64) float64 { return 20 * s },
		`{ process = "diurnal", rate = 20, amplitude = 0.8, period = "100s" }`: func(s float64) float64 {
			return 20 * (s + 0.8*100/(2*math.Pi)*(1-math.Cos(2*math.Pi*s/100)))
		},
	} {
		var gaps []float64
		last := 0.0
		for _, at := range arrivals(t, "arrival = "+arrival, "500s") {
			gaps, last = append(gaps, expected(at)-last), expected(at)
		}
		slices.Sort(gaps)
		n, distance := float64(len(gaps)), 0.0
		for i, gap := range gaps {
			distance = max(distance, math.Abs(distuv.Exponential{Rate: 1}.CDF(gap)-float64(i)/n))
		}
		// These are 3.3 standard deviations of the count, and Kolmogorov's limit, both for p = 0.001.
		if math.Abs(n-10_000) > 330 || distance > 1.95/math.Sqrt(n) {
			t.Errorf("%s: %v arrivals, whose gaps lie %.4f from the exponential", arrival, n, distance)
		}
	}
}

func TestPodsOfOneInstantGoInTheOrderOfTheFile(t *testing.T) {
	var names []string
	for _, pod := range run(t, `
		z = { count = 2, start = "1s" }
		a = { count = 2, copies = 2, arrival = { process = "constant", rate = 1 } }`).Pods {
		names = append(names, pod.Name)
	}
	if got, want := strings.Join(names, " "), "a-0-0 a-1-0 z-0 z-1 a-0-1 a-1-1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCopiesDrawApart(t *testing.T) {
	o := run(t, `p = { count = 1, copies = 2, arrival = { process = "poisson", rate = 1 }, duration = { dist = "exponential", mean = "1s" } }`)
	if a, b := o.Pod("p-0-0"), o.Pod("p-1-0"); a.Submitted == b.Submitted || a.Duration == b.Duration {
		t.Errorf("two copies share a draw:\n%+v\n%+v", a, b)
	}
}
