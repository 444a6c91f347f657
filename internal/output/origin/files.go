package origin

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ksim/ksim/sim/scenario"
)

// AddFile notes a file's SHA-256, which is in hexadecimal.
func (n *Notes) AddFile(path, checksum string) {
	n.AddRead(path)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.checksums == nil {
		n.checksums = map[string]string{}
	}
	n.checksums[path] = checksum
}

// Open is a load.Opener that notes each file.
func (n *Notes) Open(path scenario.Path) (fs.File, error) {
	f, err := os.Open(string(path))
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	sum := sha256.New()
	switch {
	case err != nil || info.IsDir(): // A folder's files are opened one by one.
	case !info.Mode().IsRegular():
		return &pipe{f, sum, func() { n.AddFile(string(path), inHex(sum)) }}, nil
	default:
		_, err = io.Copy(sum, io.NewSectionReader(f, 0, info.Size()))
		n.AddFile(string(path), inHex(sum))
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func inHex(sum hash.Hash) string { return hex.EncodeToString(sum.Sum(nil)) }

// pipe is a file that can be read only once, and so is summed as it is read.
type pipe struct {
	fs.File
	sum    hash.Hash
	closed func()
}

func (p *pipe) Read(into []byte) (int, error) { return io.TeeReader(p.File, p.sum).Read(into) }

func (p *pipe) Close() error {
	p.closed()
	return p.File.Close()
}

func (n *Notes) names() map[string]string {
	return ShortNames(slices.Concat(slices.Collect(maps.Keys(n.checksums)), n.imports))
}

// ShortNames gives each path its last part, with as many folders before that as tell it from the others.
func ShortNames(paths []string) map[string]string {
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	sharing := map[string]int{}
	for _, path := range paths {
		for _, end := range endsOf(path) {
			sharing[end]++
		}
	}
	names := map[string]string{}
	for _, path := range paths {
		for _, end := range endsOf(path) {
			names[path] = end
			if sharing[end] == 1 {
				break
			}
		}
	}
	return names
}

// endsOf lists a path's last part, its last two, and so on.
func endsOf(path string) (ends []string) {
	parts := strings.Split(filepath.ToSlash(path), "/")
	for i := range slices.Backward(parts) {
		ends = append(ends, strings.Join(parts[i:], "/"))
	}
	return ends
}

// withNames returns some texts with each file's name in place of its path.
func (n *Notes) withNames(texts []string) (named []string) {
	names := n.names()
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, path := range slices.SortedFunc(maps.Keys(names), longestFirst) {
		pairs = append(pairs, path, names[path])
	}
	replacer := strings.NewReplacer(pairs...)
	for _, text := range texts {
		named = append(named, replacer.Replace(text))
	}
	return named
}
