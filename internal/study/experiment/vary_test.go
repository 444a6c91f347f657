package experiment

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/input"
)

// FuzzParseVary holds that a flag is refused as bad input, or else reads back as ksim spells it.
func FuzzParseVary(f *testing.F) {
	for _, text := range []string{"a.b=1,2", `a."b.c" = [1,2], {x="\",y"}, it's`, "a=1,,2", "a=]"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		vary, err := ParseVary(text)
		if _, isBadInput := errors.AsType[*input.Error](err); isBadInput || !utf8.ValidString(text) {
			return
		}
		again, errAgain := ParseVary(vary.Key + "=" + strings.Join(vary.Values, ","))
		if diff := cmp.Diff(vary, again); err != nil || errAgain != nil || diff != "" {
			t.Errorf("%v, %v\n%s", err, errAgain, diff)
		}
	})
}
