// Package kubeletlog reads the start-ups of pods from kubelet logs, as a stream. Its
// memory grows with the number of pods, and not with the number of lines.
package kubeletlog

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/study/startup"
)

const (
	// maxLine is the longest line that is read.
	maxLine = 1 << 20
	// stdinName stands for standard input, as a file and as a node.
	stdinName = "stdin"
)

// Options are what the user knows of the logs.
type Options struct {
	// Year is that of each log's first line, or 0.
	Year int
	// Node, if set, overrides what the logs say.
	Node  string
	Tests []Test
	// Stdin is read for the path "-".
	Stdin io.Reader
}

// Result is what some logs hold.
type Result struct {
	Set      startup.Set
	Files    []File
	Warnings []string
}

// File says how the reading of one log went.
type File struct {
	Name string `json:"name"`
	// Lines counts all lines, and KubeletLines those with a klog or JSON header.
	Lines        int `json:"lines"`
	KubeletLines int `json:"kubelet_lines"`
	// Year is that of the first line.
	Year     int        `json:"year,omitempty"`
	YearFrom YearSource `json:"year_from,omitempty"`
	Skipped  Skipped    `json:"skipped"`

	marks int
	// trouble is what is wrong with the file as a whole.
	trouble string
}

// Skipped counts the lines that could not be read.
type Skipped struct {
	TooLong      int `json:"too_long"`
	Binary       int `json:"binary"`
	CutOff       int `json:"cut_off"`
	BadTimestamp int `json:"bad_timestamp"`
	// Garbled counts the lines that begin as that of a probe does, and then lack a part.
	Garbled int `json:"garbled"`
}

// Read reads logs. It returns an *input.Error if they hold no probe at all.
func Read(ctx context.Context, paths []string, options Options) (*Result, error) {
	r := reader{Options: options, lines: bufio.NewReaderSize(nil, maxLine)}
	nodes := newNodes(options)
	result := &Result{}
	for _, path := range r.oldestFirst(ctx, paths) {
		s, err := r.readFile(ctx, path, math.MaxInt64, nodes.add)
		if err != nil {
			return nil, err
		}
		result.Files = append(result.Files, s.File)
	}
	result.Set = nodes.set()
	return result, result.review(nodes)
}

type reader struct {
	Options
	lines *bufio.Reader
}

// oldestFirst orders rotated logs, so that a pod that spans two is followed. What
// cannot be read twice, such as a pipe, comes last.
func (r *reader) oldestFirst(ctx context.Context, paths []string) []string {
	if len(paths) < 2 {
		return paths
	}
	const peekBytes = 256 << 10
	begins := map[string]startup.Time{}
	for _, path := range paths {
		begins[path] = math.MaxInt64
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && path != "-" {
			// An error shows again in the real reading.
			if s, err := r.readFile(ctx, path, peekBytes, func(*mark) {}); err == nil {
				begins[path], _ = s.clock.resolve(s.first)
			}
		}
	}
	return slices.SortedStableFunc(slices.Values(paths), func(a, b string) int {
		return cmp.Compare(begins[a], begins[b])
	})
}

func (r *reader) readFile(ctx context.Context, path string, limit int64, emit func(*mark)) (*scanner, error) {
	s := &scanner{File: File{Name: stdinName}, node: stdinName, emit: emit}
	source := r.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, input.Unreadable(path, err)
		}
		defer file.Close()
		source = file
		s.Name = path
		if full, err := filepath.Abs(path); err == nil {
			s.node = filepath.Base(filepath.Dir(full))
		}
	}
	s.clock = newClock(r.Year, dateOf(source))
	text, err := s.decode(interruptible{ctx, source})
	if err == nil {
		r.lines.Reset(io.LimitReader(text, limit))
		err = s.scan(r.lines)
	}
	_, fromSystem := errors.AsType[*fs.PathError](err)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case fromSystem:
		return nil, input.Unreadable(s.Name, err)
	case err != nil:
		s.trouble = err.Error() + ". Only the lines before the damage were read"
	}
	s.finish()
	return s, nil
}

func dateOf(source io.Reader) time.Time {
	if file, ok := source.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.ModTime().Year() >= FirstYear {
			return info.ModTime()
		}
	}
	return time.Now()
}

// decode unzips a log and makes it UTF-8. Unlike other input, a log may begin with junk.
func (s *scanner) decode(source io.Reader) (io.Reader, error) {
	unzipped, err := input.Unzip(source)
	if err != nil {
		return nil, err
	}
	text, isText, err := input.Decode(unzipped)
	if err == nil && !isText {
		s.notText = input.NotText // The junk is counted line by line.
	}
	return text, err
}

// interruptible ends a long reading on Ctrl-C.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
