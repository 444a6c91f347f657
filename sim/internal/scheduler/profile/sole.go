package profile

import (
	"fmt"

	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/scenario"
)

// solePart is a part of a plugin of which a profile runs at most one.
type solePart struct {
	// point is where a configuration file enables it, and job says what it does.
	point, job string
	names      *[]string
	isIn       func(plugins.Plugin) bool
}

func (r *recipe) soleParts() []solePart {
	return []solePart{
		{"queueSort", "order the queue", &r.rankers, func(p plugins.Plugin) bool { return p.Ranker != nil }},
		{"postFilter", "steer preemption", &r.preemptors, func(p plugins.Plugin) bool { return p.Preemptor != nil }},
		{"multiPoint", "reschedule", &r.reschedulers, func(p plugins.Plugin) bool { return p.Rescheduler != nil }},
	}
}

// offer adds a plugin to the recipe, if it has the part.
func (s solePart) offer(name string, plugin plugins.Plugin) {
	if s.isIn(plugin) {
		*s.names = appendMissing(*s.names, name)
	}
}

// mergeSoleParts adds those that a configuration file enables.
func (b *builder) mergeSoleParts(r *recipe, p points) error {
	for _, part := range r.soleParts() {
		refs := p.at(part.point)
		if part.point == "multiPoint" {
			refs = p.shared
		}
		for _, ref := range refs {
			if b.registry[ref.Name] == nil {
				continue
			}
			plugin, err := b.instantiate(ref.Name)
			if err != nil {
				return err
			}
			part.offer(ref.Name, plugin)
		}
	}
	return nil
}

// buildSoleParts gives them to a profile, once the plugins are made.
func (b *builder) buildSoleParts(profile *Profile, r recipe) error {
	path := []string{"scheduler", "plugins"}
	for _, part := range r.soleParts() {
		if names := *part.names; len(names) > 1 {
			return b.sc.Errorf(path, "%s and %s both %s, and only one plugin can; leave one out", names[0], names[1], part.job)
		}
	}
	if len(r.rankers) > 0 {
		profile.Ranker = b.instances[r.rankers[0]].Ranker
	}
	if len(r.preemptors) > 0 {
		profile.Preemptor = b.instances[r.preemptors[0]].Preemptor
		if !r.preemption {
			b.warnOfKey(path, "%s has no preemption to steer, since the profile %q never preempts", r.preemptors[0], profile.Name)
		}
	}
	if len(r.reschedulers) > 0 {
		name := r.reschedulers[0]
		if b.sc.Scheduler.Model == scenario.ModelLegacy {
			return b.sc.Errorf(path, "%s needs the eviction API, which the model %s lacks", name, scenario.ModelLegacy)
		}
		plugin := b.instances[name].Rescheduler
		profile.Rescheduler = &Rescheduler{plugin, name, plugin.Period()}
		if period := profile.Rescheduler.Period; period <= 0 {
			return fmt.Errorf("plugin %s: its period is %v, and must be above 0", name, period)
		}
	}
	return nil
}
