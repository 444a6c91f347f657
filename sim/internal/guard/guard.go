// Package guard turns the panic of a user's plugin into an error that says whose it was.
//
// Only the plugins that a program adds are wrapped, so a run of the built-in ones pays nothing.
package guard

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/ksim/ksim/sim/plugins"
)

// Panic travels up from a plugin's method to the top of the run, which reports it.
type Panic struct {
	Plugin, Method string
	// Pod is nil if the call was not about one pod.
	Pod *plugins.Pod
	// Job is the last that an admission policy was shown, or nil.
	Job *plugins.Job
	// Value is what the plugin panicked with, and Stack has a line for each call from there up to the method.
	Value, Stack string
}

// Name is the name of a plugin whose methods are guarded.
type Name string

// Catch must be deferred around a call to the plugin. The pod may be nil.
func (n Name) Catch(method string, pod *plugins.Pod) {
	switch value := recover().(type) {
	case nil:
	case *Panic: // This plugin asked a question of the scheduler, and another plugin failed over it.
		panic(value)
	default:
		panic(&Panic{Plugin: string(n), Method: method, Pod: pod, Value: fmt.Sprint(value), Stack: stack()})
	}
}

// stack lists the calls between the panic and the guard. It has no addresses, so a failure reads the same each time.
func stack() string {
	const ownFrames, mostFrames = 3, 20
	callers := make([]uintptr, mostFrames)
	frames := runtime.CallersFrames(callers[:runtime.Callers(ownFrames, callers)])
	var text strings.Builder
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.Contains(frame.Function, "/sim/internal/guard.") {
			break
		}
		if !strings.HasPrefix(frame.Function, "runtime.") {
			fmt.Fprintf(&text, "\n  %s (%s:%d)", frame.Function, frame.File, frame.Line)
		}
	}
	return text.String()
}
