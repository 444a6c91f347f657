// Package packing puts the instances of a stream topology into containers, by
// the rules of Apache Heron's packing algorithms. It knows nothing of pods.
//
// Follows heron/packing/src/java/com/twitter/heron/packing in Heron, as of 2017.
package packing

import (
	"errors"
	"fmt"
	"slices"
)

const gib = 1 << 30

// Resources is thousandths of a core, and bytes.
type Resources struct{ CPU, Memory, Disk int64 }

// DefaultInstance is what an instance needs unless its component says otherwise.
func DefaultInstance() Resources { return Resources{CPU: 1000, Memory: gib, Disk: gib} }

func (r Resources) plus(o Resources) Resources {
	return Resources{r.CPU + o.CPU, r.Memory + o.Memory, r.Disk + o.Disk}
}

func (r Resources) atLeast(o Resources) Resources {
	return Resources{max(r.CPU, o.CPU), max(r.Memory, o.Memory), max(r.Disk, o.Disk)}
}

// Within reports whether no resource exceeds the limit.
func (r Resources) Within(limit Resources) bool { return r.atLeast(limit) == limit }

func (r Resources) String() string {
	return fmt.Sprintf("%g CPU, %.4g GiB of memory and %.4g GiB of disk",
		float64(r.CPU)/1000, float64(r.Memory)/gib, float64(r.Disk)/gib)
}

// Component is a spout or a bolt.
type Component struct {
	Name        string
	Parallelism int
	// Each is what one instance needs.
	Each Resources
}

// Instance is one copy of a component. Component is an index into Topology.Components.
type Instance struct{ Component, Index int }

// Container is the instances that share a pod.
type Container struct {
	// ID counts from 1.
	ID        int
	Instances []Instance
	Required  Resources
	// given is the least that a plan given directly asks for.
	given Resources
}

// Plan lists containers, none of them empty, by rising ID.
type Plan []Container

// Largest returns the most that any container requires of each resource.
func (p Plan) Largest() (largest Resources) {
	for _, c := range p {
		largest = largest.atLeast(c.Required)
	}
	return largest
}

// Has reports whether the plan has a container.
func (p Plan) Has(id int) bool {
	_, found := slices.BinarySearchFunc(p, id, func(c Container, id int) int { return c.ID - id })
	return found
}

// Instances counts the instances of all containers.
func (p Plan) Instances() (n int) {
	for _, c := range p {
		n += len(c.Instances)
	}
	return n
}

// ErrEmpty is the error for a topology with no instance.
var ErrEmpty = errors.New("the plan is empty: a topology needs at least one instance")

// TooLargeError says that an instance does not fit even a container of its own.
type TooLargeError struct {
	Component    string
	Needs, Limit Resources
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("an instance of %q is too large for any container: "+
		"with padding it needs %v, and a container may have %v",
		e.Component, e.Needs, e.Limit)
}

// TooManyContainersError says that round-robin would leave a container empty.
type TooManyContainersError struct{ Containers, Instances int }

func (e *TooManyContainersError) Error() string {
	return fmt.Sprintf("there are more containers (%d) than instances (%d), so some would be empty",
		e.Containers, e.Instances)
}
