package document

import (
	"bytes"
	"compress/flate"
	"encoding/gob"
)

// Spool holds values for later, zipped, since a tree takes hundreds of times the memory. The zero Spool is empty.
type Spool struct {
	zipped  bytes.Buffer
	zipper  *flate.Writer
	encoder *gob.Encoder
	count   int
}

// Len counts the values.
func (s *Spool) Len() int { return s.count }

// Add takes a value that holds no alias.
func (s *Spool) Add(n *Node) error {
	if s.zipper == nil {
		s.zipper, _ = flate.NewWriter(&s.zipped, flate.BestSpeed) // The level is valid.
		s.encoder = gob.NewEncoder(s.zipper)
	}
	s.count++
	return s.encoder.Encode(n)
}

// Drain hands over each value in turn, until take fails. It ends the Spool's use.
func (s *Spool) Drain(take func(*Node) error) error {
	if s.count == 0 {
		return nil
	}
	if err := s.zipper.Close(); err != nil {
		return err
	}
	decoder := gob.NewDecoder(flate.NewReader(&s.zipped))
	for range s.count {
		var n Node
		if err := decoder.Decode(&n); err != nil {
			return err
		}
		if err := take(&n); err != nil {
			return err
		}
	}
	return nil
}
