package sheet

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/ksim/ksim/internal/input"
)

// maxTitleLines is how many lines that are not blank may stand above the header.
const maxTitleLines = 50

// findHeader reads up to the first line that, split at some delimiter, names every
// required column. Knowing the names is what makes it safe to skip titles.
func (s *Reader) findHeader(text *bufio.Reader, required []string) error {
	required = slices.Clone(required)
	for i, name := range required {
		required[i] = normalise(name)
	}
	nearest := &input.Error{File: s.file, Problem: "the file is empty; it needs a header with " + strings.Join(required, ", ")}
	fewest, widest := len(required)+1, 0
	for titles := 0; titles <= maxTitleLines; {
		line, err := text.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return s.place(err)
		}
		if line == "" {
			break
		}
		s.line++
		if strings.Trim(line, ",;| \t\n") == "" {
			continue
		}
		titles++
		for _, delimiter := range ",;\t|" {
			names, err := newCSV(strings.NewReader(line), delimiter).Read()
			if err != nil {
				continue
			}
			for i, name := range names {
				names[i] = normalise(name)
			}
			missing := slices.DeleteFunc(slices.Clone(required), func(name string) bool { return slices.Contains(names, name) })
			if len(missing) == 0 {
				s.names, s.split, s.pointIsDecimal = names, splitAt(delimiter, text, s.line), delimiter == ','
				return nil
			}
			if len(missing) < fewest || len(missing) == fewest && len(names) > widest {
				fewest, widest = len(missing), len(names)
				nearest.Line = s.line
				nearest.Problem = fmt.Sprintf("the header lacks %s; it needs %s, separated by commas, semicolons or tabs%s",
					strings.Join(missing, ", "), strings.Join(required, ", "), suggest(missing[0], names, required))
			}
		}
	}
	return nearest
}

// suggest offers the header's nearest name that is not wanted already.
func suggest(missing string, names, required []string) string {
	const longestName = 100
	return input.Suggest(missing, slices.DeleteFunc(names, func(name string) bool { return len(name) > longestName || slices.Contains(required, name) }))
}

// normalise turns " CPU Milli" into "cpu_milli".
func normalise(name string) string {
	between := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("-_#\ufeff", r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), between), "_")
}
