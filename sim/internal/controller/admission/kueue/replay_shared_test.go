//go:build shared

package kueue_test

import (
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

func TestCyclesDecideAsInTheSharedRecordings(t *testing.T) {
	if n := replayFolder(t, simtest.SharedFile(t, "data/queues")); n != 40 {
		t.Errorf("replayed %d cases, want 40", n)
	}
	replayFolder(t, simtest.SharedFile(t, "data/queues/odd"))
}
