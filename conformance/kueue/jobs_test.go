package kueue

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	config "sigs.k8s.io/kueue/apis/config/v1beta2"

	"github.com/ksim/ksim/conformance/kueue/internal/realkueue"
)

// drawSteps makes a case in which Jobs come and go in steps.
func drawSteps(name string, seed uint64) *realkueue.Case {
	d := drawQueues(name, rand.NewPCG(seed, 1))
	var live []realkueue.Job
	for range d.between(6, 10) {
		var step realkueue.Step
		for i, job := range live {
			switch {
			case job.Unready && d.chance(0.6):
				step.Ready = append(step.Ready, job.Name)
				live[i].Unready = false
			case job.Pods > 1 && d.chance(0.2):
				if step.Succeed == nil {
					step.Succeed = map[string]int32{}
				}
				step.Succeed[job.Name] = int32(d.between(1, int(job.Pods)-1))
			case d.chance(0.1):
				step.Finish = append(step.Finish, job.Name)
			}
		}
		live = slices.DeleteFunc(live, func(job realkueue.Job) bool { return slices.Contains(step.Finish, job.Name) })
		for range oneOf(d, 0, 1, 2, 3, 4, 6) {
			job := d.job()
			job.Unready = d.BlockAdmission && d.chance(0.2)
			step.Submit = append(step.Submit, job)
		}
		live = append(live, step.Submit...)
		d.Steps = append(d.Steps, step)
	}
	return d.Case
}

// drawArrivals makes a whole run. In some, there are Jobs whose pods never get ready.
func drawArrivals(name string, seed uint64) *realkueue.Case {
	d := drawQueues(name, rand.NewPCG(seed, 2))
	pace, stuck := oneOf(d, 5, 20), 0.0
	d.Until = 3600
	switch d.IntN(8) {
	case 0:
		pace, stuck, d.Until = oneOf(d, 20, 400), 0.2, 3*3600
	case 1, 2, 3:
		stuck, d.Until, d.WaitForPodsReady = 0.2, float64(600+30*pace), d.waitForPodsReady()
	}
	// Times are odd hundredths, so that two things seldom happen at once, or at the turn of a second.
	seconds := func(least, most int) float64 { return float64(100*d.between(least, most)+d.between(10, 85)) / 100 }
	at := 0.0
	for i := range d.between(10, 20) {
		a := realkueue.Arrival{Job: d.job(), At: at, Duration: seconds(2*pace, 15*pace)}
		// ksim takes a least number of pods only from an imported Job, and those exist from the start.
		a.MinPods = 0
		if i == 0 && d.chance(0.4) {
			a.Pods, a.MinPods = int32(d.between(3, 8)), int32(d.between(1, 2))
		}
		if d.chance(0.3) {
			a.ReadyAfter = seconds(1, 2*pace-2)
		}
		a.Unready = d.chance(stuck)
		a.Completions = a.Pods + oneOf[int32](d, 0, 0, 0, 1, 2)
		d.Arrivals = append(d.Arrivals, a)
		at = seconds(int(at)+1, int(at)+pace)
	}
	return d.Case
}

func (d *drawer) waitForPodsReady() *config.WaitForPodsReady {
	strategy := &config.RequeuingStrategy{BackoffBaseSeconds: new(int32(d.between(5, 40)))}
	if d.chance(0.4) {
		strategy.BackoffMaxSeconds = new(int32(d.between(40, 90)))
	}
	if d.chance(0.3) {
		strategy.BackoffLimitCount = new(int32(d.between(0, 3)))
	}
	if d.chance(0.4) {
		strategy.Timestamp = new(config.CreationTimestamp)
	}
	return &config.WaitForPodsReady{
		Timeout:           metav1.Duration{Duration: time.Duration(d.between(20, 120)) * time.Second},
		RequeuingStrategy: strategy,
	}
}

func (d *drawer) job() realkueue.Job {
	var job realkueue.Job
	if len(d.jobs) > 0 && d.chance(0.25) {
		job = oneOf(d, d.jobs...) // Kueue parks Jobs of one shape together.
	} else {
		job = d.newShape()
	}
	// Names fall, so that an order by name cannot pass for one by age.
	job.Name = fmt.Sprintf("j%02d", 99-len(d.jobs))
	d.jobs = append(d.jobs, job)
	return job
}

func (d *drawer) newShape() realkueue.Job {
	job := realkueue.Job{
		Queue:    oneOf(d, d.ClusterQueues...).Name,
		Priority: oneOf(d, d.priorities...),
		Pods:     oneOf[int32](d, 1, 1, 1, 2, 3, 4),
	}
	most := max(5/int(job.Pods), 1)
	job.Requests = corev1.ResourceList{cpu: *d.quantity(1, most)}
	if len(d.groups)+len(d.groups[0].resources) > 2 && d.chance(0.7) {
		job.Requests[gpu] = *d.quantity(1, most)
	}
	if job.Pods > 1 && d.chance(0.3) {
		job.MinPods = int32(d.between(1, int(job.Pods)-1))
	}
	if !d.labelled {
		return job
	}
	if d.chance(0.5) {
		job.Tolerations = []corev1.Toleration{toleratesAll}
	}
	switch d.IntN(6) {
	case 0:
		job.NodeSelector = map[string]string{"zone": oneOf(d, zones...)}
	case 1:
		notIn := corev1.NodeSelectorRequirement{
			Key: "zone", Operator: corev1.NodeSelectorOpNotIn, Values: []string{oneOf(d, zones...)},
		}
		job.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{notIn}}},
			},
		}}
	}
	return job
}
