package manifest

import (
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/document"
)

// scanner finds the documents of a file, which may be YAML and JSON mixed, and passes over what lies between them.
type scanner struct {
	*reader
	file string
	text *document.Stream
	yaml *document.Pieces
	// itemText is the memory that each item of a list in YAML is gathered in.
	itemText []byte
	// afterJSON is set from the end of a JSON value until the next ---.
	afterJSON bool
	// endsInLine is set if the latest line of YAML has no line break.
	endsInLine bool
}

// The lines that kubectl cluster-info dump writes around a container's log, and last of all.
var (
	logsStart = []byte("==== START logs for ")
	logsEnd   = []byte("==== END logs for ")
	dumpEnd   = []byte("Cluster info dumped to ")
)

var (
	marker = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	// objectKey matches a line that shows a text to be an object in YAML.
	objectKey = regexp.MustCompile(`(?m)^["']?(apiVersion|kind|items|metadata)["']?:`)
	// fromTerminal matches a shell's prompt, and what kubectl and helm write to standard error.
	fromTerminal = regexp.MustCompile(`^(` +
		`[$%>❯➜λ](\s|$)|[\w(\[~/][^\s"']*( [^\s"']*[^\s"':])*[$#%>](\s|$)|[\w.-]+@[\w.-]+ .*[$#%>](\s|$)|(PS )?[A-Z]:\\.*>|` +
		`[\w~/]\S* [$%❯](\s|$)|([^\s#{\["'-].* )?(kubectl|oc|helm|kustomize) [a-z-]|` +
		`(Warning|WARNING|[Ee]rror): |Error from server|No resources found|[IWE]\d{4} \d\d:)`)
	plainKey = regexp.MustCompile(`^[a-z][\w./-]*\s*:\s`)
)

// startBytes is enough of a line to tell what it is.
const startBytes = 512

func isFromTerminal(line []byte) bool {
	if plainKey.Match(line) {
		return bytes.HasPrefix(line, []byte("error: "))
	}
	return fromTerminal.Match(line)
}

// endsDocument reports whether a line cannot be a part of the YAML before it.
func endsDocument(line []byte) bool {
	if len(line) == 0 || line[0] == ' ' || bytes.HasPrefix(line, []byte("- ")) {
		return len(line) == 0
	}
	line = line[:min(len(line), startBytes)]
	return marker.Match(line) || bytes.HasPrefix(line, logsStart) || bytes.HasPrefix(line, dumpEnd) || isFromTerminal(line)
}

func (r *reader) readDocuments(file string, text io.Reader) error {
	s := &scanner{reader: r, file: file, text: document.NewStream(text, limits), yaml: document.NewPieces(limits)}
	if len(s.text.Peek(1)) == 0 && s.text.Err() == nil {
		r.warnf(place{file: file}, "is empty; if kubectl wrote it, the dump lacks those objects")
	}
	var err error
	for err == nil && len(s.text.Peek(1)) > 0 {
		s.text.BeginPiece()
		err = s.next()
	}
	if s.text.Err() != nil { // Any other mistake may only follow from the text's early end.
		err = explainJSON(s.text.Err(), nil)
	}
	if bad, ok := errors.AsType[*input.Error](err); err == nil || ok && bad.File != "" {
		return err
	}
	return input.Unreadable(file, err)
}

// next reads one document, or passes one line that is in none.
func (s *scanner) next() error {
	indent, start := s.text.PeekPastIndent(startBytes)
	line := start
	if end := bytes.IndexAny(start, "\r\n"); end >= 0 {
		line = start[:end]
	}
	at := place{file: s.file, line: s.text.Line()}
	switch {
	case len(line) == 0, line[0] == '#', bytes.HasPrefix(line, dumpEnd),
		bytes.HasPrefix(line, []byte("%YAML ")):
		s.skipLine()
	case len(indent) == 0 && marker.Match(line):
		s.text.Skip(line[:len("---")])
		s.afterJSON = false
	case bytes.HasPrefix(line, logsStart):
		s.skipLogs(at)
	case opensJSON(start):
		return s.readBracketed()
	case isFromTerminal(line):
		s.warnf(at, "skipped a line of text that is neither YAML nor JSON")
		for goesOn := true; goesOn; { // A command may go on in the next line.
			goesOn = bytes.HasSuffix(bytes.TrimSpace(s.skipLine()), []byte(`\`))
		}
	case s.afterJSON && !objectKey.Match(line):
		s.warnf(at, notJSON)
		s.skipLine()
	default:
		return s.readYAML()
	}
	return nil
}

const notJSON = "skipped a line of text that is not JSON"

func (s *scanner) skipLine() []byte {
	line := s.text.PeekLine()
	s.text.Skip(line)
	return line
}

// skipLogs passes a container's log, in which lines may look like objects.
func (s *scanner) skipLogs(start place) {
	for {
		s.text.BeginPiece()
		switch line := s.skipLine(); {
		case len(line) == 0:
			s.warnf(start, "these logs have no end, so the dump was cut short and may lack objects")
			return
		case bytes.Contains(line, logsEnd): // A log need not end its last line.
			return
		}
	}
}

// opensJSON tells an object or a list of them from a log line such as "[INFO] up", and from a template's {{.
func opensJSON(text []byte) bool {
	if rest, ok := bytes.CutPrefix(text, []byte("[")); ok {
		rest = bytes.TrimLeft(rest, " \t\r\n")
		return len(rest) == 0 || bytes.IndexByte([]byte("{[]"), rest[0]) >= 0
	}
	return bytes.HasPrefix(text, []byte("{")) && !bytes.HasPrefix(text, []byte("{{"))
}
