//go:build shared

package karpentercase_test

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/ksim/ksim/internal/simtest/karpentercase"
)

// make karpenter-days records the real runs. With -v, this prints the table in docs/reference/fidelity.md.
func TestTheBillOfARecordedDay(t *testing.T) {
	const tolerance = 0.05
	for _, day := range karpentercase.Days {
		text, err := os.ReadFile("testdata/" + day + ".json")
		if err != nil {
			t.Fatal(err)
		}
		var runs []karpentercase.Totals
		if err := json.Unmarshal(text, &runs); err != nil {
			t.Fatal(err)
		}
		row, gap := karpentercase.ReadDay(t, day).Compare(t, karpentercase.DayLength, runs)
		t.Logf("| %s %s", day, row)
		if math.Abs(gap) > tolerance {
			t.Errorf("the bill of %s is off by %.1f%%", day, 100*gap)
		}
	}
}
