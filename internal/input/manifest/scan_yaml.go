package manifest

import (
	"bytes"
	"errors"
	"regexp"
	"strings"

	"github.com/ksim/ksim/internal/input/document"
)

// The YAML parser takes a document only whole. So a list is cut into its items first, by the indents of its lines.

// piece is some lines of a file.
type piece struct {
	text []byte
	line int
}

var (
	itemsKey  = regexp.MustCompile(`^items:(\s+#.*)?\s*$`)
	jsonStart = regexp.MustCompile(`^(\{"|[{\[]\s*$|\[\{)`)
)

func (s *scanner) beginPiece() piece {
	s.text.BeginPiece()
	return piece{line: s.text.Line()}
}

func (s *scanner) take(p *piece, line []byte) {
	p.text = append(p.text, line...)
	s.endsInLine = !document.EndsLine(line)
	s.text.Skip(line)
}

// takeUntil adds lines to a piece until one at which it should stop, and reports whether the document goes on.
func (s *scanner) takeUntil(p *piece, stops func(line []byte) bool) bool {
	for {
		switch line := s.text.PeekLine(); {
		case len(p.text) > 0 && endsDocument(line), len(line) == 0:
			return false
		case stops(line):
			return true
		default:
			s.take(p, line)
		}
	}
}

// indentOf returns -1 for a line that is blank or a comment.
func indentOf(line []byte) int {
	indent := 0
	for indent < len(line) && line[indent] == ' ' {
		indent++
	}
	if rest := bytes.TrimLeft(line[indent:], " \t"); len(rest) == 0 || rest[0] == '#' || rest[0] == '\n' || rest[0] == '\r' {
		return -1
	}
	return indent
}

// itemIndent returns where the dash of a list's item is, or -1 for any other line.
func itemIndent(line []byte) int {
	indent := indentOf(line)
	if indent < 0 || line[indent] != '-' || len(line) > indent+1 && strings.IndexByte(" \r\n", line[indent+1]) < 0 {
		return -1
	}
	return indent
}

// readYAML reads a document that does not open with a bracket.
func (s *scanner) readYAML() error {
	if itemIndent(s.text.PeekLine()) >= 0 {
		return s.readBareList()
	}
	head := s.beginPiece()
	isObject := false
	goesOn := s.takeUntil(&head, func(line []byte) bool {
		if line[0] == ' ' {
			return false
		}
		line = line[:min(len(line), startBytes)]
		isObject = isObject || objectKey.Match(line)
		return itemsKey.Match(line) || !isObject && len(head.text) > 0 && jsonStart.Match(line)
	})
	if goesOn && !isObject {
		s.skipTextAboveJSON(head)
		return nil
	}
	if goesOn {
		s.take(&head, s.text.PeekLine())
		goesOn = s.takeUntil(&head, func(line []byte) bool { return indentOf(line) >= 0 })
	}
	if goesOn && itemIndent(s.text.PeekLine()) >= 0 {
		root, err := s.yaml.Parse(head.text, head.line)
		if err == nil && root.Kind == document.Mapping {
			if items := s.newList(root); items.begin() {
				return s.readList(items)
			}
		}
	}
	return s.readWhole(head)
}

func (s *scanner) skipTextAboveJSON(text piece) {
	at := place{file: s.file, line: text.line}
	for line := range bytes.Lines(text.text) {
		if indentOf(line) >= 0 {
			s.warnf(at, notJSON)
		}
		at.line++
	}
}

// readWhole reads the rest of a document, and takes it in one piece.
func (s *scanner) readWhole(whole piece) error {
	s.takeUntil(&whole, func([]byte) bool { return false })
	root, err := s.yaml.Parse(whole.text, whole.line)
	if err != nil {
		return explainYAML(err, whole)
	}
	if err := s.checkListEnd(root); err != nil {
		return err
	}
	s.checkLastObject(root)
	return s.readValue(s.file, root, typeMeta{})
}

func (s *scanner) readBareList() error {
	indent := itemIndent(s.text.PeekLine())
	if err := s.readItems(s.newList(&document.Node{Kind: document.List})); err != nil {
		return err
	}
	if endsDocument(s.text.PeekLine()) {
		return nil
	}
	at := place{line: s.text.Line()}
	return at.errorf("this is not valid YAML: each item of the list above begins with a - in column %d", indent+1)
}

// readList reads the items, and then the keys after them.
func (s *scanner) readList(items *list) error {
	if err := s.readItems(items); err != nil {
		return err
	}
	// The key stands for the items, so that the parser judges the indents of what follows them.
	tail := s.beginPiece()
	tail.text = []byte("items: []\n")
	tail.line--
	if s.takeUntil(&tail, itemsKey.Match) { // A second list follows with no --- between, which end refuses.
		s.take(&tail, s.text.PeekLine())
	}
	rest, err := s.yaml.Parse(tail.text, tail.line)
	if err != nil {
		return explainYAML(err, tail)
	}
	for key, value := range document.Fields(rest) {
		if key.Line != tail.line {
			items.root.Content = append(items.root.Content, key, value)
		}
	}
	if err := s.checkListEnd(items.root); err != nil {
		return err
	}
	return items.end()
}

func (s *scanner) readItems(items *list) error {
	indent := itemIndent(s.text.PeekLine())
	for itemIndent(s.text.PeekLine()) == indent {
		parsed, err := s.parseItem(indent)
		if endsDocument(s.text.PeekLine()) && isKubectlsList(items.root) {
			return s.cutShort() // Any mistake in the last item follows from that.
		}
		if err != nil {
			return err
		}
		for _, item := range parsed.Content {
			s.checkLastObject(item)
			if err := items.add(item); err != nil {
				return err
			}
		}
	}
	return nil
}

// parseItem returns a list of the next item, which lasts until the next call. Within quotes or brackets, a line that
// is not indented does not end the item. Then the piece does not parse, and is tried again with more lines.
func (s *scanner) parseItem(indent int) (*document.Node, error) {
	const maxTries, maxRetriedBytes = 64, 256 << 10
	item := s.beginPiece()
	item.text = s.itemText[:0]
	var first error
	for range maxTries {
		s.take(&item, s.text.PeekLine())
		goesOn := s.takeUntil(&item, func(line []byte) bool {
			own := indentOf(line)
			return own >= 0 && own <= indent
		})
		s.itemText = item.text
		parsed, err := s.yaml.Borrow(item.text, item.line)
		if err == nil {
			return parsed, nil
		}
		if first == nil {
			first = explainYAML(err, item)
		}
		if !goesOn || len(item.text) > maxRetriedBytes || !mayBeOpen(err) {
			break
		}
	}
	return nil, first
}

// mayBeOpen reports whether a piece may have failed to parse only because a quote or a bracket was still open.
func mayBeOpen(err error) bool {
	bad, ok := errors.AsType[*document.Error](err)
	return ok && stillOpen.MatchString(bad.Detail)
}

var stillOpen = regexp.MustCompile(`unexpected end of stream|expected ',' or|expected node content`)
