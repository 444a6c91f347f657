package sweep

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input"
)

const (
	// format rises when the files of a store change their layout or meaning.
	format       = 1
	storeName    = "runs"
	identityName = "sweep.json"
	draftPrefix  = ".draft-"
	// rerunName is the store, inside another, of builds that disagree with those of the outer one.
	rerunName = "rerun"
)

// Store is the folder of a sweep's finished runs. Any number of processes may use
// it at once. It needs no lock, since every writer of a name writes the same results.
type Store struct {
	*Sweep
	// Dir is runs/ in the output folder, or a folder inside that.
	Dir string
	// stamp is written in every run's file, so that a file of another sweep is recognised.
	stamp string
}

// Open makes or reopens the store in an output folder. It returns an *input.Error
// if that holds the runs of another sweep.
func (s *Sweep) Open(ctx context.Context, outDir string) (*Store, error) {
	dir := filepath.Join(outDir, storeName)
	for {
		st, err := s.open(dir)
		if err != nil {
			return nil, err
		}
		difference, err := st.join(ctx)
		if err != nil || difference == "" {
			return st, err
		}
		rerun := filepath.Join(dir, rerunName)
		s.Say(fmt.Sprintf("The runs in %s are from %s. They stay as they are, and all runs are done again in %s.",
			dir, difference, rerun))
		dir = rerun
	}
}

// Kept returns the folder of a sweep's runs in an output folder, if there is one.
func Kept(outDir string) (dir string, exists bool) {
	dir = filepath.Join(outDir, storeName)
	_, err := os.Stat(filepath.Join(dir, identityName))
	return dir, err == nil
}

func (s *Sweep) open(dir string) (*Store, error) {
	st := &Store{Sweep: s, Dir: dir}
	if err := os.MkdirAll(st.Dir, 0o777); err != nil {
		return nil, input.Errorf("cannot make the folder for the runs: %v; choose another with --out", err)
	}
	// Listing comes first: another shard writes the identity before any other file.
	names, err := st.list()
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(names, func(name string) bool { return !isDraft(name) }) {
		if err := st.writeJSON(identityName, s.identity); err != nil {
			return nil, err
		}
	}
	var earlier identity
	err = st.readJSON(identityName, &earlier)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, st.refuse("there is no " + identityName + " to say what they are")
	}
	if err != nil {
		return nil, err
	}
	if change := s.identity.change(earlier); change != "" {
		return nil, st.refuse(change)
	}
	st.stamp = earlier.Stamp
	return st, nil
}

func (st *Store) refuse(why string) error {
	return &input.Error{File: st.Dir, Problem: "the results here cannot be mixed with this sweep's: " + why +
		"; remove this folder to start again, or choose another with --out"}
}

func (st *Store) list() ([]string, error) {
	dir, err := os.Open(st.Dir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

func isDraft(name string) bool { return strings.HasPrefix(name, draftPrefix) }

// WriteFile makes a file appear in the store whole or not at all.
func (st *Store) WriteFile(name string, data []byte) error {
	draft := filepath.Join(st.Dir, draftPrefix+rand.Text())
	path := filepath.Join(st.Dir, name)
	f, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	_, err = f.Write(data)
	err = errors.Join(err, f.Sync(), f.Close())
	if err != nil {
		return err
	}
	err = os.Rename(draft, path)
	if err != nil {
		// Another process may have written the same, finished the sweep, and removed the drafts.
		if there, _ := os.ReadFile(path); bytes.Equal(there, data) {
			return nil
		}
	}
	return err
}

func (st *Store) readJSON(name string, value any) error {
	data, err := os.ReadFile(filepath.Join(st.Dir, name))
	if err == nil && json.Unmarshal(data, value) != nil {
		return st.refuse(name + " is damaged")
	}
	return err
}

func (st *Store) writeJSON(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return st.WriteFile(name, append(data, '\n'))
}

// removeDrafts clears up after killed processes, as best it can.
func (st *Store) removeDrafts() {
	names, _ := st.list()
	for _, name := range names {
		if isDraft(name) {
			_ = os.Remove(filepath.Join(st.Dir, name))
		}
	}
}
