package controllers_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/conformance/internal/controlplane"
	"github.com/ksim/ksim/conformance/internal/size"
	"github.com/ksim/ksim/internal/simtest/replay"
)

var (
	cases  = flag.Int("cases", size.Of(500), "how many cases to draw")
	show   = flag.Bool("show", false, "print each case, and all that both sides did")
	record = flag.Bool("record", false, "rewrite the recordings that make test replays")
)

// Kubernetes runs a case again in search of the way in which ksim broke a tie. A step that is known to be one is
// set aside after runsForATie. Any other gets maxRuns, since a tie can be lopsided, and a dozen runs may all fall one way.
const runsForATie, maxRuns = 12, 64

func TestControllers(t *testing.T) {
	seen := newTally(allRules())
	t.Cleanup(func() { seen.check(t, *cases) })
	for seed := range *cases {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			compare(t, drawFrom(t, themes, seed), seen, rulesMet)
		})
	}
}

func runKubernetes(t *testing.T, d *drawing) *controlplane.History {
	history, err := controlplane.Run(t, &d.Case)
	if err != nil {
		t.Fatalf("%v in\n%s%s", err, d.toml(), d.yaml())
	}
	return history
}

// run is what Kubernetes did in one run of a case.
type run struct {
	replay.Outcome
	ties []tie
}

// compare demands that each subject does in ksim what it does in some run of Kubernetes.
func compare(t *testing.T, d *drawing, seen *tally, rulesMet func(*drawing, *controlplane.History) map[string]bool) {
	simulated, _ := replay.Simulate(t, d.toml(), d.yaml())
	history := runKubernetes(t, d)
	runs := []run{{outcomeOf(d, history), tiesIn(history)}}
	if *show {
		t.Logf("\n%s%sKubernetes:\n%sksim:\n%s", d.toml(), d.yaml(), runs[0].Outcome, simulated)
		for _, c := range history.Nodes {
			t.Logf("%v: Kubernetes' node %s has the taints %v", c.At, c.Node.Name, c.Node.Spec.Taints)
		}
	}
	seen.addCase(rulesMet(d, history))
	for _, subject := range replay.Subjects(runs[0].Outcome, simulated) {
		verdict, closest, agreedUntil := differed, runs[0], time.Duration(-1)
		for i := 0; verdict == differed && i < maxRuns; i++ {
			if i == len(runs) {
				history := runKubernetes(t, d)
				runs = append(runs, run{outcomeOf(d, history), tiesIn(history)})
			}
			var at time.Duration
			verdict, at = runs[i].judge(subject, simulated[subject], d.Until)
			if verdict == agreedAtOnce && i > 0 {
				verdict = agreedLater
			}
			if at > agreedUntil {
				closest, agreedUntil = runs[i], at
			}
			if verdict == differed && i+1 >= runsForATie && closest.isTiedAt(agreedUntil, runs, subject, d.Until) {
				verdict = setAside
			}
		}
		explain := func() string {
			return replay.Explain(subject, closest.Outcome[subject], simulated[subject], agreedUntil)
		}
		switch verdict {
		case setAside:
			t.Logf("set aside: %s", explain())
		case differed:
			t.Errorf("%s%s%s", explain(), d.toml(), d.yaml())
		}
		seen.addSubject(verdict, len(closest.Outcome[subject]))
	}
}

// judge compares a subject with ksim's, and returns the time until which they are the same.
func (r run) judge(subject string, simulated []replay.Step, until time.Duration) (verdict, time.Duration) {
	at, differ := replay.FirstDifference(r.Outcome[subject], simulated, until)
	if !differ {
		return agreedAtOnce, at
	}
	if tie, found := tieAt(r.ties, subject, at); found {
		if _, differ := replay.FirstDifference(tie.without(r.Outcome[subject]), tie.without(simulated), until); !differ {
			return agreedButForTie, at
		}
	}
	return differed, at
}

// isTiedAt reports whether the step at which ksim parts from this run is a tie, of which the runs may not have
// shown every side. It is if a controller chose by chance there, or if some other run parts at that very step.
func (r run) isTiedAt(at time.Duration, runs []run, subject string, until time.Duration) bool {
	if _, isTie := tieAt(r.ties, subject, at); isTie {
		return true
	}
	return slices.ContainsFunc(runs, func(other run) bool {
		parts, differ := replay.FirstDifference(r.Outcome[subject], other.Outcome[subject], until)
		return differ && (parts-at).Abs() <= replay.Tolerance
	})
}

// TestRecord writes the first cases in which Kubernetes meets no tie, and does the same four times. It does not ask ksim.
func TestRecord(t *testing.T) {
	if !*record {
		t.Skip("needs -record")
	}
	const folder = "../../internal/simtest/replay/testdata"
	if err := os.RemoveAll(folder); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Run("controllers", func(t *testing.T) { recordThemes(t, folder, themes, 0) })
	t.Run("volumes", func(t *testing.T) { recordThemes(t, folder, volumeThemes, firstVolumeSeed) })
}

func recordThemes(t *testing.T, folder string, themes []theme, firstSeed int) {
	const perTheme = 6
	written := map[string]int{}
	for seed, left := firstSeed, perTheme*len(themes); left > 0; seed++ {
		d := drawFrom(t, themes, seed)
		if written[d.theme] == perTheme {
			continue
		}
		outcome, repeats := repeatedOutcome(t, d)
		if !repeats {
			continue
		}
		text := fmt.Sprintf("What Kubernetes v1.37.2 did. In conformance, `go test ./controllers -run Record -record` "+
			"writes this.\n-- scenario.toml --\n%s-- cluster.yaml --\n%s-- outcome --\n%s", d.toml(), d.yaml(), outcome)
		path := filepath.Join(folder, fmt.Sprintf("%s-%d.txtar", d.theme, seed))
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		written[d.theme]++
		left--
	}
}

func repeatedOutcome(t *testing.T, d *drawing) (outcome replay.Outcome, repeats bool) {
	history := runKubernetes(t, d)
	if len(tiesIn(history)) > 0 || lostRace(history) {
		return nil, false
	}
	outcome = outcomeOf(d, history)
	for range 3 {
		again := outcomeOf(d, runKubernetes(t, d))
		for _, subject := range replay.Subjects(outcome, again) {
			if _, differ := replay.FirstDifference(outcome[subject], again[subject], d.Until); differ {
				return nil, false
			}
		}
	}
	return outcome, true
}

// lostRace reports whether a write of the scheduler's met another in the same instant, which costs its pod a backoff.
func lostRace(history *controlplane.History) bool {
	return slices.ContainsFunc(history.Pods, func(c controlplane.PodChange) bool {
		return hasCondition(c.Pod, corev1.PodScheduled, corev1.PodReasonSchedulerError)
	})
}
