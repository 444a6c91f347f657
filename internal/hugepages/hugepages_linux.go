package hugepages

import (
	"runtime"
	"sync"
	"syscall"
)

// Prefer asks for the first part of the heap to come in pages of 2 MiB. A large run
// hops between objects that lie far apart, and with small pages most hops need a page walk.
//
// Many systems give huge pages only where a program asks, and Go never does. The advice sticks to
// the addresses, so it is given for a block that is never touched, and then left to be reused.
func Prefer() {
	advise.Do(func() {
		_ = syscall.Madvise(make([]byte, 256<<20), syscall.MADV_HUGEPAGE) // without them it is only slower
		runtime.GC()
	})
}

var advise sync.Once
