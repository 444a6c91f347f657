package plots

import (
	"fmt"
	"slices"
	"strings"
)

// Format is a kind of file that a figure can be rendered as, and that file's extension.
type Format string

// The formats.
const (
	PNG Format = "png"
	SVG Format = "svg"
	PDF Format = "pdf"
)

// Formats is a choice of formats. An empty one stands for PNG and SVG.
type Formats []Format

// List returns the formats to write.
func (f Formats) List() []Format {
	if len(f) == 0 {
		return []Format{PNG, SVG}
	}
	return f
}

func (f Formats) String() string {
	var names []string
	for _, format := range f.List() {
		names = append(names, string(format))
	}
	return strings.Join(names, ",")
}

// Set adds formats that have commas between them, as the value of a flag does.
func (f *Formats) Set(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		format := Format(strings.ToLower(strings.TrimSpace(name)))
		if format != PNG && format != SVG && format != PDF {
			return fmt.Errorf("%q is no format of a plot; want png, svg or pdf, or several with commas between them", name)
		}
		if !slices.Contains(*f, format) {
			*f = append(*f, format)
		}
	}
	return nil
}

// Type names the flag's value.
func (*Formats) Type() string { return "formats" }
