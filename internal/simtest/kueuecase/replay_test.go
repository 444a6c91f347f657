package kueuecase

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

var cases = flag.String("cases", "testdata/cases", "the folder of recordings to replay")

// sameMoment is how far ksim's times may be from Kueue's, in seconds. Cycles that admit nothing are 10 ms apart.
const sameMoment = 0.1

// change is something that happened to a Job.
type change struct {
	At   float64
	What string
	Pods int
	// Kueue names the Flavors, and in ksim the name of a pod's node does.
	Flavors map[string]string
	node    string
}

const (
	admitted = "Admitted"
	finished = "Finished"
	// evicted stands for all of Kueue's reasons.
	evicted = "Evicted"
)

func TestWholeRuns(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(*cases, "*.json"))
	if len(files) == 0 {
		t.Fatalf("there are no recordings in %s", *cases)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			var r recording
			if err := json.Unmarshal(text, &r); err != nil {
				t.Fatal(err)
			}
			replay(t, &r)
		})
	}
}

func replay(t *testing.T, r *recording) {
	in, err := simtest.LoadFiles(r.files(), "run.toml")
	if err != nil {
		t.Fatal(err)
	}
	o := simtest.RunInput(t, in)
	first, report := math.Inf(1), ""
	for _, a := range r.Arrivals {
		got := historyOf(o, a.Name)
		if at := firstDifference(a.History, got); at < first {
			first, report = at, fmt.Sprintf("%s:\nKueue %v\nksim  %v", a.Name, a.History, got)
		}
	}
	// A change at the very end may fall on either side of it.
	if first < r.Until-sameMoment {
		t.Errorf("the runs part at %.3f s, over %s", first, report)
	}
}

// historyOf reads what happened to a Job off the rows of its pods, which come and go together.
func historyOf(o *simtest.Outcome, name string) []change {
	i := slices.IndexFunc(o.Jobs, func(j record.Job) bool { return j.Name == name || j.Workload == name })
	if i < 0 {
		return nil
	}
	job := o.Jobs[i]
	pods := slices.DeleteFunc(slices.Clone(o.Pods), func(p record.Pod) bool {
		return p.Job != job.Name || !p.Created.Happened()
	})
	slices.SortStableFunc(pods, func(a, b record.Pod) int { return cmp.Compare(a.Created, b.Created) })

	var history []change
	isAdmitted := false
	for len(pods) > 0 {
		pod, count := pods[0], 1
		for count < len(pods) && pods[count].Created == pod.Created {
			count++
		}
		pods = pods[count:]
		if !isAdmitted {
			history = append(history, change{At: seconds(pod.Created), What: admitted, Pods: count, node: pod.Node})
		}
		isAdmitted = !pod.Deleted.Happened() || pod.Phase == record.PhaseSucceeded
		if !isAdmitted {
			history = append(history, change{At: seconds(pod.Deleted), What: evicted})
		}
	}
	if job.Outcome == record.Complete {
		history = append(history, change{At: seconds(job.Reported), What: finished})
	}
	return history
}

func seconds(t record.Time) float64 { return time.Duration(t).Seconds() }

// firstDifference returns the second at which two histories part, or infinity.
func firstDifference(kueue, ksim []change) float64 {
	for i := range max(len(kueue), len(ksim)) {
		switch {
		case i == len(kueue):
			return ksim[i].At
		case i == len(ksim):
			return kueue[i].At
		case !isSame(kueue[i], ksim[i]):
			return min(kueue[i].At, ksim[i].At)
		}
	}
	return math.Inf(1)
}

func isSame(kueue, ksim change) bool {
	if kueue.What != admitted && kueue.What != finished {
		kueue.What = evicted
	}
	for _, flavor := range kueue.Flavors {
		// A pod that was evicted in the instant of its creation has no node.
		if ksim.node != "" && !strings.Contains(ksim.node, flavor) {
			return false
		}
	}
	return kueue.What == ksim.What && kueue.Pods == ksim.Pods && math.Abs(kueue.At-ksim.At) <= sameMoment
}
