package output

import (
	"cmp"

	"github.com/ksim/ksim/internal/output/tables"
)

// streams holds the tables that are written during a run.
type streams struct {
	closers []func() error
	// err is the first error. After it, no more tables are opened.
	err error
}

type table[R any] interface {
	Write(*R) error
	Finish() error
}

// stream opens a table, and returns the function that adds a row. If it fails, it returns nil and sets s.err.
func stream[R any, T table[R]](f *resultFolder, s *streams, name string, newTable func(tables.Dest) T) func(*R) error {
	if s.err != nil {
		return nil
	}
	file, err := f.Create(f.format.File(name))
	if err != nil {
		s.err = err
		return nil
	}
	t := newTable(tables.Dest{To: file, Format: f.format})
	s.closers = append(s.closers, t.Finish, file.Close)
	return t.Write
}

// close ends every table, even after an error.
func (s *streams) close() error {
	for _, closeOne := range s.closers {
		err := closeOne()
		s.err = cmp.Or(s.err, err)
	}
	return s.err
}
