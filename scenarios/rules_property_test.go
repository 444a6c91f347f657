//go:build property

package scenarios_test

import (
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/scenarios"
)

// The hashes pin each example's rows. This holds those rows to the rules that simtest checks on every run.
func TestEachExampleKeepsTheRules(t *testing.T) {
	for _, name := range scenarios.Names() {
		t.Run(name, func(t *testing.T) { simtest.RunInput(t, loadExample(t, name)) })
	}
}
