package manifest

import (
	"io/fs"
	"path/filepath"
	"slices"
)

// withoutResults leaves out what an earlier command wrote into a folder that is imported. Otherwise a snapshot
// would bring back objects that have since gone, and the next result could not replace a file that was read.
func (r *reader) withoutResults(dir string, entries []fs.DirEntry) []fs.DirEntry {
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".ksim-files" }) {
		return entries
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		if e.Name() == "snapshot.json.gz" {
			r.warnf(place{file: filepath.Join(dir, e.Name())},
				"not read: an earlier import wrote it; to read it, name it as a path of its own")
			return true
		}
		return e.Name() == "summary.json"
	})
}
