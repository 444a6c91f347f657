package input

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// NotUTF8 is the Problem of text in a legacy encoding, which cannot be told from its bytes.
	NotUTF8 = "the text is not UTF-8; save the file as UTF-8"
	// NotText is the Problem of a file that does not begin as text.
	NotText = "this is not a text file: it holds zero bytes, as does a workbook, an archive, UTF-32, " +
		"or UTF-16 with no byte order mark; save it as UTF-8 text"

	bufferBytes = 64 << 10
)

// Unzip passes a stream through, and unzips it if it is gzipped.
func Unzip(r io.Reader) (*bufio.Reader, error) {
	raw := bufio.NewReaderSize(r, bufferBytes)
	magic, err := raw.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) != "\x1f\x8b" {
		return raw, nil
	}
	unzipped, err := gzip.NewReader(raw)
	if err != nil {
		return nil, damagedGzip(err)
	}
	return bufio.NewReaderSize(gzipReader{unzipped}, bufferBytes), nil
}

// Decode makes a stream UTF-8 as its byte order mark says, and reports whether it begins as text.
// It passes invalid UTF-8 through, since only the caller knows whether that text matters.
func Decode(r io.Reader) (text io.Reader, isText bool, err error) {
	const headBytes = 512
	decoded := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	head, err := decoded.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	return decoded, bytes.IndexByte(head, 0) < 0, nil
}

// gzipReader blames the file, not ksim, for a stream that breaks off.
type gzipReader struct{ *gzip.Reader }

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, damagedGzip(err)
	}
	return n, err
}

func damagedGzip(err error) *Error {
	return Errorf("the gzip file is damaged or cut short (%v); fetch or compress it again", err)
}

// CheckUTF8 names the first line that is not UTF-8. The caller fills in the error's File.
func CheckUTF8(text []byte) *Error {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) {
			return &Error{Line: number, Problem: NotUTF8}
		}
	}
	return nil
}

// Unreadable blames a file for the failure to open or read it.
func Unreadable(file string, err error) *Error {
	if bad, ok := errors.AsType[*Error](err); ok {
		return bad.In(file)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Errorf("cannot be read: %v", err).In(file)
}
