package state

import "time"

// Life is how slow a pod is to be Ready and to stop. Pods of one template share it, and nil means not at all.
type Life struct {
	// Ready and Stop turn a uniform draw into a time. The grace period has been applied to Stop.
	Ready, Stop func(uniform float64) time.Duration
	// Deadline is the pod's activeDeadlineSeconds, or 0.
	Deadline time.Duration
}

// ReadyTime returns the time from the start of a pod's containers until it is Ready.
func (p *PodSpec) ReadyTime() time.Duration {
	if p.Life == nil {
		return 0
	}
	return p.Life.Ready(p.Draws.Index(-2).Uniform())
}

// StopTime returns how long a pod's containers take to stop.
func (p *PodSpec) StopTime() time.Duration {
	if p.Life == nil {
		return 0
	}
	return p.Life.Stop(p.Draws.Index(-3).Uniform())
}

// Serves reports whether a pod truly runs and is Ready on a live node, and is not on its way out.
func (p *Pod) Serves() bool { return p.Ready && p.Exists() && !p.Deleting && !p.Halted }
