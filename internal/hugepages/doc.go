// Package hugepages asks the system for large pages of memory, which speed up a large run.
package hugepages
