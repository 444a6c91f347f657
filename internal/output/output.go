// Package output fills a result folder: it says which files a command writes.
package output

import (
	"cmp"
	"errors"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/ksim/ksim/internal/output/folder"
	"github.com/ksim/ksim/internal/output/origin"
	"github.com/ksim/ksim/internal/output/plots"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/sim/scenario"
)

// Options says where and how to write, and what to leave out.
type Options struct {
	Dir                  string
	Format               tables.Format
	Plots                plots.Formats
	NoPlots, SummaryOnly bool
	// Origin is what is known of the input. It may be nil.
	Origin *origin.Notes
}

// resultFolder writes the files of one result, several at a time.
type resultFolder struct {
	*folder.Stage
	format  tables.Format
	origin  *origin.Notes
	writers errgroup.Group
}

// open claims the folder for the result of some scenarios. The origin must know by now of all that is read.
// Unless only the summary is wanted, it stages the scenarios, so that a clash with a user's file shows before any run.
func open(options Options, scenarios ...*scenario.Scenario) (*resultFolder, error) {
	notes := cmp.Or(options.Origin, &origin.Notes{})
	begin := folder.Begin
	if isRerun(options, scenarios, notes.Read()) {
		begin = folder.BeginAgain
	}
	stage, err := begin(options.Dir, notes.Read()...)
	if err != nil {
		return nil, err
	}
	for i, sc := range scenarios {
		if options.SummaryOnly || stage.Keeps(scenarioFile(i)) {
			continue
		}
		if err := stage.WriteFile(scenarioFile(i), sc.TOML()); err != nil {
			stage.Abort()
			return nil, err
		}
	}
	f := &resultFolder{Stage: stage, origin: notes, format: options.Format}
	f.writers.SetLimit(runtime.GOMAXPROCS(0))
	return f, nil
}

// write starts writing a file in the background.
func write[T any](f *resultFolder, name string, value T, encode func(io.Writer, T) error) {
	f.writers.Go(func() error {
		file, err := f.Create(name)
		if err != nil {
			return err
		}
		return errors.Join(encode(file, value), file.Close())
	})
}

// writeSummary is write for summary.json, to which it adds the origin.
func writeSummary[T any](f *resultFolder, value T, encode func(io.Writer, T) error) {
	write(f, "summary.json", value, tables.WithOrigin(f.origin, encode))
}

// writeTable is write for a table, whose name has no extension.
func writeTable[T any](f *resultFolder, name string, value T, encode func(tables.Dest, T) error) {
	write(f, f.format.File(name), value, func(w io.Writer, value T) error {
		return encode(tables.Dest{To: w, Format: f.format}, value)
	})
}

// commit waits for the writers, and moves everything into place.
func (f *resultFolder) commit() error {
	if err := f.writers.Wait(); err != nil {
		return err
	}
	return f.Commit()
}
