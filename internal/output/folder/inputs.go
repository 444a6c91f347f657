package folder

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ksim/ksim/internal/input"
)

// findEarlier lists the files of an earlier run, and sets apart those that the command reads.
// A commit takes out only the rest, and a stage replaces no file but those, so no input is ever lost.
func (s *Stage) findEarlier() error {
	found, err := s.earlierFiles()
	if err != nil {
		return err
	}
	s.earlier, s.kept = nil, nil
	for _, e := range found {
		if s.isRead(e.name) {
			s.kept = append(s.kept, e)
		} else {
			s.earlier = append(s.earlier, e)
		}
	}
	return nil
}

// Keeps reports whether a file of the earlier run stays, as BeginAgain allows.
func (s *Stage) Keeps(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.kept.has(name)
}

// isRead compares the files themselves, since links and relative paths give one file many names.
func (s *Stage) isRead(name string) bool {
	info, err := s.root.Lstat(name)
	return err == nil && slices.ContainsFunc(s.read, func(read fs.FileInfo) bool { return os.SameFile(read, info) })
}

// checkLeftovers refuses an input among what a killed run has left, all of which is about to be cleared away.
func (s *Stage) checkLeftovers() error {
	return fs.WalkDir(s.root.FS(), stagingDir, func(name string, _ fs.DirEntry, _ error) error {
		if s.isRead(name) {
			return s.refuseInput(name)
		}
		return nil
	})
}

func (s *Stage) refuseInput(name string) error {
	return &input.Error{
		File:    filepath.Join(s.dir, filepath.FromSlash(name)),
		Problem: "the command reads this file, and its result would replace or remove it; choose another folder with --out",
	}
}

// HoldsInput reports whether Begin would refuse dir because an earlier result in it is read. It changes nothing.
func HoldsInput(dir string, read ...fs.FileInfo) bool {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	s := &Stage{dir: dir, root: root, read: read}
	listed, _ := s.readManifest(manifestName) // Begin reports a damaged one.
	return slices.ContainsFunc(listed, func(e entry) bool { return s.isRead(e.name) })
}
