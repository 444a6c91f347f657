// Package hpa holds the test that gives seeded loads to ksim and to the real HorizontalPodAutoscaler controller,
// which runs on a virtual clock, and demands the same replicas at each sync.
//
// The real controller sees the pods of ksim's run. For as long as the two agree, those are the pods that its own
// decisions would have led to. `go test ./hpa -run 'TestSameReplicas/^17$'` repeats one seed, and -update rewrites
// the outcomes that `make test` replays.
package hpa
