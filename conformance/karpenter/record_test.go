package karpenter

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest/karpentercase"
)

var rewrite = flag.Bool("record", false, "rewrite the recordings that make test replays")

const recordings = "../../internal/simtest/karpentercase/testdata/"

// TestRecord keeps the first cases of each kind that Karpenter decides in one way, and any later one that meets a new rule.
func TestRecord(t *testing.T) {
	if !*rewrite {
		t.Skip("needs -record")
	}
	const first = 10
	var text strings.Builder
	text.WriteString("What Karpenter v1.14.1 decided. In conformance, `go test ./karpenter -run Record -record` writes this.\n")
	unmet := slices.Clone(karpentercase.Rules)
	for seed := 0; len(unmet) > 0; seed++ {
		if seed == *seeds {
			t.Fatalf("no case meets the rule %q", unmet[0].Name)
		}
		for _, kind := range kinds {
			c := karpentercase.Draw(kind, seed)
			decide := realDecider(t, c)
			decision := decide()
			left := slices.DeleteFunc(slices.Clone(unmet), func(r karpentercase.Rule) bool { return r.IsMet(t, c, decision) })
			if (seed < first || len(left) < len(unmet)) && isRepeated(decision, decide) {
				text.WriteString("-- " + c.Name() + " --\n" + decision)
				unmet = left
			}
		}
	}
	if err := os.WriteFile(recordings+"decisions.txtar", []byte(text.String()), 0o644); err != nil {
		t.Fatal(err)
	}
}

func isRepeated(decision string, decide func() string) bool {
	for range 20 {
		if decide() != decision {
			return false
		}
	}
	return true
}
