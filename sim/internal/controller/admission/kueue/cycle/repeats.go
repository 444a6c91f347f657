package cycle

import "slices"

// Repeats notices when cycles can only go on as they have. The zero Repeats has seen none.
type Repeats struct{ seen []seenCycle }

// seenCycle is a cycle that changed nothing but where its heads' searches for flavors resume.
type seenCycle struct {
	attempts []*Attempt
	// searches is a hash of those places.
	searches Message
}

// Reset must be called whenever the usage or the queues change between cycles.
func (r *Repeats) Reset() { r.seen = r.seen[:0] }

// Note takes a cycle's attempts, and reports whether the cycles have come full circle.
// If so, it also returns the heads whose message would go on changing.
func (r *Repeats) Note(attempts []*Attempt) (isCircle bool, restless []*Workload) {
	var searches Message
	for _, a := range attempts {
		if a.Outcome != Stays || len(a.Evicts) > 0 {
			r.Reset()
			return false, nil
		}
		one := Message(a.UID)
		for _, next := range a.scan.next {
			one = one.with(int64(next))
		}
		searches += one
	}
	last := slices.IndexFunc(r.seen, func(c seenCycle) bool { return c.searches == searches })
	if last < 0 {
		r.seen = append(r.seen, seenCycle{attempts, searches})
		return false, nil
	}
	for _, a := range attempts {
		differs := func(other *Attempt) bool { return other.Workload == a.Workload && other.Message != a.Message }
		if slices.ContainsFunc(r.seen[last+1:], func(c seenCycle) bool { return slices.ContainsFunc(c.attempts, differs) }) {
			restless = append(restless, a.Workload)
		}
	}
	return true, restless
}
