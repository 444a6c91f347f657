package kueue_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/cycle"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/quota"
	"github.com/ksim/ksim/sim/internal/workload"
)

var casesFolder = flag.String("cases", "testdata/cases", "a folder of cases, each with what the real Kueue made of it")

// conformance/kueue draws and records the cases.
func TestCyclesDecideAsKueueDoes(t *testing.T) { replayFolder(t, *casesFolder) }

// replayFolder returns the number of cases.
func replayFolder(t *testing.T, folder string) int {
	paths, err := filepath.Glob(filepath.Join(folder, "*.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no case in %s: %v", folder, err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			r := readRecording(t, path)
			p := newPlayer(r)
			for i, step := range r.Steps {
				got := p.play(step)
				if err := p.Check(p.admitted); err != nil {
					t.Fatal(err)
				}
				if step.Outcome != nil && got.String() != step.Outcome.String() {
					t.Fatalf("%s\nstep %d:\n got %v\nwant %v", r.About, i+1, got, step.Outcome)
				}
			}
		})
	}
	return len(paths)
}

// String leaves out the orders, which the real Kueue does not repeat.
func (o *outcome) String() string {
	var evictions []string
	for _, p := range o.Preempted {
		evictions = append(evictions, fmt.Sprint(p))
	}
	return fmt.Sprint("admitted ", o.Admitted, ", pending ", slices.Sorted(slices.Values(o.Pending)),
		", preempted ", slices.Sorted(slices.Values(evictions)))
}

// player runs cycles as the recordings were made: writes, watches and pods take no time.
type player struct {
	*cycle.Scheduler
	admission       *workload.Admission
	resources       cluster.Resources
	blocksAdmission bool
	now             engine.Time
	jobs            []*playedJob // by UID
	wakes           map[*quota.Node]engine.Time
	preempted       []preempted
	// unwritten has the rest of a cycle that blockAdmission holds up.
	unwritten []*cycle.Attempt
}

type playedJob struct {
	submission
	*cycle.Workload
	// parallelism is what the Job was last admitted with, or 0 if it is not admitted.
	parallelism, admittedPods, succeeded int
}

func newPlayer(r *recording) *player {
	a := r.admission()
	return &player{
		Scheduler: cycle.New(a), admission: a, resources: r.resources(), blocksAdmission: r.BlockAdmission,
		wakes: map[*quota.Node]engine.Time{},
	}
}

func (p *player) job(name string) *playedJob {
	return p.jobs[slices.IndexFunc(p.jobs, func(j *playedJob) bool { return j.Name == name })]
}

func (p *player) play(s step) *outcome {
	p.preempted = nil
	for _, name := range s.Ready {
		p.job(name).Unready = false
	}
	for _, name := range slices.Sorted(maps.Keys(s.Succeed)) {
		j := p.job(name)
		j.succeeded += s.Succeed[name]
		p.reclaim(j)
	}
	for _, name := range s.Finish {
		p.release(p.job(name))
	}
	for _, job := range s.Submit {
		p.submit(job)
		p.advance(time.Second)
	}
	end := p.now.Add(4 * time.Second)
	for failures := 0; p.now < end; {
		if p.cycle() {
			failures = 0
			continue
		}
		failures++
		p.advance(engine.Backoff{First: time.Millisecond, Max: 10 * time.Millisecond}.After(failures))
	}
	p.now = end
	return p.outcome()
}

func (p *player) reclaim(j *playedJob) {
	unneeded := max(0, cmp.Or(j.parallelism, j.submission.Pods)-(j.submission.Pods-j.succeeded))
	if pods := j.submission.Pods - unneeded; pods != j.Workload.Pods {
		p.Resize(j.Workload, pods)
		p.wakeSoon(j)
	}
}

func (p *player) submit(s submission) {
	w := &cycle.Workload{
		Queue: p.Queues[p.admission.ByName[s.Queue].Index], UID: cluster.UID(len(p.jobs)), Priority: s.Priority,
		Since: p.now.Truncate(time.Second), Requests: s.requests(p.resources), Pods: s.Pods, MinPods: s.MinPods,
		Placement: p.PlacementOf(&corev1.PodSpec{NodeSelector: s.NodeSelector, Affinity: s.Affinity, Tolerations: s.Tolerations}),
	}
	p.jobs = append(p.jobs, &playedJob{submission: s, Workload: w})
	p.Enqueue(w)
}

func (p *player) release(j *playedJob) {
	p.Remove(j.Workload)
	j.parallelism = 0
	p.wakeSoon(j)
}

func (p *player) wakeSoon(j *playedJob) {
	root := j.Workload.Queue.Quota.Root
	p.wakes[root] = cmp.Or(p.wakes[root], p.now.Add(time.Second))
}

func (p *player) advance(d time.Duration) {
	p.now = p.now.Add(d)
	for root, at := range p.wakes {
		if at <= p.now {
			p.Wake(root)
			delete(p.wakes, root)
		}
	}
}

// cycle reports whether it admitted a Job.
func (p *player) cycle() (hasAdmitted bool) {
	if !p.write() {
		return false
	}
	var heads []*cycle.Workload
	for _, q := range p.Queues {
		if head := q.Head(); head != nil {
			heads = append(heads, head)
		}
	}
	if len(heads) == 0 {
		return false
	}
	p.unwritten = p.Cycle(heads, p.now)
	hasAdmitted = slices.ContainsFunc(p.unwritten, func(a *cycle.Attempt) bool { return a.Outcome == cycle.Admitted })
	p.write()
	return hasAdmitted
}

// write carries out a cycle's evictions and admissions, and reports whether it came to the end.
func (p *player) write() bool {
	isUnready := func(j *playedJob) bool { return j.Unready && j.parallelism > 0 }
	for ; len(p.unwritten) > 0; p.unwritten = p.unwritten[1:] {
		a := p.unwritten[0]
		for _, v := range a.Evicts {
			if v.IsAdmitted() {
				p.evict(p.jobs[v.UID], p.jobs[a.UID], v.Ground)
			}
		}
		if a.Outcome != cycle.Admitted {
			continue
		}
		if p.blocksAdmission && slices.ContainsFunc(p.jobs, isUnready) {
			return false
		}
		if a.IsAdmitted() { // It may have finished meanwhile.
			p.admit(p.jobs[a.UID])
		}
	}
	return true
}

func (p *player) evict(victim, by *playedJob, ground cycle.Ground) {
	p.preempted = append(p.preempted, preempted{victim.Name, by.Name, string(ground)})
	p.release(victim)
	p.reclaim(victim) // It has its whole parallelism back.
	p.Enqueue(victim.Workload)
}

func (p *player) admit(j *playedJob) {
	j.SetAdmitted(p.now)
	j.admittedPods = j.GrantedPods
	j.parallelism = j.submission.Pods
	if j.submission.MinPods > 0 {
		j.parallelism = j.GrantedPods
		p.reclaim(j)
	}
}

func (p *player) outcome() *outcome {
	o := &outcome{Admitted: map[string]admission{}, Preempted: p.preempted}
	for _, j := range p.jobs {
		switch {
		case j.parallelism > 0:
			flavors := map[string]string{}
			for _, amount := range j.Usage {
				flavors[p.resources[p.Resource(amount.Cell)]] = p.Flavor(amount.Cell).Name
			}
			o.Admitted[j.Name] = admission{j.admittedPods, flavors}
		case j.IsWaiting() || j.IsAdmitted():
			o.Pending = append(o.Pending, j.Name)
		}
	}
	return o
}

func (p *player) admitted(yield func(*cycle.Workload) bool) {
	for _, j := range p.jobs {
		if j.IsAdmitted() && !yield(j.Workload) {
			return
		}
	}
}
