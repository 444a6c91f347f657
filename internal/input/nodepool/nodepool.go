// Package nodepool has the defaults of Karpenter's NodePools that both a run and its advice must know.
package nodepool

import "time"

const (
	// DefaultName names the NodePool of a scenario that has no other.
	DefaultName = "default"
	// DefaultBootTime is assumed.
	DefaultBootTime = 90 * time.Second
)
