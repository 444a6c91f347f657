package sheet

import (
	"fmt"
	"strings"
	"testing"
)

func skipping(text string) string {
	s, err := NewReader(File{Reader: strings.NewReader(text), Name: "f", SkipBadRows: true}, "id", "n")
	if err != nil {
		return err.Error()
	}
	id, n := s.Column("id"), s.Column("n")
	var kept, lines string
	for s.Next() {
		if s.Whole(n, 0, 100); s.Good() {
			kept += s.Text(id)
		}
	}
	if s.Err() != nil {
		return s.Err().Error()
	}
	for _, mistake := range s.Tally().Mistakes {
		lines += fmt.Sprint(" ", mistake.Line)
	}
	return fmt.Sprintf("%s: %d of %d skipped, at%s.", kept, s.Tally().Skipped, s.Tally().Rows, lines)
}

func TestSkippingCountsEveryRowThatItLoses(t *testing.T) {
	for text, want := range map[string]string{
		"id,n\na,x\n\nb,1\nc\nd,1,2\ne\"e,1\nf,1\nTotal,2": "bf: 5 of 7 skipped, at 2 5 6.",
		"id,n\na\nb,1\n":                "b: 1 of 2 skipped, at 2.",
		"id,n\n\"a\nstill a\",1\nb,x\n": "a\nstill a: 1 of 2 skipped, at 4.",

		// These cannot be put down to one row.
		"id,n\na,1\n\"b,1\nc,1\nd,1\n": "f:3: a quotation mark",
		"id,n\na,1,\nb,1\n":            "f:3: the row has 2 cells, but the first has 3",
		"id,n,n\na,1,1\n":              "f:1: n: the header has this column twice",
		"id,n\na,x\nb,y\n":             `f:2: n: "x" is not a plain number`,
	} {
		if got := skipping(text); !strings.HasPrefix(got, want) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
