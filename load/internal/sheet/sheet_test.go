package sheet

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/ksim/ksim/internal/input"
)

func read(text string) (string, error) {
	s, err := NewReader(File{Reader: iotest.OneByteReader(strings.NewReader(text)), Name: "f"}, "id", "cpu_milli")
	if err != nil {
		return "", err
	}
	id, cpu, at := s.Column("id"), s.Column("cpu_milli"), s.Column("at")
	var rows []string
	for s.Next() {
		row := fmt.Sprint(s.Text(id), " ", s.Whole(cpu, 0, 1e6))
		if !s.Empty(at) {
			row += " " + time.Duration(s.Amount(at, 1e9, 1e18)).String()
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "; "), s.Err()
}

func TestSpellingsOfOneTable(t *testing.T) {
	const want = "a 2000 1.234s; b 0 500ms; c 7"
	for _, text := range []string{
		"id,cpu_milli,at\na,2000,1.234\nb,0,0.5\nc,7,",
		"\ufeffid,cpu_milli,at\r\na,2000,1.234\r\nb,0,.5\r\nc,7,NA\r\n",
		"id,cpu_milli,at\ra,2000,1.234\rb,0,0.5\rc,7,\r",
		"sep=;\nid;cpu_milli;at\na;2000,00;1,234\nb;0;0,5\nc;7;\n",
		"at\tid\tcpu_milli\n1.234\ta\t2E+03\n0.5\tb\t0\n\tc\t7\n",
		"My \"pods\", 2024\n\n,,\n ID , CPU Milli ,At,\n a , \"2000\",\"1,234\",\n,,,\n\nb,0,\"0,5\",\nc,7,,\n  \n",
		",id,cpu_milli,at\n0,a,2000.0,1.234\n1,b,0.0,0.5\n2,c,7.0,\n",
	} {
		if got, err := read(text); got != want || err != nil {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

func TestLongTimesKeepEveryNanosecond(t *testing.T) {
	got, err := read("id,cpu_milli,at\na,1,360000000.000000001")
	if got != "a 1 100000h0m0.000000001s" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const header = "id,cpu_milli,at\n"
	for text, want := range map[string]string{
		"":                                    "f: the file is empty",
		"title\nid,cpu\n":                     "f:2: the header lacks cpu_milli;",
		"id,cpu_milli,ID\n":                   "f:1: id: the header has this column twice",
		"title\r\n\r\n" + header + "\na,,":    "f:5: cpu_milli: the cell is empty",
		header + "a,1":                        "f:2: the row has 2 cells, but the header has 3",
		header + "a,1,2,5":                    "f:2: the row has 4 cells, but the header has 3",
		header + "a,1,\nb,1,5,":               "f:3: the row has 4 cells, but the first has 3",
		header + "a,1,\nTotal,1,":             `f:3: "Total" seems to begin a row of totals`,
		header + "\"a,1,\nb,1,":               "f:2: a quotation mark",
		header + "caf\xe9,1,":                 "f:2: id: the text is not UTF-8",
		header + "a,-1,":                      "f:2: cpu_milli: -1 is out of range",
		header + "a,99999999999999999999,":    "f:2: cpu_milli: 99999999999999999999 is out of range",
		header + "a,1,1e999":                  "f:2: at: 1e999 is out of range",
		header + "a,1.5,":                     `f:2: cpu_milli: "1.5" is not a whole number`,
		header + "a,0x10,":                    `f:2: cpu_milli: "0x10" is not a plain number`,
		header + "a,1 000,":                   `f:2: cpu_milli: "1 000" is not a plain number`,
		header + "a,\"12,000\",0.5":           `f:2: cpu_milli: "12,000" may have decimals`,
		header + "a,12.000,":                  `f:2: cpu_milli: "12.000" may have decimals`,
		"id;cpu_milli;at\na;1;1.234\nb;1;0,5": `f:2: at: "1.234" may have decimals`,
	} {
		_, err := read(text)
		if _, ok := errors.AsType[*input.Error](err); !ok || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}
