package manifest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/document"
)

// A snapshot is gzipped lines of JSON: a snapshotHeader, and then [file, line, apiVersion, kind, object] for each
// object. The objects have only what is kept, and are not admitted yet, so that more files can be imported with them.
// Where pods are alike, a number stands for the sharedValue that an earlier one has.
const (
	snapshotStart  = `{"ksimSnapshot":`
	snapshotFormat = 1
)

// snapshotHeader holds what reading the original files has shown, and the objects no longer do.
type snapshotHeader struct {
	Format  int `json:"ksimSnapshot"`
	Objects int `json:"objects"`
	// Files are those that the objects' lines count from 0.
	Files    []string       `json:"files"`
	Newest   time.Time      `json:"newest"`
	Skipped  map[string]int `json:"skipped"`
	Warnings []warning      `json:"warnings"`
	Operands []operand      `json:"operands"`
}

// Snapshot is what was kept of some files. Reading it gives the same cluster and warnings as reading those.
type Snapshot struct {
	header snapshotHeader
	// lines holds the zipped objects, which go there through zipper.
	lines     bytes.Buffer
	zipper    *gzip.Writer
	fileIndex map[string]int
}

func newSnapshot() *Snapshot {
	s := &Snapshot{header: snapshotHeader{Format: snapshotFormat}, fileIndex: map[string]int{}}
	s.zipper, _ = gzip.NewWriterLevel(&s.lines, gzip.BestSpeed) // The level is valid.
	return s
}

func (s *Snapshot) add(o *object, asJSON []byte) {
	index, known := s.fileIndex[o.file]
	if !known {
		index = len(s.header.Files)
		s.fileIndex[o.file] = index
		s.header.Files = append(s.header.Files, o.file)
	}
	s.header.Objects++
	fmt.Fprintf(s.zipper, "[%d,%d,%s,%q,%s]\n", index, o.line, appendQuoted(nil, o.apiVersion), o.kind.name, asJSON)
}

// finish comes once all is read, and before admission.
func (s *Snapshot) finish(r *reader) error {
	s.header.Newest = r.Cluster.Newest
	s.header.Skipped = maps.Clone(r.Skipped)
	s.header.Warnings = slices.Clone(r.noted)
	s.header.Operands = r.operands
	return s.zipper.Close()
}

// Write writes the snapshot. It names each file as rename does, so that it need not tell where the files were.
func (s *Snapshot) Write(w io.Writer, rename func(path string) string) error {
	header := s.header
	header.Files = slices.Clone(header.Files)
	for i, file := range header.Files {
		header.Files[i] = rename(file)
	}
	header.Warnings = slices.Clone(header.Warnings)
	for i, each := range header.Warnings {
		header.Warnings[i].File = rename(each.File)
	}
	header.Operands = slices.Clone(header.Operands)
	for i, each := range header.Operands {
		header.Operands[i].File = rename(each.File)
	}
	zipper := gzip.NewWriter(w)
	if err := json.NewEncoder(zipper).Encode(header); err != nil {
		return err
	}
	if err := zipper.Close(); err != nil {
		return err
	}
	_, err := w.Write(s.lines.Bytes()) // One gzip file may follow another.
	return err
}

func (r *reader) readSnapshot(file string, text io.Reader) error {
	lines := document.NewStream(text, limits)
	at := place{file: file, line: 1}
	damaged := func() error {
		if err := lines.Err(); err != nil {
			return input.Unreadable(file, err)
		}
		return at.errorf("this snapshot is damaged or cut short; copy it again, or import the original files")
	}
	var header snapshotHeader
	err := json.Unmarshal(lines.PeekLine(), &header)
	if header.Format > snapshotFormat {
		return at.errorf("this snapshot is from a later version of ksim; use that, or import the original files")
	}
	if err != nil {
		return damaged()
	}
	r.restore(header)
	firstOwn := r.decoded
	r.numbered = []sharedValue{}
	defer func() { r.numbered = nil }()
	walker := lines.JSON()
	for lines.Skip(lines.PeekLine()); len(lines.Peek(1)) > 0; lines.Skip(lines.PeekLine()) {
		lines.BeginPiece()
		at.line = lines.Line()
		record, err := walker.Borrow()
		if err != nil {
			return damaged()
		}
		o, original := recorded(record, header.Files)
		if o == nil {
			return damaged()
		}
		o.place = at
		// The header has the warnings that the objects earned, on their own and as copies of each other.
		r.isQuiet = true
		id, err := r.decodeObject(o, record.Content[4])
		if err != nil {
			return err
		}
		o.file, o.line = original.file, original.line
		earlier := r.index[id]
		r.isQuiet = earlier != nil && earlier.serial >= firstOwn
		err = r.add(id, o)
		r.isQuiet = false
		if err != nil {
			return err
		}
	}
	if lines.Err() != nil || r.decoded-firstOwn != header.Objects {
		return damaged()
	}
	return nil
}

func (r *reader) restore(header snapshotHeader) {
	if header.Newest.After(r.Cluster.Newest) {
		r.Cluster.Newest = header.Newest
	}
	for kind, count := range header.Skipped {
		r.Skipped[kind] += count
	}
	r.operands = append(r.operands, header.Operands...)
	for _, each := range header.Warnings {
		r.note(each)
	}
}

// recorded returns the empty object that a line of a snapshot is for, and where it came from. It is nil for a bad line.
func recorded(record *document.Node, files []string) (o *object, original place) {
	if record.Kind != document.List || len(record.Content) != 5 {
		return nil, original
	}
	file, isIndex := wholeNumber(record.Content[0])
	line, isLine := wholeNumber(record.Content[1])
	t := typeMeta{apiVersion: record.Content[2].Value, kind: record.Content[3].Value}
	k := t.find()
	if !isIndex || file < 0 || file >= int64(len(files)) || !isLine || line > math.MaxInt32 || k == nil {
		return nil, original
	}
	return &object{kind: k, apiVersion: t.apiVersion, value: k.create()}, place{file: files[file], line: int(line)}
}
