package karpentercase_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ksim/ksim/internal/simtest/karpentercase"
)

// A change to how cases are drawn needs new recordings. The file says how to make them.
func TestKsimDecidesAsKarpenterDid(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/decisions.txtar")
	if err != nil {
		t.Fatal(err)
	}
	unmet := slices.Clone(karpentercase.Rules)
	for _, file := range archive.Files {
		kind, digits, _ := strings.Cut(file.Name, "-")
		seed, err := strconv.Atoi(digits)
		if err != nil {
			t.Fatal(err)
		}
		c := karpentercase.Draw(karpentercase.Kind(kind), seed)
		want := string(file.Data)
		if got := karpentercase.Simulate(t, c); got != want {
			t.Errorf("%s: Karpenter:\n%sksim:\n%s", file.Name, want, got)
		}
		unmet = slices.DeleteFunc(unmet, func(r karpentercase.Rule) bool { return r.IsMet(t, c, want) })
	}
	for _, rule := range unmet {
		t.Errorf("no recording meets the rule %q", rule.Name)
	}
}
