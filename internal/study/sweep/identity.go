package sweep

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/sim/scenario"
)

// identity is all the input that decides a sweep's results. Its texts are valid UTF-8,
// so that JSON gives them back as they were.
type identity struct {
	Format int      `json:"format"`
	Vary   []string `json:"vary"`
	Seed   int64    `json:"seed"`
	Seeds  int      `json:"seeds"`
	// Given is the scenario as the user wrote it, and Variants a digest of each variant with its
	// defaults. The scenario counts as unchanged if either is: Given stays the same when a
	// release adds a default, and Variants when the user reorders or respells the file.
	Given    string `json:"scenario"`
	Variants string `json:"variants_sha256"`
	// Files covers the traces, imports and other files that the scenario names.
	Files digests `json:"files_sha256"`
	// Stamp is a digest of the rest, as the build that began the sweep saw it.
	Stamp string `json:"stamp"`
}

func identify(e *experiment.Experiment, files digests) (identity, error) {
	id := identity{Format: format, Seed: e.Base.Seed, Seeds: e.Seeds, Files: files}
	for _, vary := range e.Varies {
		id.Vary = append(id.Vary, ascii(vary.Key+"="+strings.Join(vary.Values, ",")))
	}
	variants := sha256.New()
	for i := range e.Variants {
		variants.Write(e.Variants[i].Scenario().TOML())
	}
	id.Variants = hex.EncodeToString(variants.Sum(nil))

	given, err := tree.Parse(e.Base.Given(), tree.Pos{})
	if err != nil {
		return id, err
	}
	given.Delete("seed") // A Slurm task is always given one.
	id.Given = string(tree.Encode(given))

	data, err := json.Marshal(id)
	if err != nil {
		return id, err
	}
	id.Stamp, err = digest(bytes.NewReader(data))
	return id, err
}

// change says how the sweep differs from an earlier one, or is empty if it does not.
func (id identity) change(earlier identity) string {
	switch {
	case id.Format != earlier.Format:
		return fmt.Sprintf("they have format %d, and this ksim reads format %d", earlier.Format, id.Format)
	case !slices.Equal(id.Vary, earlier.Vary):
		return "they are of another grid, --vary " + ascii(strings.Join(earlier.Vary, " --vary "))
	case id.Seed != earlier.Seed || id.Seeds != earlier.Seeds:
		return fmt.Sprintf("they are of other seeds, --seed %d --seeds %d", earlier.Seed, earlier.Seeds)
	case id.Given != earlier.Given && id.Variants != earlier.Variants:
		return "the scenario has changed"
	}
	for _, files := range []digests{id.Files, earlier.Files} {
		for _, path := range slices.Sorted(maps.Keys(files)) {
			if id.Files[path] != earlier.Files[path] {
				return ascii(path) + " has changed"
			}
		}
	}
	return ""
}

// ascii escapes what is not printable ASCII.
func ascii(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return strconv.QuoteToASCII(text)
}

// digests holds the SHA-256 of files, by path.
type digests map[string]string

// Files returns the SHA-256 of each file that the scenario names, by its path.
func (s *Sweep) Files() map[string]string {
	files := map[string]string{}
	for spelled, checksum := range s.identity.Files {
		path, err := strconv.Unquote(spelled)
		if err != nil { // It was plain ASCII.
			path = spelled
		}
		files[path] = checksum
	}
	return files
}

// open is a load.Opener that notes the digest of each file.
func (d digests) open(path scenario.Path) (fs.File, error) {
	f, err := os.Open(string(path))
	if err != nil {
		return nil, err
	}
	if err := d.add(f); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (d digests) add(f *os.File) error {
	info, err := f.Stat()
	if err != nil || info.IsDir() { // A folder's files are opened one by one.
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("a sweep needs a plain file, which it can read again when it resumes")
	}
	d[ascii(f.Name())], err = digest(io.NewSectionReader(f, 0, info.Size()))
	return err
}

func digest(r io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return hex.EncodeToString(hash.Sum(nil)), err
}
