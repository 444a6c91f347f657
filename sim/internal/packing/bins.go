package packing

import (
	"slices"
)

// bins finds a bin for each item, all of which fit an empty one. The first bins are partly used already.
type bins struct {
	used, items []Resources
	fits        func(Resources) bool
}

// firstFit gives each item the first bin that has room, or else a new one.
func (b *bins) firstFit() (homes []int) {
	used := slices.Clone(b.used)
	for _, item := range b.items {
		home := slices.IndexFunc(used, func(sum Resources) bool { return b.fits(sum.plus(item)) })
		if home < 0 {
			home = len(used)
			used = append(used, Resources{})
		}
		used[home] = used[home].plus(item)
		homes = append(homes, home)
	}
	return homes
}

// roundRobin gives the items out in turn over count bins. If one does not fit, it starts again with one bin more.
// With skipFull, an item that does not fit its bin tries all the others first.
func (b *bins) roundRobin(count int, skipFull bool) []int {
	homes := make([]int, len(b.items))
	for {
		if fit := b.tryRoundRobin(count, skipFull, homes); fit {
			return homes
		}
		count++
	}
}

// tryRoundRobin fills in homes, and reports whether every item found one.
func (b *bins) tryRoundRobin(count int, skipFull bool, homes []int) bool {
	next := 0
	used := make([]Resources, count)
	copy(used, b.used)
	for i, item := range b.items {
		for tried := 1; !b.fits(used[next].plus(item)); tried++ {
			if !skipFull || tried == count {
				return false
			}
			next = (next + 1) % count
		}
		used[next] = used[next].plus(item)
		homes[i] = next
		next = (next + 1) % count
	}
	return true
}
