package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/legacy"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// Pace is the settings that all profiles share.
type Pace struct {
	QPS     float64
	Burst   int
	Backoff engine.Backoff
}

// PaceOf combines the scenario's keys with a configuration file, which may be nil.
func PaceOf(sc *scenario.Scenario, config *source.SchedulerConfig) Pace {
	config = cmp.Or(config, &source.SchedulerConfig{})
	return Pace{
		QPS:   cmp.Or(sc.Scheduler.QPS, config.QPS, scenario.DefaultQPS),
		Burst: cmp.Or(sc.Scheduler.Burst, config.Burst, scenario.DefaultBurst),
		Backoff: engine.Backoff{
			First: cmp.Or(config.InitialBackoff, time.Second),
			Max:   cmp.Or(config.MaxBackoff, 10*time.Second),
		},
	}
}

// CompileConfig is Compile for a scenario that names a KubeSchedulerConfiguration.
func CompileConfig(
	env plugins.Env, config *source.SchedulerConfig, registry plugins.Registry,
) (profiles []Profile, warnings []string, err error) {
	c := newCompiler(env, registry)
	c.config = config
	c.warn(config.Warnings...)
	if err := c.checkNames(); err != nil {
		return nil, nil, err
	}
	listed := slices.Clone(config.Profiles)
	// The default scheduler's profile goes first.
	isDefault := func(p source.SchedulerProfile) bool { return p.Name == corev1.DefaultSchedulerName }
	if i := slices.IndexFunc(listed, isDefault); i > 0 {
		listed[0], listed[i] = listed[i], listed[0]
	}
	var first recipe
	for i, p := range listed {
		b := c.newBuilder(p.Arguments)
		r, err := b.merge(p)
		if err != nil {
			return nil, nil, err
		}
		if i == 0 {
			first = r
		}
		warnIfDiffer := func(kind string, used, unused []string) {
			if !slices.Equal(used, unused) {
				c.warnAt(0, "the %s plugins of profile %q serve every profile, so those of %q have no effect",
					kind, listed[0].Name, p.Name)
			}
		}
		warnIfDiffer("permit", first.permits, r.permits)
		warnIfDiffer("queueSort", first.rankers, r.rankers)
		warnIfDiffer("rescheduling", first.reschedulers, r.reschedulers)
		profile, err := b.build(p.Name, r)
		if err != nil {
			return nil, nil, err
		}
		if c.sc.Scheduler.PercentageOfNodesToScore == nil {
			profile.Percentage = p.Percentage
		}
		b.warnOfUnusedArguments()
		profiles = append(profiles, profile)
	}
	err = c.checkTables()
	return profiles, c.warnings, err
}

func (c *compiler) errorAt(line int, format string, args ...any) error {
	return &input.Error{File: c.config.File, Line: line, Problem: fmt.Sprintf(format, args...)}
}

func (c *compiler) warnAt(line int, format string, args ...any) {
	c.warn(c.errorAt(line, format, args...).Error())
}

// isImplicit reports whether a plugin is a default whose work ksim always does, or which has nothing to act on.
func isImplicit(plugin string) bool {
	switch plugin {
	case "PrioritySort", "DefaultBinder", "NodeName", "DynamicResources", "NodeDeclaredFeatures":
		return true
	}
	return false
}

// isRetired reports whether a plugin was a default only in older versions.
func isRetired(plugin string) bool {
	switch plugin {
	case "EBSLimits", "GCEPDLimits", "AzureDiskLimits", "CinderLimits", "NodePreferAvoidPods":
		return true
	}
	return false
}

func (c *compiler) ignores(name string) bool { return slices.Contains(c.sc.Scheduler.Ignore, name) }

// checkNames refuses, all in one message, the plugins and extenders that ksim lacks.
func (c *compiler) checkNames() error {
	old := legacy.Registry()
	known := slices.DeleteFunc(c.names(), func(name string) bool { return old[name] != nil })
	isKnown := func(name string) bool { return isImplicit(name) || slices.Contains(known, name) }
	var mentioned []string
	lacking := slices.Clone(c.config.Extenders)
	for _, p := range c.config.Profiles {
		for _, point := range slices.Sorted(maps.Keys(p.Points)) {
			for _, ref := range p.Points[point].Enabled {
				mentioned = append(mentioned, ref.Name)
				if isRetired(ref.Name) && !c.ignores(ref.Name) {
					c.warnAt(ref.Line, "%s is %s", ref.Name, unmodelled)
				} else if !isKnown(ref.Name) {
					lacking = append(lacking, ref)
				}
			}
			for _, ref := range p.Points[point].Disabled {
				if ref.Name != everything && !isKnown(ref.Name) && !isRetired(ref.Name) {
					c.warnAt(ref.Line, "disabling %q has no effect, since there is no such plugin%s",
						ref.Name, input.Suggest(ref.Name, known))
				}
			}
		}
	}
	for _, name := range c.sc.Scheduler.Ignore {
		if !slices.Contains(mentioned, name) && !has(c.config.Extenders, name) {
			c.warnAt(0, "scheduler.ignore lists %q, which this file does not enable", name)
		}
	}
	lacking = slices.DeleteFunc(lacking, func(ref source.PluginRef) bool { return c.ignores(ref.Name) })
	if len(lacking) == 0 {
		return nil
	}
	names := slices.Compact(slices.Sorted(slices.Values(namesOf(lacking))))
	hint := ""
	if len(names) == 1 {
		hint = input.Suggest(names[0], known)
	}
	return c.errorAt(lacking[0].Line,
		"ksim lacks these plugins or extenders; to run without them, set scheduler.ignore = [%s]%s",
		quoted(slices.Concat(c.sc.Scheduler.Ignore, names)), hint)
}

func (b *builder) warnOfUnusedArguments() {
	for _, name := range slices.Sorted(maps.Keys(b.args)) {
		args := b.args[name]
		if len(args.Keys()) > 0 && !b.running[name] && !isImplicit(name) && !b.ignores(name) {
			b.warnAt(args.Pos.Line, "the arguments of %q have no effect, since the profile does not run that plugin%s",
				name, b.suggest(name))
		}
	}
}

func (c *compiler) suggest(plugin string) string {
	if c.exists(plugin) {
		return ""
	}
	return input.Suggest(plugin, c.names())
}
