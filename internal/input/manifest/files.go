package manifest

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input"
)

// maxFileMiB bounds the text of one file, once unzipped.
const maxFileMiB = 256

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
	text, bad := input.ReadText(f, maxFileMiB, splitIt)
	if bad != nil {
		return bad.In(path)
	}
	r.Files++
	return r.readDocuments(path, text)
}

func (r *reader) readFolder(dir string, folder fs.ReadDirFile) error {
	entries, err := folder.ReadDir(-1)
	if err != nil {
		return input.Unreadable(dir, err)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."), entry.Name() == "logs.txt": // cluster-info dump writes one for each pod.
		case entry.IsDir(), hasManifestName(path) && entry.Type()&^fs.ModeSymlink == 0:
			if entry.Type() == fs.ModeSymlink && r.isFolder(path) {
				r.warnf(place{file: path}, "not read: it is a link to a folder; to read it, name it as a path of its own")
			} else if err := r.readPath(path); err != nil {
				return err
			}
		default:
			r.warnf(place{file: path}, "not read: it is not a .yaml, .yml or .json file; to read it, name it as a path of its own")
		}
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

const splitIt = "split it, for example into a file for each namespace"
