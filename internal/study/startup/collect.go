package startup

import (
	"math"
	"strconv"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/record"
)

// Epoch is the made-up date of a run's time 0: Monday, 1 January 2024, 00:00 UTC.
const Epoch = Time(1704067200 * time.Second)

// Collector gathers the start-ups of a run's pods. Its zero value is ready to use.
type Collector struct {
	set Set
	// groups holds each node's index in set, and pods is by UID.
	groups map[string]int
	pods   map[uint64]*Pod
}

// Add is a record.Sink's Probe. It cuts times to the microsecond, as a log does.
func (c *Collector) Add(hit *record.ProbeHit) error {
	if Time(hit.At) > math.MaxInt64-Epoch {
		return input.Errorf("the run goes on past the last date that a probe can have; set until")
	}
	if c.pods == nil {
		c.groups = map[string]int{}
		c.pods = map[uint64]*Pod{}
	}
	pod := c.pods[hit.UID]
	if pod == nil {
		group, known := c.groups[hit.Node]
		if !known {
			group = len(c.set)
			c.groups[hit.Node] = group
			c.set = append(c.set, Group{Node: hit.Node, Test: WholeLog})
		}
		pod = &Pod{Namespace: hit.Namespace, Name: hit.Pod, UID: strconv.FormatUint(hit.UID, 10)}
		c.pods[hit.UID] = pod
		c.set[group].Pods = append(c.set[group].Pods, pod)
	}
	if pod.At[hit.Probe] == 0 {
		pod.At[hit.Probe] = Epoch + Time(time.Duration(hit.At).Truncate(time.Microsecond))
	}
	return nil
}

// Set returns what was gathered, once the run is over.
func (c *Collector) Set() Set {
	c.set.Sort()
	return c.set
}
