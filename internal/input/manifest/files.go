package manifest

import (
	"bufio"
	"bytes"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input"
)

// maxFileMiB bounds the text of one file, once unzipped.
const maxFileMiB, maxPieceMiB = 256, 256

// splitIt is the advice for a file that is too large.
const splitIt = "split it, for example into a file for each namespace"

func (r *reader) readSource(from Source) error {
	if from.Stream == nil {
		return r.readPath(from.Path)
	}
	err := r.readFile(from.Path, from.Stream)
	if err == nil && from.Lacks != nil {
		for _, problem := range from.Lacks() {
			r.warnf(place{file: from.Path}, "%s", problem)
		}
	}
	return err
}

func (r *reader) readPath(path string) error {
	f, err := r.open(path)
	if err != nil {
		return input.Unreadable(path, err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return input.Unreadable(path, err)
	}
	if folder, ok := f.(fs.ReadDirFile); ok && info.IsDir() {
		return r.readFolder(path, folder)
	}
	return r.readFile(path, f)
}

func (r *reader) readFile(path string, f io.Reader) error {
	text, bad := input.ReadText(f, maxFileMiB, splitIt)
	if bad != nil {
		return bad.In(path)
	}
	r.Files++
	if lines := bufio.NewReader(bytes.NewReader(text)); isSnapshot(lines) {
		return r.readSnapshot(path, lines)
	}
	return r.readDocuments(path, text)
}

func (r *reader) readFolder(dir string, folder fs.ReadDirFile) error {
	entries, err := folder.ReadDir(-1)
	if err != nil {
		return input.Unreadable(dir, err)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, entry := range r.withoutResults(dir, entries) {
		if err := r.readEntry(filepath.Join(dir, entry.Name()), entry); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readEntry(path string, entry fs.DirEntry) error {
	const advice = "to read it, name it as a path of its own"
	isLink := entry.Type() == fs.ModeSymlink
	isManifest := hasManifestName(path) && (entry.Type().IsRegular() || isLink)
	switch {
	case strings.HasPrefix(entry.Name(), "."):
	case entry.Name() == "logs.txt": // cluster-info dump writes one for each pod.
	case !entry.IsDir() && !isManifest:
		r.warnf(place{file: path}, "not read: it is not a .yaml, .yml or .json file; %s", advice)
	case isLink && r.isFolder(path):
		r.warnf(place{file: path}, "not read: it is a link to a folder; %s", advice)
	default:
		return r.readPath(path)
	}
	return nil
}

func (r *reader) isFolder(path string) bool {
	f, err := r.open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	info, err := f.Stat()
	return err == nil && info.IsDir()
}

func hasManifestName(path string) bool {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	return extension == ".yaml" || extension == ".yml" || extension == ".json"
}
