//go:build (amd64 || arm64) && !purego

package prefetch

import "unsafe"

// Go has no way to say this but in assembly: a plain load would hold up all that follows it.
//
//go:noescape
func prefetch(start unsafe.Pointer, bytes uintptr)
