package manifest

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/document"
)

// maxPieceMiB bounds one object, or a document that cannot be read item by item.
const maxPieceMiB = 256

var limits = document.Limits{Bytes: maxPieceMiB << 20, Values: 16_000_000, Depth: 200, Aliased: 2_000_000}

// explain words a mistake in a text for the user. Only bad syntax is worded otherwise for YAML than for JSON.
func explain(err error, badSyntax func(*document.Error) error) error {
	bad, ok := errors.AsType[*document.Error](err)
	if !ok {
		return err
	}
	at := place{line: bad.Line}
	switch bad.Problem {
	case document.BadSyntax:
		return badSyntax(bad)
	case document.CutShort:
		return at.errorf("the JSON breaks off; the file was probably cut short")
	case document.TooDeep:
		return at.errorf("values are nested more than %d deep, as no Kubernetes object is", limits.Depth)
	case document.TooManyAliased:
		return at.errorf("YAML aliases stand for more than %d values; write the objects out", limits.Aliased)
	case document.TooLarge:
		return at.errorf("one object has more than %d MiB or %d values; if it is a list, write it as kubectl does",
			maxPieceMiB, limits.Values)
	default:
		return at.errorf("%s", bad.Problem)
	}
}

// explainJSON looks for a cause in the text nearby.
func explainJSON(err error, nearby []byte) error {
	return explain(err, func(bad *document.Error) error {
		at := place{line: bad.Line}
		return at.errorf("this is not valid JSON; look for a missing or extra comma, quote or bracket%s",
			input.PasteHints(nearby))
	})
}

var unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)

func explainYAML(err error, in piece) error {
	return explain(err, func(bad *document.Error) error {
		if notUTF8 := input.CheckUTF8(in.text); notUTF8 != nil {
			notUTF8.Line += in.line - 1
			return notUTF8
		}
		// This is the parser's only message that quotes the file, and its "anchor" may be an unquoted password.
		if match := unknownAnchor.FindStringSubmatch(bad.Detail); match != nil {
			before, _, _ := bytes.Cut(in.text, []byte("*"+match[1]))
			at := place{line: in.line + bytes.Count(before, []byte("\n"))}
			return at.errorf("this YAML alias has no anchor; put text that begins with * in quotes")
		}
		at := place{line: bad.Line}
		return at.errorf("this is not valid YAML, here or just below: %s%s", bad.Detail, input.YAMLHints(in.text))
	})
}
