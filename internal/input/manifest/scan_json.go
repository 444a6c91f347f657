package manifest

import (
	"github.com/ksim/ksim/internal/input/document"
)

// trialBytes is how far a document that opens with a bracket must be JSON, to be taken for that and not for YAML.
const trialBytes = 1 << 20

// readBracketed reads a document that opens as JSON does.
func (s *scanner) readBracketed() error {
	value, jsonErr := s.text.SmallJSON(s.trialBytes)
	if jsonErr == nil {
		s.afterJSON = true
		if value == nil {
			err := s.readLargeJSON()
			return explainJSON(err, s.text.Peek(startBytes))
		}
		return s.readValue(s.file, value, typeMeta{})
	}
	whole := s.beginPiece()
	s.takeUntil(&whole, func([]byte) bool { return false })
	value, err := s.yaml.Parse(whole.text, whole.line)
	if err != nil {
		return explainJSON(jsonErr, whole.text)
	}
	return s.readValue(s.file, value, typeMeta{})
}

// readLargeJSON reads a list item by item.
func (s *scanner) readLargeJSON() error {
	walker := s.text.JSON()
	root, err := walker.Open()
	if err != nil {
		return err
	}
	items := s.newList(root)
	if root.Kind == document.List {
		return s.readJSONItems(walker, items)
	}
	for walker.More() {
		key, err := walker.Value()
		if err != nil {
			return err
		}
		value, err := walker.Open()
		if err != nil {
			return err
		}
		root.Content = append(root.Content, key, value)
		if key.Value == "items" && value.Kind == document.List && items.begin() {
			err = s.readJSONItems(walker, items)
		} else {
			err = walker.Finish(value)
		}
		if err != nil {
			return err
		}
	}
	if err := walker.Close(); err != nil {
		return err
	}
	return items.end()
}

func (s *scanner) readJSONItems(walker *document.JSON, items *list) error {
	for walker.More() {
		s.text.BeginPiece()
		item, err := walker.Borrow()
		if err != nil {
			return err
		}
		if err := items.add(item); err != nil {
			return err
		}
	}
	return walker.Close()
}
