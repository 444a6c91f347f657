//go:build shared

package provisioner_test

import (
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

func TestTheSharedStorageCases(t *testing.T) {
	for name, variations := range storageVariations {
		for _, sets := range append([][]string{nil}, variations...) {
			t.Run(name, func(t *testing.T) {
				simtest.RunInput(t, simtest.LoadFile(t, simtest.SharedFile(t, "cases/"+name+".toml"), sets...))
			})
		}
	}
}
