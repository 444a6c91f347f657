package tables

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/ksim/ksim/internal/output/origin"
)

// WithOrigin extends the writer of a summary.json. Its warnings become all that there are, and the origin follows them.
func WithOrigin[R any](notes *origin.Notes, write func(io.Writer, R) error) func(io.Writer, R) error {
	return func(w io.Writer, result R) error {
		var own, added bytes.Buffer
		if err := write(&own, result); err != nil {
			return err
		}
		fields, warnings, err := lessWarnings(own.Bytes())
		if err != nil {
			return err
		}
		err = WriteJSON(&added, struct {
			Warnings []string `json:"warnings"`
			origin.Origin
		}{notes.Warnings(warnings), notes.Origin()})
		if err != nil {
			return err
		}
		return WriteJSON(w, json.RawMessage("{"+fields+added.String()[1:]))
	}
}

// lessWarnings splits a JSON object into its warnings, and the text of its other fields, each with a comma after it.
func lessWarnings(object []byte) (fields string, warnings []string, err error) {
	var others bytes.Buffer
	in := json.NewDecoder(bytes.NewReader(object))
	_, err = in.Token()
	for err == nil && in.More() {
		var key json.Token
		var value json.RawMessage
		key, err = in.Token()
		switch {
		case err != nil:
		case key == "warnings":
			err = in.Decode(&warnings)
		default:
			err = in.Decode(&value)
			fmt.Fprintf(&others, "%q:%s,", key, value)
		}
	}
	return others.String(), warnings, err
}
