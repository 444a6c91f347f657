//go:build !purego

package hugepages

import (
	"runtime"
	"sync"
	"syscall"
)

// Prefer asks for the first 256 MiB of the heap to come in pages of 2 MiB. A large run jumps
// between objects that lie far apart, and with small pages most jumps miss the processor's TLB.
//
// Many systems give huge pages only where a program asks, and Go never does. The advice stays
// with the addresses. So it is given for a block that is never touched, and the collector
// then frees that block for the heap to reuse.
func Prefer() {
	advise.Do(func() {
		_ = syscall.Madvise(make([]byte, 256<<20), syscall.MADV_HUGEPAGE) // If this fails, a run is only slower.
		runtime.GC()
	})
}

var advise sync.Once
