package tree

import (
	"errors"
	"testing"
	"unicode/utf8"

	"github.com/ksim/ksim/internal/input"
)

// FuzzParse holds that a text is refused as bad input, or else survives being written out.
func FuzzParse(f *testing.F) {
	for _, text := range []string{
		"a.b = [1, {c = 'x'}]\n[[d.e]]\nf = 1979-05-27\n[[d.e]]\n[d.e.g]\n\"\" = \"\\u0000\"",
		"a = []\na.b = 1", "a = [1]\n[a.0]\nb = 2", "a = 1\n[[a]]\n[a]\nb = 1", "[a]\n[[a]]\n0 = 1",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		root, err := Parse([]byte(text), Pos{})
		if _, isBadInput := errors.AsType[*input.Error](err); isBadInput {
			return
		} else if err != nil {
			t.Fatalf("not an input error: %v", err)
		}
		first := string(Encode(root))
		again, err := Parse([]byte(first), Pos{})
		if err != nil || string(Encode(again)) != first {
			t.Fatalf("%q does not read back (error: %v)", first, err)
		}
	})
}
