// Package prefetch hides the latency of main memory, which bounds a large run.
package prefetch

import "unsafe"

// Value starts to bring a value into the processor's cache, and returns at once. It changes nothing.
func Value[T any](value *T) { prefetch(unsafe.Pointer(value), unsafe.Sizeof(*value)) }

// Slice is Value for a slice's elements.
func Slice[T any](values []T) {
	prefetch(unsafe.Pointer(unsafe.SliceData(values)), uintptr(len(values))*unsafe.Sizeof(values[0]))
}
