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
	required = normaliseAll(required)
	// If no line is the header, the error is about the line that lacks the fewest columns, and then has the most.
	needs := strings.Join(required, ", ")
	nearest := &input.Error{File: s.file, Problem: "the file is empty; it needs a header with " + needs}
	fewest := len(required) + 1
	widest := 0
	for range maxTitleLines + 1 {
		line, err := s.nextLine(text)
		if err != nil {
			return err
		}
		if line == "" {
			break
		}
		for _, layout := range s.layouts(line, text) {
			names := normaliseAll(layout.cells)
			missing := without(required, names)
			if len(missing) == 0 {
				s.names = names
				layout.begin(text)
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
	switch {
	case s.report != nil && widest > 0:
		nearest.Problem = "the header lacks " + needs + "; " + s.report.Advice
	case s.headerKey != "" && fewest == len(required) && !strings.HasSuffix(nearest.Problem, "?"):
		nearest.Problem += fmt.Sprintf(`. If the file has no header, name its columns in order: %s = ["a", "b"]`, s.headerKey)
	}
	return nearest
}

// takeHeader gives names to the columns of a table that has no header. The delimiter is the one
// that gives the first row as many cells. A first row that repeats the names is a header after all.
func (s *Reader) takeHeader(text *bufio.Reader, header, required []string) error {
	s.names = normaliseAll(header)
	if missing := without(normaliseAll(required), s.names); len(missing) > 0 {
		return input.Errorf("%s lacks %s%s", s.headerKey, strings.Join(missing, ", "),
			suggest(missing[0], slices.Clone(s.names))).In(s.file)
	}
	line, err := s.nextLine(text)
	if err != nil {
		return err
	}
	if line == "" {
		return input.Errorf("the file has no rows").In(s.file)
	}
	var fitting []layout
	widest := 0
	for _, layout := range s.layouts(line, text) {
		widest = max(widest, len(layout.cells))
		if len(layout.cells) >= len(header) && strings.TrimSpace(strings.Join(layout.cells[len(header):], "")) == "" {
			fitting = append(fitting, layout)
		}
	}
	if len(fitting) == 0 && widest == 0 {
		return s.place(errQuote)
	}
	if len(fitting) == 0 {
		return s.Errorf(Column{}, `the row has %d cells, but %s names %d; name every column, with "" for one of no use`,
			widest, s.headerKey, len(header))
	}
	// Decimal commas may happen to give the right number of cells, so any other delimiter wins.
	layout := fitting[len(fitting)-1]
	if len(header) == 1 {
		layout = fitting[0]
	}
	if !slices.Equal(normaliseAll(layout.cells[:len(header)]), s.names) {
		s.line--
		text = bufio.NewReader(io.MultiReader(strings.NewReader(line), text))
	}
	layout.begin(text)
	return nil
}

// nextLine returns the next line that is not blank, or "" at the end.
func (s *Reader) nextLine(text *bufio.Reader) (string, error) {
	for {
		line, err := text.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return "", s.place(err)
		}
		if line == "" {
			return "", nil
		}
		s.line++
		if strings.Trim(line, ",;| \t\n") != "" {
			return line, nil
		}
	}
}

// layout is one way to split a line, and with it the rows that follow.
type layout struct {
	cells []string
	// begin has the Reader split the rest of the text in this way.
	begin func(rest *bufio.Reader)
}

// layouts lists the ways in which a line can be split.
func (s *Reader) layouts(line string, rest *bufio.Reader) []layout {
	if s.report != nil {
		if printed, ok := s.reportLayout(line, rest); ok {
			return []layout{printed}
		}
	}
	var all []layout
	for _, delimiter := range ",;\t|" {
		cells, err := newCSV(strings.NewReader(line), delimiter).Read()
		if err != nil {
			continue
		}
		all = append(all, layout{cells, func(rest *bufio.Reader) {
			s.split = splitAt(delimiter, rest, s.line)
			s.pointIsDecimal = delimiter == ','
		}})
	}
	return all
}

func normaliseAll(names []string) []string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = normalise(name)
	}
	return all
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
