package realkueue

import (
	"cmp"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// jobController stands in for Kubernetes' Job controller and for the pods. It writes only the status of Jobs.
// Like the real one, it acts at once on a change to a Job's spec, and lets all other events gather first.
type jobController struct {
	cluster     *cluster
	batchPeriod time.Duration
	jobs        map[string]*pods
	timers      []timer
}

// pods is the true state of one Job's pods. Those that are active started together, and end together.
type pods struct {
	// duration is 0 where only a step ends them.
	duration, readyAfter time.Duration
	unready, finished    bool
	active, succeeded    int32
	// wave counts how often pods were started or stopped, so that a timer can tell that its own have gone.
	wave int
	// These say how far the active pods have come.
	areReady, haveEnded bool
	// isBatched says that a sync is booked.
	isBatched bool
}

type timer struct {
	due time.Time
	run func()
}

func newJobController(k *cluster) *jobController {
	c := &jobController{cluster: k, jobs: map[string]*pods{}}
	k.store.watch(&batchv1.Job{}, toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(job any) { c.sync(job.(*batchv1.Job).Name) },
		UpdateFunc: func(old, job any) { c.jobChanged(old.(*batchv1.Job), job.(*batchv1.Job)) },
	})
	return c
}

func (c *jobController) submit(a Arrival) {
	k := c.cluster
	c.jobs[a.Name] = &pods{duration: seconds(a.Duration), readyAfter: seconds(a.ReadyAfter), unready: a.Unready}
	k.must(client.IgnoreAlreadyExists(k.store.Create(k.ctx, priorityClass(a.Priority))))
	k.must(k.store.Create(k.ctx, batchJob(a.Job, a.Completions)))
}

func (c *jobController) jobChanged(old, job *batchv1.Job) {
	if old.Generation == job.Generation {
		c.batch(job.Name)
	} else {
		c.sync(job.Name)
	}
}

func (c *jobController) batch(name string) {
	p := c.jobs[name]
	if p.isBatched {
		return
	}
	p.isBatched = true
	c.at(time.Now().Add(c.batchPeriod), func() {
		p.isBatched = false
		c.sync(name)
	})
}

func (c *jobController) sync(name string) {
	k, p := c.cluster, c.jobs[name]
	var job batchv1.Job
	k.must(k.store.Get(k.ctx, client.ObjectKey{Namespace: namespace, Name: name}, &job))
	version := job.ResourceVersion
	if p.haveEnded {
		p.succeeded += p.active
		p.stop()
	}
	left := *job.Spec.Completions - p.succeeded
	switch {
	case p.finished || left == 0:
		p.stop()
		job.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobComplete, Status: corev1.ConditionTrue}}
	case *job.Spec.Suspend:
		p.stop()
	default:
		if p.active == 0 {
			c.start(name)
		}
		p.active = min(*job.Spec.Parallelism, left)
		job.Status.StartTime = cmp.Or(job.Status.StartTime, new(metav1.Now()))
	}
	job.Status.Active, job.Status.Succeeded, job.Status.Ready = p.active, p.succeeded, new(int32(0))
	if p.areReady && !p.unready {
		job.Status.Ready = &p.active
	}
	k.must(k.store.Status().Update(k.ctx, &job))
	if job.ResourceVersion != version {
		k.loop.changed()
	}
}

func (p *pods) stop() {
	p.wave++
	p.active, p.areReady, p.haveEnded = 0, false, false
}

func (c *jobController) start(name string) {
	p := c.jobs[name]
	wave := p.wave
	after := func(delay time.Duration, flag *bool) {
		c.at(time.Now().Add(delay), func() {
			if p.wave == wave {
				*flag = true
				c.batch(name)
			}
		})
	}
	after(p.readyAfter, &p.areReady)
	if p.duration > 0 && !p.unready {
		after(p.duration, &p.haveEnded)
	}
}

func (c *jobController) at(due time.Time, run func()) {
	c.timers = append(c.timers, timer{due, run})
	slices.SortStableFunc(c.timers, func(a, b timer) int { return a.due.Compare(b.due) })
}

// runDue runs the first timer if it is due, and reports whether it was.
func (c *jobController) runDue() bool {
	if len(c.timers) == 0 || c.timers[0].due.After(time.Now()) {
		return false
	}
	first := c.timers[0]
	c.timers = c.timers[1:]
	first.run()
	return true
}

func (c *jobController) nextDue(latest time.Time) time.Time {
	if len(c.timers) > 0 && c.timers[0].due.Before(latest) {
		return c.timers[0].due
	}
	return latest
}
