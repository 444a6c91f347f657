// Package karpenter holds the tests that compare ksim with the real Karpenter.
//
// A failure names its case. `go test ./karpenter -run 'TestDecisions/^launch-17$' -v -show` repeats that one alone,
// and prints its manifests. -seeds sets how many of each kind are drawn, and -record rewrites the recordings of
// internal/simtest/karpentercase.
//
// TestDays runs the first hour of each workload in KSIM_SHARED, to show that the real controllers can still be driven.
// `make karpenter-days` runs all six.
package karpenter
