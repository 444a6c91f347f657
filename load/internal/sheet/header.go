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
	// If no line is the header, the error is about the line that lacks the fewest columns, and then has the most.
	needs := strings.Join(required, ", ")
	nearest := &input.Error{File: s.file, Problem: "the file is empty; it needs a header with " + needs}
	fewest := len(required) + 1
	widest := 0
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
			missing := without(required, names)
			if len(missing) == 0 {
				s.names = names
				s.split = splitAt(delimiter, text, s.line)
				s.pointIsDecimal = delimiter == ','
				return nil
			}
			if len(missing) < fewest || len(missing) == fewest && len(names) > widest {
				fewest = len(missing)
				widest = len(names)
				nearest.Line = s.line
				nearest.Problem = fmt.Sprintf("the header lacks %s; it needs %s, separated by commas, semicolons or tabs%s",
					strings.Join(missing, ", "), needs, suggest(missing[0], without(names, required)))
			}
		}
	}
	return nearest
}

// without returns the names that are not among the others.
func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

// suggest offers the name that is nearest to a missing one. It passes over cells that are too long to be names.
func suggest(missing string, names []string) string {
	const longestName = 100
	return input.Suggest(missing, slices.DeleteFunc(names, func(name string) bool { return len(name) > longestName }))
}

// normalise turns " CPU Milli" into "cpu_milli".
func normalise(name string) string {
	between := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("-_#\ufeff", r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), between), "_")
}
