package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/ksim/ksim/internal/input"
)

// opensJSON tells an object or a list of them from a log line such as "[INFO] up".
func opensJSON(text []byte) bool {
	if rest, ok := bytes.CutPrefix(text, []byte("[")); ok {
		rest = bytes.TrimLeft(rest, " \t\r\n")
		return len(rest) == 0 || bytes.IndexByte([]byte("{[]"), rest[0]) >= 0
	}
	return bytes.HasPrefix(text, []byte("{"))
}

// jsonParser builds the same tree as YAML gives. The YAML parser would refuse
// some of JSON's escapes, and cannot stop at the end of a value.
type jsonParser struct {
	text    []byte
	decoder *json.Decoder
	// start is where the decoder began, and line is the line of offset counted.
	start, counted, line int
}

func parseJSON(text []byte) (documents []*node, stray []int, err *input.Error) {
	p := &jsonParser{text: text, line: 1}
	for {
		rest := bytes.TrimLeft(text[p.start:], " \t\r\n")
		p.start = len(text) - len(rest)
		if len(rest) == 0 {
			return documents, stray, nil
		}
		if !opensJSON(rest) {
			line, _, _ := bytes.Cut(rest, newline)
			if string(bytes.TrimSpace(line)) != "---" {
				stray = append(stray, p.lineAt(p.start))
			}
			p.start += len(line)
			continue
		}
		p.decoder = json.NewDecoder(bytes.NewReader(rest))
		p.decoder.UseNumber()
		document, err := p.value(0)
		if err != nil {
			return nil, nil, err
		}
		documents = append(documents, document)
		p.start += int(p.decoder.InputOffset())
	}
}

func (p *jsonParser) lineAt(offset int) int {
	p.line += bytes.Count(p.text[p.counted:offset], newline)
	p.counted = offset
	return p.line
}

func (p *jsonParser) token() (json.Token, *input.Error) {
	token, err := p.decoder.Token()
	at := place{line: p.lineAt(p.start + int(p.decoder.InputOffset()))}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, at.errorf("the JSON breaks off; the file was probably cut short")
	case err != nil: // Its text would quote the file.
		return nil, at.errorf("this is not valid JSON; look for a missing or extra comma, quote or bracket%s", input.PasteHints(p.text))
	}
	return token, nil
}

func (p *jsonParser) value(depth int) (*node, *input.Error) {
	if depth > maxDepth {
		return nil, tooDeep(p.line)
	}
	token, err := p.token()
	if err != nil {
		return nil, err
	}
	n := &node{Kind: yaml.ScalarNode, Line: p.line}
	switch token := token.(type) {
	case nil:
		n.Tag = "!!null"
	case string:
		n.Tag, n.Value = "!!str", token
	case json.Delim:
		if n.Kind = yaml.SequenceNode; token == '{' {
			n.Kind = yaml.MappingNode
		}
		for p.decoder.More() {
			child, err := p.value(depth + 1)
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, child)
		}
		_, err = p.token()
	default:
		n.Value = fmt.Sprint(token)
	}
	return n, err
}
