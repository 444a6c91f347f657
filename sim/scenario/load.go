package scenario

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

const (
	// maxMiB and maxSeparators bound the text of a scenario with all its bases.
	maxMiB        = 16
	maxSeparators = 500_000
	// maxDepth bounds a chain of files that extend each other.
	maxDepth = 16
	// maxFiles is needed beside maxDepth, since lists of bases multiply.
	maxFiles = 256
)

// Load reads the scenario at path, with the files that it extends, and applies
// the overrides in sets, each KEY=VALUE.
func Load(path string, sets ...string) (*Scenario, error) {
	if path == "" {
		return nil, input.Errorf("the path of the scenario is empty")
	}
	return (&loader{}).load(file{path, path}, sets)
}

// LoadFS is Load for a scenario inside fsys, which must also hold the files that
// it extends. Other relative paths in it start from the working directory.
func LoadFS(fsys fs.FS, name string, sets ...string) (*Scenario, error) {
	return (&loader{fsys: fsys}).load(file{name, name}, sets)
}

// With returns the scenario with more overrides. It reads no file, leaves s as
// it is, and is safe to call concurrently.
func (s *Scenario) With(sets ...string) (*Scenario, error) {
	return build(orEmpty(s.source.given).Clone(), s.source.loaded, sets)
}

func build(given *tree.Node, from loaded, sets []string) (*Scenario, error) {
	for _, set := range sets {
		if err := override(given, set); err != nil {
			return nil, err
		}
	}
	resolved := given.Clone()
	if resolved.Get("name") == nil {
		resolved.Put("name", &tree.Node{Kind: tree.String, Pos: given.Pos, Text: from.defaultName})
	}
	var s Scenario
	warnings, err := grammar.Bind(resolved, &s)
	if err != nil {
		return nil, err
	}
	s.source = source{loaded: from, given: given, resolved: resolved, warnings: append(warnings, from.lostEvents(given)...)}
	return &s, nil
}

// file has a name for messages and a path to open.
type file struct{ name, path string }

// loader reads a file and those that it extends, from fsys or else from disk.
type loader struct {
	fsys fs.FS
	// chain holds the files that are being read, each extending the next.
	chain []file
	// These count all that has been read so far.
	files, bytes, separators int
	checksums                []checksum
	actions                  []tree.Node
}

func (l *loader) load(f file, sets []string) (*Scenario, error) {
	root, err := l.read(f, func(problem string) error { return &input.Error{File: f.name, Problem: problem} })
	if err != nil {
		return nil, err
	}
	name := strings.TrimSuffix(filepath.Base(f.name), ".toml")
	from := loaded{defaultName: strings.ToValidUTF8(name, "\uFFFD"), files: l.checksums}
	if kept := actionsOf(root); len(kept) > 0 { // With none, the file says `events = []`, and means it.
		from.lostActions = slices.DeleteFunc(l.actions, func(action tree.Node) bool {
			return slices.ContainsFunc(kept, func(k tree.Node) bool { return k.Text == action.Text })
		})
	}
	return build(root, from, sets)
}

// read returns f's tree laid over those of its bases. For a problem with f as a whole,
// blame makes an error at the place that named f.
func (l *loader) read(f file, blame func(problem string) error) (*tree.Node, error) {
	f, dir := l.locate(f)
	l.files++
	if slices.ContainsFunc(l.chain, func(open file) bool { return open.path == f.path }) {
		return nil, blame("extends itself, through " + l.chain[len(l.chain)-1].name)
	}
	if len(l.chain) > maxDepth || l.files > maxFiles {
		return nil, blame(fmt.Sprintf("extends may go %d deep and read %d files at most", maxDepth, maxFiles))
	}
	text, bad := l.readText(f)
	if bad != nil && bad.Line > 0 {
		return nil, bad.In(f.name)
	}
	if bad != nil {
		return nil, blame(bad.Problem)
	}
	l.bytes += len(text)
	if l.bytes > maxMiB<<20 {
		return nil, blame(fmt.Sprintf("brings the scenario to more than %d MiB of text; %s", maxMiB, useATrace))
	}
	l.separators += input.CountMarks(text, "\n,.[{")
	if l.separators > maxSeparators {
		return nil, blame(fmt.Sprintf("brings the scenario to more than %d lines, commas, dots and opening brackets; %s",
			maxSeparators, useATrace))
	}
	root, err := tree.Parse(text, tree.Pos{File: f.name, Dir: dir})
	if err != nil {
		return nil, err
	}
	l.actions = append(l.actions, actionsOf(root)...)
	l.chain = append(l.chain, f)
	defer func() { l.chain = l.chain[:len(l.chain)-1] }()
	return l.extend(f, root)
}

// extend lays root, which is the tree of f, over those of the files that it extends.
func (l *loader) extend(f file, root *tree.Node) (*tree.Node, error) {
	extends := root.Get("extends")
	if extends == nil {
		return root, nil
	}
	refs := []*tree.Node{extends}
	if extends.Kind == tree.Array {
		refs = extends.Items
	}
	merged := &tree.Node{Pos: root.Pos}
	for _, ref := range refs {
		if ref.Kind != tree.String || ref.Text == "" {
			return nil, schema.ErrorAt(root, []string{"extends"},
				"must be a path or a list of paths, not %s", ref.Describe())
		}
		next := l.beside(f, ref.Text)
		base, err := l.read(next, func(problem string) error {
			return &input.Error{File: f.name, Line: ref.Pos.Line, Key: "extends", Problem: next.name + ": " + problem}
		})
		if err != nil {
			return nil, err
		}
		base.Delete("name")
		merged = tree.Merge(merged, base, nil, isWhole)
	}
	root.Delete("extends")
	return tree.Merge(merged, root, nil, isWhole), nil
}

// actionsOf returns the first `do` of each kind among a tree's events.
func actionsOf(root *tree.Node) []tree.Node {
	var actions []tree.Node
	seen := map[string]bool{}
	for _, event := range orEmpty(root.Get("events")).Items {
		if do := event.Get("do"); do != nil && !seen[do.Text] {
			seen[do.Text] = true
			actions = append(actions, *do)
		}
	}
	return actions
}

// lostEvents warns of a file that seems to add events to its base's, but replaces them. A gate
// would otherwise pass a change because its run lacks the failure that it was meant to survive.
func (l loaded) lostEvents(given *tree.Node) []string {
	if len(l.lostActions) == 0 {
		return nil
	}
	do := l.lostActions[0]
	return []string{schema.ErrorAt(given, []string{"events"},
		"these replace the events of %s, so its %s (line %d) does not happen; to keep it, repeat it here",
		do.Pos.File, do.Text, do.Pos.Line).Error()}
}

// locate makes f's path canonical, and returns the folder on disk that holds it.
// Links to folders are followed, so that ".." means what it means to the system.
func (l *loader) locate(f file) (file, string) {
	if l.fsys != nil {
		return f, ""
	}
	dir, base := filepath.Split(f.path)
	if !filepath.IsAbs(dir) {
		if wd, err := os.Getwd(); err == nil {
			dir = wd + string(filepath.Separator) + dir
		}
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return f, "" // Opening the file will say what is wrong.
	}
	return file{f.name, filepath.Join(dir, base)}, dir
}

// beside returns the file that f names as ref.
func (l *loader) beside(f file, ref string) file {
	switch {
	case l.fsys != nil:
		name := path.Join(path.Dir(f.path), ref)
		return file{name, name}
	case filepath.IsAbs(ref):
		return file{ref, ref}
	}
	next := file{filepath.Join(filepath.Dir(f.name), ref), filepath.Join(filepath.Dir(f.path), ref)}
	// Past a link to a folder, ".." leads elsewhere than the name suggests. The name must still lead to the file.
	found, err := os.Stat(next.path)
	named, _ := os.Stat(next.name)
	if err == nil && !os.SameFile(found, named) {
		next.name = next.path
	}
	return next
}

const useATrace = "give long lists of pods as a trace"

func (l *loader) readText(f file) ([]byte, *input.Error) {
	var r fs.File
	var err error
	if l.fsys != nil {
		r, err = l.fsys.Open(f.path)
	} else {
		r, err = os.Open(f.path)
	}
	if err != nil {
		return nil, input.Unreadable(f.name, err)
	}
	defer r.Close()
	hash := sha256.New()
	text, bad := input.ReadUTF8(io.TeeReader(r, hash), maxMiB, useATrace)
	l.checksums = append(l.checksums, checksum{f.name, hex.EncodeToString(hash.Sum(nil))})
	return text, bad
}
