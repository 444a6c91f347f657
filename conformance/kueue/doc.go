// Package kueue holds the tests that compare ksim with the real Kueue. It is a module of its own, since Kueue needs an
// older Kubernetes than ksim does.
//
// The tests draw cases, record what Kueue does with each, and have the tests of ksim's model replay the recordings.
// A failure names its case. `go test -run 'TestSteps/kueue/^steps-17$' -keep DIR` repeats that one alone, and leaves
// its recording in DIR. -percent scales how many are drawn, and -record rewrites those that `make test` replays.
package kueue
