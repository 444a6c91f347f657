//go:build shared

package heron_test

import (
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

func TestTheSharedTopologyCase(t *testing.T) {
	path := simtest.SharedFile(t, "cases/topology-partly-placed.toml")
	simtest.RunInput(t, simtest.LoadFile(t, path))
	simtest.RunInput(t, simtest.LoadFile(t, path, "workloads.wordcount.gang=true", simtest.Expecting("pods_created == 3", "pods_started == 0", "pods_pending == 3")))
}
