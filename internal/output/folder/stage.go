// Package folder makes a run's output appear whole or not at all. Files are
// written to a hidden folder and moved in together, and a manifest tells the
// files that ksim wrote, which it may replace, from the user's own.
package folder

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/ksim/ksim/internal/input"
)

// What ksim keeps in an output folder for itself. Only the manifest outlasts a run.
const (
	reservedPrefix = ".ksim-"
	manifestName   = reservedPrefix + "files"
	lockName       = reservedPrefix + "lock"
	stagingDir     = reservedPrefix + "staging"
	newDir         = stagingDir + "/new"
	oldDir         = stagingDir + "/old"
	// These two list the files of a swap, from before its first move until after its last.
	outgoingName = stagingDir + "/outgoing"
	incomingName = stagingDir + "/incoming"
)

// seal is the file that leaves a folder first and enters it last.
const seal = "summary.json"

var errEnded = errors.New("the output was already committed or aborted")

// Stage collects the files of one run. Its methods may be called concurrently.
type Stage struct {
	dir   string
	claim *claim

	mu    sync.Mutex
	root  *os.Root // nil once the stage has ended
	files []*file
	// read holds the files that the command reads, wherever they are.
	read []fs.FileInfo
	// The files of an earlier run that are still in the folder are kept if they are read, and else are earlier.
	earlier, kept manifest
}

// Begin claims dir, making it if need be, until Commit or Abort. It returns an
// *input.Error if dir cannot be used, if another run is writing to it, if it holds output
// that the user has changed, or if the commit would remove one of the files that the command reads.
func Begin(dir string, read ...fs.FileInfo) (*Stage, error) {
	s, err := BeginAgain(dir, read...)
	if err == nil && len(s.kept) > 0 {
		s.Abort()
		return nil, s.refuseInput(s.kept[0].name)
	}
	return s, err
}

// BeginAgain is Begin for a run of the folder's own scenario. The earlier files that it reads
// belong to the new result too, so they stay as they are.
func BeginAgain(dir string, read ...fs.FileInfo) (*Stage, error) {
	if dir == "" {
		return nil, input.Errorf("the output folder has no name; give one with --out")
	}
	claim, err := claimFolder(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		claim.release()
		return nil, unusable(dir, err)
	}
	s := &Stage{dir: dir, claim: claim, root: root, read: read}
	if err := s.checkLeftovers(); err != nil {
		_ = root.Close() // Abort would remove the leftovers.
		claim.release()
		return nil, err
	}
	if err := s.prepare(); err != nil {
		s.Abort()
		return nil, err
	}
	return s, nil
}

// prepare undoes whatever a killed run has left behind, and finds the files of the last whole one.
func (s *Stage) prepare() error {
	if err := s.rollBack(); err != nil {
		return err
	}
	if err := s.root.RemoveAll(stagingDir); err != nil {
		return err
	}
	return s.findEarlier()
}

// Create starts a file, which must be closed before Commit. The name is relative
// and slash-separated. It returns an *input.Error if the user has a file of that name.
func (s *Stage) Create(name string) (io.WriteCloser, error) {
	if !validName(name) {
		return nil, fmt.Errorf("%q is not a name for a file inside the output folder", name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root == nil {
		return nil, errEnded
	}
	if err := s.checkFree(name); err != nil {
		return nil, err
	}
	staged := path.Join(newDir, name)
	if err := s.root.MkdirAll(path.Dir(staged), 0o777); err != nil {
		return nil, err
	}
	out, err := s.root.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	f := &file{stage: s, name: name, out: out}
	f.buffer = bufio.NewWriterSize(io.MultiWriter(out, &f.sum), 64<<10)
	s.files = append(s.files, f)
	return f, nil
}

// WriteFile stages a whole file.
func (s *Stage) WriteFile(name string, data []byte) error {
	w, err := s.Create(name)
	if err != nil {
		return err
	}
	if _, err := w.Write(data); err != nil {
		_ = w.Close() // It repeats the error.
		return err
	}
	return w.Close()
}

// Abort drops the staged files, and the folders that Begin made. It does nothing
// after Commit, so it can be deferred.
func (s *Stage) Abort() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root != nil {
		s.end()
	}
}

// end cleans up as best it can. The next run removes whatever is left.
func (s *Stage) end() {
	for _, f := range s.files {
		_ = f.out.Close()
	}
	if !s.interrupted() {
		_ = s.root.RemoveAll(stagingDir)
	}
	_ = s.root.Close()
	s.root = nil
	s.claim.release()
}

// checkFree refuses a name that something of the user's stands in the way of.
func (s *Stage) checkFree(name string) error {
	for _, dir := range parents(name) {
		if info, err := s.root.Lstat(dir); err == nil && !info.IsDir() {
			return s.refuse(dir, "ksim needs a plain folder of this name")
		}
	}
	_, err := s.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case s.earlier.has(name):
		return nil
	case s.isRead(name):
		return s.refuseInput(name)
	}
	return s.refuse(name, "ksim did not write this file, and will not overwrite it")
}

func (s *Stage) refuse(name, why string) error {
	return &input.Error{
		File:    filepath.Join(s.dir, filepath.FromSlash(name)),
		Problem: why + "; move it away, or choose another folder with --out",
	}
}

// file is a staged file. Its buffer keeps the first write error until Close.
type file struct {
	buffer *bufio.Writer // nil once closed, as a stage may keep thousands of files
	stage  *Stage
	name   string
	out    *os.File
	sum    checksum

	// These two are guarded by the stage's mutex.
	closed bool
	err    error
}

func (f *file) Write(data []byte) (int, error) {
	if f.buffer == nil {
		return 0, fs.ErrClosed
	}
	return f.buffer.Write(data)
}

func (f *file) Close() error {
	f.stage.mu.Lock()
	defer f.stage.mu.Unlock()
	if !f.closed {
		f.closed = true
		f.err = errors.Join(f.buffer.Flush(), f.out.Close())
		f.buffer = nil
	}
	return f.err
}
