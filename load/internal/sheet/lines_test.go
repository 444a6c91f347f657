package sheet

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func gzipped(text string) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.Bytes()
}

// countRows returns how many rows were handed out before the error.
func countRows(r io.Reader) (rows int, err error) {
	s, err := NewReader(File{Reader: r, Name: "f", SkipBadRows: true}, "id")
	if err != nil {
		return 0, err
	}
	for s.Next() {
		rows++
	}
	return rows, s.Err()
}

func TestAFilePastALimitIsRefusedBeforeItsFirstRow(t *testing.T) {
	wide := gzipped(strings.Repeat("x", maxLineBytes-1) + "\n")
	for want, file := range map[string]io.Reader{
		"f: holds more than 1024 MiB of text; keep": io.NewSectionReader(strings.NewReader("id\na\n"), 0, maxMiB<<20+1),
		"f: holds more than 1024 MiB":               bytes.NewReader(append(gzipped("id\n"), bytes.Repeat(wide, maxMiB)...)),
		"f: the file has more than 5000000 lines":   bytes.NewReader(gzipped("id\n" + strings.Repeat("a\n", maxLines))),
		"f:3: the line is longer than 1 MiB":        strings.NewReader("id\na\n" + strings.Repeat("b", maxLineBytes+1) + "\nc\n"),
		"f: the gzip file is damaged or cut short":  bytes.NewReader(wide[:len(wide)-4]),
	} {
		if rows, err := countRows(file); rows > 0 || err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %d rows and %v, want %s", rows, err, want)
		}
	}
}

func TestLimitsAlsoHoldForAPipe(t *testing.T) {
	for text, want := range map[string]string{
		"id\na\n" + strings.Repeat("b", maxLineBytes+1):          "f:3: the line is longer",
		"id\na\n\"" + strings.Repeat("unclosed\n", maxLineBytes): "f:3: a quotation mark",
	} {
		rest := strings.NewReader(text)
		if _, err := countRows(io.MultiReader(rest)); err == nil || !strings.HasPrefix(err.Error(), want) || len(text)-rest.Len() > 3*maxLineBytes {
			t.Errorf("got %v after %d bytes, want %s", err, len(text)-rest.Len(), want)
		}
	}
	if rows, err := countRows(strings.NewReader("id\n" + strings.Repeat(strings.Repeat("b", maxLineBytes)+"\n", 3))); rows != 3 || err != nil {
		t.Errorf("lines at the limit give %d rows and %v", rows, err)
	}
}

func TestTheShortProductAgreesWithTheLong(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[0-9]{1,19}(\.[0-9]{0,18})?`).Draw(t, "text")
		unit := rapid.SampledFrom([]int64{1, 1000, 1e9, 1 << 40, 864e11}).Draw(t, "unit")
		n, exact, ok := shortProduct(text, unit)
		if want, wantExact, fits := longProduct(text, unit, nil); ok && (!fits || n != want || exact != wantExact) {
			t.Fatalf("got %d, %v, want %d, %v, %v", n, exact, want, wantExact, fits)
		}
	})
}
