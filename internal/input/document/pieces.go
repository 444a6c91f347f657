package document

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
)

// Pieces parses a YAML text in the pieces that its caller cuts, such as the items of a long list.
// An alias finds its anchor in an earlier piece too.
type Pieces struct {
	limits   Limits
	expander *Expander
	anchors  map[string]*Node
	block    blockReader
}

// NewPieces is for one text.
func NewPieces(limits Limits) *Pieces {
	return &Pieces{
		limits:   limits,
		expander: NewExpander(limits.Aliased, limits.Depth),
		anchors:  map[string]*Node{},
		block:    blockReader{maxDepth: limits.Depth},
	}
}

var aliasName = regexp.MustCompile(`\*([\w-]+)`)

// Parse returns the one value of a piece, with no alias or merge key left in it. It is nil if the piece holds none.
func (p *Pieces) Parse(text []byte, firstLine int) (*Node, error) {
	if p.isTooLarge(text) {
		return nil, &Error{Problem: TooLarge, Line: firstLine}
	}
	shift := firstLine - 1
	preamble := p.preamble(text)
	if preamble != nil {
		text = append(preamble, text...)
		shift -= 2
	}
	var documents []*Node
	for doc, err := range YAML(text) {
		if bad, ok := errors.AsType[*Error](err); ok {
			bad.Line = max(bad.Line+shift, firstLine)
			return nil, bad
		}
		documents = append(documents, doc)
	}
	if preamble != nil {
		documents = documents[1:]
	}
	if len(documents) == 0 {
		return nil, nil
	}
	if len(documents) > 1 {
		return nil, &Error{Problem: BadSyntax, Line: documents[1].Line + shift, Detail: "a document starts after an odd line break"}
	}
	p.place(documents[0], shift)
	if err := p.expander.Expand(documents[0]); err != nil {
		return nil, err
	}
	return documents[0].Content[0], nil
}

// Borrow is Parse for a list that is needed only until the next Borrow, which may reuse its memory. Its strings last.
func (p *Pieces) Borrow(text []byte, firstLine int) (*Node, error) {
	if p.isTooLarge(text) {
		return nil, &Error{Problem: TooLarge, Line: firstLine}
	}
	list := p.block.borrow(text)
	if list == nil {
		return p.Parse(text, firstLine)
	}
	p.place(list, firstLine-1)
	if _, err := p.expander.expand(list, 1); err != nil { // As in Parse, the document counts as a level.
		return nil, err
	}
	return list, nil
}

func (p *Pieces) isTooLarge(text []byte) bool {
	return bytes.Count(text, []byte("\n"))+bytes.Count(text, []byte(",")) > p.limits.Values
}

// preamble returns a document of two lines that has a stand-in for each earlier anchor that a text may name, or nil.
func (p *Pieces) preamble(text []byte) []byte {
	if len(p.anchors) == 0 {
		return nil
	}
	var standIns []byte
	for _, match := range aliasName.FindAllSubmatch(text, -1) {
		if p.anchors[string(match[1])] != nil {
			standIns = fmt.Appendf(standIns, "&%s 0, ", match[1])
		}
	}
	if standIns == nil {
		return nil
	}
	return fmt.Appendf(nil, "[%s]\n---\n", standIns)
}

// place gives each value its line in the whole text, and each alias its true anchor.
func (p *Pieces) place(n *Node, shift int) {
	n.Line += shift
	if n.Anchor != "" {
		p.anchors[n.Anchor] = n
	}
	if n.Alias != nil {
		n.Alias = p.anchors[n.Value]
	}
	for _, child := range n.Content {
		p.place(child, shift)
	}
}
