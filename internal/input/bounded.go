package input

import (
	"bytes"
	"io"
)

// Bounds limit the text of a file.
type Bounds struct {
	// MiB is the most text, once unzipped. Advice says what to do about a file with more.
	MiB    int64
	Advice string
	// Filter, if set, wraps the text. It may fail at limits of its own.
	Filter func(io.Reader) io.Reader
}

// Open unzips and decodes a file that was just opened, and returns its text and about how
// long that is. It reads the file through first, so that one past a limit is refused in no
// memory, however far it would unpack. A pipe cannot be read twice, and fails at the limit.
func (b Bounds) Open(f io.Reader) (text io.Reader, size int64, err error) {
	if file, ok := f.(io.ReadSeeker); ok {
		size, err = b.measure(file)
		if err != nil {
			return nil, 0, err
		}
	}
	text, err = b.stream(f)
	return text, size, err
}

// measure returns the length of a file's text, and leaves the file at its start.
// It returns 0 for a file that cannot seek, such as a pipe.
func (b Bounds) measure(file io.ReadSeeker) (int64, error) {
	stored, seekErr := file.Seek(0, io.SeekEnd)
	if isPipe := seekErr != nil; isPipe {
		return 0, nil //nolint:nilerr // A pipe is no fault.
	}
	if stored > b.MiB<<20 {
		return 0, b.exceeded()
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return 0, err
	}
	text, err := b.stream(file)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(io.Discard, text)
	if err != nil {
		return 0, err
	}
	_, err = file.Seek(0, io.SeekStart)
	return size, err
}

func (b Bounds) stream(f io.Reader) (io.Reader, error) {
	unzipped, err := Unzip(f)
	if err != nil {
		return nil, err
	}
	text, isText, err := Decode(unzipped)
	if err != nil {
		return nil, err
	}
	if !isText {
		return nil, Errorf(NotText)
	}
	text = &counted{Reader: text, bounds: b}
	if b.Filter != nil {
		text = b.Filter(text)
	}
	return text, nil
}

func (b Bounds) exceeded() *Error {
	return Errorf("holds more than %d MiB of text; %s", b.MiB, b.Advice)
}

// counted fails once it has read too much.
type counted struct {
	io.Reader
	bounds Bounds
	bytes  int64
}

func (c *counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes += int64(n)
	if c.bytes > c.bounds.MiB<<20 {
		return 0, c.bounds.exceeded()
	}
	return n, err
}

// ReadText returns all the text of a file that was just opened. It refuses more than
// limit MiB, with the advice given. The caller fills in the error's File.
func ReadText(f io.Reader, limit int64, advice string) ([]byte, *Error) {
	text, size, err := Bounds{MiB: limit, Advice: advice}.Open(f)
	if err != nil {
		return nil, Unreadable("", err)
	}
	all := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := all.ReadFrom(text); err != nil {
		return nil, Unreadable("", err)
	}
	return all.Bytes(), nil
}

// ReadUTF8 is ReadText and then CheckUTF8.
func ReadUTF8(f io.Reader, limit int64, advice string) ([]byte, *Error) {
	text, bad := ReadText(f, limit, advice)
	if bad != nil {
		return nil, bad
	}
	return text, CheckUTF8(text)
}

// CountMarks counts the bytes of text that are among marks. A syntax tree takes hundreds of
// times the memory of its text, and its separators tell its size before it is built.
func CountMarks(text []byte, marks string) (n int) {
	for _, mark := range []byte(marks) {
		n += bytes.Count(text, []byte{mark})
	}
	return n
}
