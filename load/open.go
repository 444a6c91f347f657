package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/scenarios"
	"github.com/ksim/ksim/sim/scenario"
)

// readFile opens the file or the built-in sample that a scenario's key names, and hands it to read with its name.
func readFile[T any](open Opener, key string, path scenario.Path, read func(io.Reader, string) (T, error)) (T, error) {
	var none T
	if name, ok := path.Sample(); ok {
		sample, err := scenarios.Sample(name)
		if err != nil {
			return none, &input.Error{Key: key, Problem: err.Error()}
		}
		return read(bytes.NewReader(sample), string(path))
	}
	f, err := open(path)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err // The message names the path already.
		}
		problem := fmt.Sprintf("cannot open the file: %v; a path is relative to the scenario that names it", err)
		return none, &input.Error{File: string(path), Key: key, Problem: problem}
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.IsDir() {
		return none, &input.Error{File: string(path), Key: key, Problem: "this is a folder; name the file inside it"}
	}
	return read(f, string(path))
}
