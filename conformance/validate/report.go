package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/ksim/ksim/internal/output/folder"
)

var errRatesDiffer = fmt.Errorf("rates differ by more than %g%%", 100*tolerance)

type report struct {
	versions string
	results  []result
}

// verdict is an errRatesDiffer that names each rate that does, or nil.
func (r report) verdict() error {
	var names []string
	for _, result := range r.results {
		for _, c := range result.comparisons {
			if !c.agrees() {
				names = append(names, fmt.Sprintf("%s in %s", c.count, result.name))
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s. A busy machine slows the real side: see the load, and look for stalls in the plots",
		errRatesDiffer, strings.Join(names, ", "))
}

func (r report) rates() [][]string {
	rows := [][]string{{
		"experiment", "milestone", "count",
		"real_per_s", "simulated_per_s",
		"difference_pct", "agrees",
		"real_last_s", "simulated_last_s", "largest_gap_s", "load",
	}}
	for _, result := range r.results {
		for _, c := range result.comparisons {
			rows = append(rows, []string{
				result.name, string(c.count), strconv.Itoa(len(c.real)),
				decimals(c.real.rate(), 2), decimals(c.simulated.rate(), 2),
				decimals(100*c.difference(), 1), strconv.FormatBool(c.agrees()),
				decimals(c.real.last(), 2), decimals(c.simulated.last(), 2), decimals(c.largestGap(), 2), result.load,
			})
		}
	}
	return rows
}

// times lists what the plots draw.
func (r report) times() [][]string {
	rows := [][]string{{"experiment", "milestone", "count", "real_s", "simulated_s"}}
	for _, result := range r.results {
		for _, c := range result.comparisons {
			for i := range c.real {
				rows = append(rows, []string{
					result.name, string(c.count), strconv.Itoa(i + 1),
					decimals(c.real[i], 6), decimals(c.simulated[i], 6),
				})
			}
		}
	}
	return rows
}

func decimals(x float64, places int) string { return strconv.FormatFloat(x, 'f', places, 64) }

func (r report) text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, on %d cores.\n", r.versions, runtime.NumCPU())
	text.WriteString("Rates leave out the first and last tenth. " +
		"Load is the machine's average over each experiment's last minute.\n\n")
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range r.rates() {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
	return text.String()
}

// write replaces an earlier report by this one.
func (r report) write(stage *folder.Stage) error {
	put := func(name string, data []byte, err error) error {
		return cmp.Or(err, stage.WriteFile(name, data))
	}
	putCSV := func(name string, rows [][]string) error {
		var data bytes.Buffer
		err := csv.NewWriter(&data).WriteAll(rows)
		return put(name, data.Bytes(), err)
	}
	err := errors.Join(
		stage.WriteFile("summary.txt", []byte(r.text())),
		putCSV("rates.csv", r.rates()),
		putCSV("times.csv", r.times()),
	)
	for _, result := range r.results {
		page := result.page(r.versions)
		png, pngErr := page.PNG()
		svg, svgErr := page.SVG()
		err = errors.Join(err, put(result.name+".png", png, pngErr), put(result.name+".svg", svg, svgErr))
	}
	if err != nil {
		return err
	}
	return stage.Commit()
}
