// Package hugepages asks the system for large pages of memory, which speed up a large run.
// It does so only on Linux, and not under the build tag purego.
package hugepages
