//go:build !linux || purego

package hugepages

// Prefer does nothing in this build.
func Prefer() {}
