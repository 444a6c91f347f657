// Package controllers holds the test that gives the same manifests and events to ksim and to Kubernetes'
// real controllers, and demands the same pods and Jobs at the same times.
//
// A failure names its seed. `go test ./controllers -run 'TestControllers/^17$' -v -show` repeats that one alone,
// and prints all that both sides did. -cases sets how many are drawn, and -record rewrites the recordings
// of internal/simtest/replay.
package controllers
