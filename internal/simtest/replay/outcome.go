// Package replay compares ksim's controllers with Kubernetes' own.
//
// conformance/controllers runs both on drawn cases. It also records what Kubernetes did in a few of them,
// in testdata, which this package's test replays without Kubernetes.
package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Outcome has the history of each subject, which is a workload's pods, its Jobs, or a claim.
type Outcome map[string][]Step

// Step is the state of a subject from some time on.
type Step struct {
	At time.Duration
	// State counts the objects that are alike, such as "2 r0 Running ready n1; 1 r1 Pending".
	State string
}

// nothing is the state of a subject that has no object.
const nothing = "nothing"

// shortest is the least time for which a state must last to be kept. Those that pass sooner depend on
// the order in which concurrent calls are served.
const shortest = 500 * time.Millisecond

// Pod is what is compared of a pod.
type Pod struct {
	// Name is empty unless it is the same in every run, as it is for a StatefulSet's pod or a bare one.
	Name string
	// Node is empty too for the pods of a DaemonSet that has a rollout, since that takes its nodes in any order.
	Node               string
	Phase              string
	Revision           int
	Ready, Terminating bool
}

func (p Pod) String() string {
	words := []string{p.Name, fmt.Sprint("r", p.Revision), p.Phase}
	if p.Ready && !p.Terminating { // No controller looks at the readiness of a pod that is terminating.
		words = append(words, "ready")
	}
	if p.Terminating {
		words = append(words, "terminating")
	}
	return strings.TrimSpace(strings.Join(append(words, p.Node), " "))
}

// Recorder makes an Outcome of the changes to objects. Those of one object must come in order.
type Recorder struct{ changes []change }

type change struct {
	at           time.Duration
	subject, uid string
	// state is empty once the object has gone.
	state string
}

// Pod records a change to a pod.
func (r *Recorder) Pod(at time.Duration, workload, uid string, pod Pod, gone bool) {
	// ksim's users delete a bare pod that has finished, and Kubernetes keeps it.
	if workload == Bare && (pod.Phase == "Succeeded" || pod.Phase == "Failed") {
		gone = true
	}
	r.add(change{at, workload + ":pods", uid, pod.String()}, gone)
}

// Job records a change to a Job. Its result is Complete, the reason why it failed, or empty.
func (r *Recorder) Job(at time.Duration, workload, uid, result string, gone bool) {
	r.add(change{at, workload + ":jobs", uid, cmp.Or(result, "Unfinished")}, gone)
}

// Claim is what is compared of a claim.
type Claim struct {
	Name  string
	Bound bool
	// Place is the name of a static volume, or else the node or the zone that a new one lies in.
	Place string
}

// Claim records a change to a claim. Those of ephemeral volumes, which a case calls v, are one subject.
func (r *Recorder) Claim(at time.Duration, uid string, claim Claim, gone bool) {
	subject, state := claim.Name, "Pending"
	if strings.HasSuffix(subject, "-v") {
		subject = "ephemeral"
	}
	if claim.Bound {
		state = strings.TrimSpace("Bound " + claim.Place)
	}
	r.add(change{at, subject + ":claim", uid, state}, gone)
}

func (r *Recorder) add(c change, gone bool) {
	if gone {
		c.state = ""
	}
	r.changes = append(r.changes, c)
}

// Outcome returns the states that lasted.
func (r *Recorder) Outcome() Outcome {
	slices.SortStableFunc(r.changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	outcome := Outcome{}
	objects := map[string]map[string]string{}
	for _, c := range r.changes {
		if objects[c.subject] == nil {
			objects[c.subject] = map[string]string{}
		}
		objects[c.subject][c.uid] = c.state
		outcome[c.subject] = appendStep(outcome[c.subject], Step{c.at, describe(objects[c.subject])})
	}
	for subject, steps := range outcome {
		outcome[subject] = lasting(steps)
	}
	return outcome
}

func appendStep(steps []Step, step Step) []Step {
	if len(steps) > 0 && steps[len(steps)-1].State == step.State {
		return steps
	}
	return append(steps, step)
}

func lasting(steps []Step) (kept []Step) {
	for i, step := range steps {
		last := i == len(steps)-1
		if last || steps[i+1].At-step.At >= shortest {
			kept = appendStep(kept, step)
		}
	}
	return kept
}

func describe(objects map[string]string) string {
	counts := map[string]int{}
	for _, state := range objects {
		if state != "" {
			counts[state]++
		}
	}
	var groups []string
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		groups = append(groups, fmt.Sprint(counts[state], " ", state))
	}
	return cmp.Or(strings.Join(groups, "; "), nothing)
}

// String has a line for each step: its subject, time and state.
func (o Outcome) String() string {
	var text strings.Builder
	for _, subject := range slices.Sorted(maps.Keys(o)) {
		for _, step := range o[subject] {
			fmt.Fprintf(&text, "%s %.3fs %s\n", subject, step.At.Seconds(), step.State)
		}
	}
	return text.String()
}

// Parse reads what String wrote.
func Parse(text string) (Outcome, error) {
	outcome := Outcome{}
	for line := range strings.Lines(text) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		if len(fields) != 3 {
			return nil, fmt.Errorf("%q is not a subject, a time and a state", line)
		}
		at, err := time.ParseDuration(fields[1])
		if err != nil {
			return nil, err
		}
		outcome[fields[0]] = append(outcome[fields[0]], Step{at, fields[2]})
	}
	return outcome, nil
}
