package sim

import (
	"fmt"
	"time"

	"github.com/ksim/ksim/sim/internal/guard"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/builtin"
)

// newRegistry lays a program's own plugins over the built-in ones, and guards them.
func newRegistry(own plugins.Registry) plugins.Registry {
	registry := builtin.Registry()
	for name, factory := range own {
		registry[name] = nil
		if factory != nil {
			registry[name] = guard.Name(name).Factory(factory)
		}
	}
	return registry
}

// reportPanic is deferred. It makes an error of a plugin's panic, and lets any other go on.
func (w *world) reportPanic(err *error) {
	switch p := recover().(type) {
	case nil:
	case *guard.Panic:
		about := ""
		if p.Pod != nil {
			about = " on " + w.nameOf(p.Pod)
		} else if p.Job != nil {
			about = " after it was shown the Job " + p.Job.Class.Namespace + "/" + p.Job.Name
		}
		var now time.Duration
		if w.env.Engine != nil {
			now = time.Duration(w.env.Engine.Now())
		}
		*err = fmt.Errorf("plugin %s panicked in %s%s, at %v with seed %d: %s%s",
			p.Plugin, p.Method, about, now, w.Scenario.Seed, p.Value, p.Stack)
	default:
		panic(p)
	}
}

// nameOf finds a pod by the key of its draws, which is its own. An autoscaler also asks about pods that do not exist.
func (w *world) nameOf(pod *plugins.Pod) string {
	for _, stored := range w.cluster.Pods.All() {
		if stored.Draws == pod.Draws && stored.Class.Template == pod.Template {
			return "the pod " + pod.Namespace + "/" + stored.Name.String()
		}
	}
	return "a pod of " + w.Work.Workloads[pod.Workload].Name
}
