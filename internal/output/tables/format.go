package tables

import (
	"errors"
	"io"
	"slices"
)

// Format is how tables are encoded. The zero value is CSV.
type Format uint8

// The formats.
const (
	CSV Format = iota
	Parquet
)

var formatNames = []string{CSV: "csv", Parquet: "parquet"}

func (f Format) String() string { return formatNames[f] }

// MarshalText gives the format's name.
func (f Format) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText reads a format's name.
func (f *Format) UnmarshalText(name []byte) error {
	i := slices.Index(formatNames, string(name))
	if i < 0 {
		return errors.New("want csv or parquet")
	}
	*f = Format(i)
	return nil
}

// File names the file that holds a table, such as pods.csv for "pods".
func (f Format) File(table string) string { return table + "." + f.String() }

// Dest is where a table goes, and in which format.
type Dest struct {
	To     io.Writer
	Format Format
}

// encoder writes rows in one format. After an error, every call returns that error.
type encoder[R any] interface {
	write(R) error
	// finish ends the table, and leaves the writer below it open.
	finish() error
}

func newEncoder[R any](d Dest, columns []column[R]) encoder[R] {
	if d.Format == Parquet {
		return newParquet(d.To, columns)
	}
	return newCSV(d.To, columns)
}

func writeTable[R any](d Dest, columns []column[R], rows []R) error {
	t := newEncoder(d, columns)
	for _, row := range rows {
		if err := t.write(row); err != nil {
			return err
		}
	}
	return t.finish()
}

// Stream writes a table a row at a time.
type Stream[R any] struct{ rows encoder[*R] }

// Write adds a row. After an error, every call returns that error.
func (s Stream[R]) Write(row *R) error { return s.rows.write(row) }

// Finish ends the table.
func (s Stream[R]) Finish() error { return s.rows.finish() }
