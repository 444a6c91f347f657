package kubeletlog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"time"
	"unicode/utf8"
)

// maxPending bounds the marks that wait for the log to show its year and its order.
// Those of a log that has its newest line first all wait until its end.
const maxPending = 50_000

// clearlyOldestFirst is the number of ascents that leaves no doubt of the order.
const clearlyOldestFirst = 100

// scanner turns the lines of one file into marks.
type scanner struct {
	File
	// node is for lines that name no host.
	node string
	// notText is the problem of a file that begins with junk. It is reported only if no line is a kubelet's.
	notText string
	emit    func(*mark)

	clock   clock
	first   stamp
	pending []mark
	// host is that of the latest mark. Keeping it saves allocating a string for each mark.
	host string
	// found is the marks of the current line.
	found []mark
}

func (s *scanner) scan(lines *bufio.Reader) error {
	for {
		line, err := lines.ReadSlice('\n')
		if !errors.Is(err, bufio.ErrBufferFull) {
			line = s.takeOldMacLines(line)
		}
		if len(line) > 0 {
			s.Lines++
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			s.Skipped.TooLong++
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = lines.ReadSlice('\n')
			}
		case err == nil || seemsWhole(line):
			s.line(trimEnd(line))
		case len(line) > 0:
			s.Skipped.CutOff++
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// takeOldMacLines reads the lines that end in a lone carriage return, and returns the rest.
func (s *scanner) takeOldMacLines(text []byte) []byte {
	for {
		end := bytes.IndexByte(text, '\r')
		if end < 0 || hasPrefix(text[end+1:], "\n") {
			return text
		}
		s.Lines++
		s.line(trimEnd(text[:end]))
		text = text[end+1:]
	}
}

func trimEnd(line []byte) []byte {
	for len(line) > 0 && line[len(line)-1] <= ' ' && line[len(line)-1] != 0 {
		line = line[:len(line)-1]
	}
	return line
}

// seemsWhole judges a last line with no line break: it must end by closing all that it opened.
func seemsWhole(line []byte) bool {
	line = trimEnd(line)
	count := func(mark string) int { return bytes.Count(line, []byte(mark)) }
	return len(line) > 0 && bytes.IndexByte([]byte(`")]}`), line[len(line)-1]) >= 0 &&
		count(`"`)%2 == 0 && count("(") == count(")") && count("{") == count("}")
}

func (s *scanner) line(line []byte) {
	// After a crash, a log often has zero bytes with a sound line straight after them.
	zeros := bytes.IndexByte(line, 0) >= 0
	if zeros {
		s.Skipped.Binary++
		line = line[bytes.LastIndexByte(line, 0)+1:]
	}
	line = asLogged(line)
	h, shape := findHeader(line)
	s.found = s.found[:0]
	sound := true
	switch shape {
	case noHeader:
		if !zeros {
			s.otherLine(line)
		}
		return
	case badHeader:
		s.Skipped.BadTimestamp++
		return
	case jsonHeader:
		s.clock.sawDate(time.Unix(0, int64(h.stamp.exact)).UTC())
		s.found, sound = parseJSON(s.found, h.message)
	case klogHeader:
		s.clock.advance(&h.stamp)
		s.clock.lookForYear(line)
		s.found, sound = parseText(s.found, h.message)
	}
	s.clock.noteOrder(h.stamp)
	s.KubeletLines++
	if s.KubeletLines == 1 {
		s.first = h.stamp
	}
	switch {
	case !sound:
		s.Skipped.Garbled++
	case len(s.found) > 0 && !utf8.Valid(h.message):
		s.Skipped.Binary++
	case len(s.found) > 0:
		s.keep(&h)
	}
}

// otherLine takes a line with no header: another program's, or a log file's heading.
func (s *scanner) otherLine(line []byte) {
	line = bytes.TrimSpace(line)
	if date, ok := cutPrefix(line, "Log file created at: "); ok {
		if created, err := time.Parse("2006/01/02 15:04:05", string(date)); err == nil {
			s.clock.sawDate(created)
		}
		return
	}
	machine, namesMachine := cutPrefix(line, "Running on machine: ")
	switch {
	case !utf8.Valid(line):
		s.Skipped.Binary++
	case namesMachine:
		s.node = string(machine)
	case contains(line, ".go:") && hasProbeText(line):
		s.Skipped.BadTimestamp++
	default:
		s.clock.lookForYear(line)
	}
}

func hasProbeText(line []byte) bool {
	marks, sound := parseText(nil, after(after(line, ".go:"), "] "))
	return len(marks) > 0 || !sound
}

// keep completes the marks of a line from its header, and passes them on.
func (s *scanner) keep(h *header) {
	node := s.node
	if host := hostOf(h.prefix); len(host) > 0 {
		if string(host) != s.host {
			s.host = string(bytes.ToValidUTF8(host, []byte("?")))
		}
		node = s.host
	}
	if at, ok := instantOf(h.prefix); ok && h.stamp.exact == 0 {
		s.clock.sawPrefix(&h.stamp, at)
	}
	aboutCadvisor := contains(h.message, cadvisor)
	for _, m := range s.found {
		// A list may name other pods too. cadvisor's own are followed, and dropped in the end.
		if aboutCadvisor && m.kind != added && m.kind != removed && !isCadvisor(m.namespace, m.name) {
			continue
		}
		m.node = node
		m.stamp = h.stamp
		m.process = h.process
		s.pending = append(s.pending, m)
	}
	isSettled := s.clock.source != "" && s.clock.ascents >= clearlyOldestFirst
	if isSettled || len(s.pending) >= maxPending && !s.clock.isNewestFirst() {
		s.flush()
	}
}

// flush gives the pending marks their year, and emits them, oldest first.
func (s *scanner) flush() {
	s.clock.settle(s.first)
	if s.clock.isNewestFirst() {
		slices.Reverse(s.pending)
	}
	for i := range s.pending {
		m := &s.pending[i]
		if at, valid := s.clock.resolve(m.stamp); valid {
			m.at = at
			s.marks++
			s.emit(m)
		} else {
			s.Skipped.BadTimestamp++
		}
	}
	s.pending = s.pending[:0]
}

func (s *scanner) finish() {
	if s.KubeletLines > 0 {
		s.flush()
		s.Year = s.clock.base + s.first.years
		s.YearFrom = s.clock.source
	} else if s.trouble == "" {
		s.trouble = s.notText
	}
}
