package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/ksim/ksim/internal/input"
)

// claim is the sole right to write to a folder. It rests on a lock of the
// operating system, which a killed run cannot leave held.
type claim struct {
	lock *flock.Flock
	// made lists the folders that did not exist before, innermost first.
	made []string
}

func claimFolder(dir string) (*claim, error) {
	c := &claim{lock: flock.New(filepath.Join(dir, lockName), flock.SetPermissions(0o666))}
	for d := filepath.Clean(dir); d != filepath.Dir(d); d = filepath.Dir(d) {
		if _, err := os.Lstat(d); errors.Is(err, fs.ErrNotExist) {
			c.made = append(c.made, d)
		}
	}
	// A run that is just ending may remove the lock file or a folder under our feet.
	err := fs.ErrNotExist
	for try := 0; try < 10 && errors.Is(err, fs.ErrNotExist); try++ {
		err = c.take(dir)
	}
	if err != nil {
		c.removeMade()
		return nil, unusable(dir, err)
	}
	return c, nil
}

func (c *claim) take(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	locked, err := c.lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		return errors.New("another run is writing to it")
	}
	// The lock is worth nothing if its last holder removed the file after it was opened here.
	held, errHeld := c.lock.Stat()
	named, errNamed := os.Stat(c.lock.Path())
	if errHeld != nil || errNamed != nil || !os.SameFile(held, named) {
		return errors.Join(fs.ErrNotExist, c.lock.Unlock())
	}
	return nil
}

func (c *claim) release() {
	// The file is removed while it is still locked, since afterwards another run might hold it.
	// Windows refuses to remove an open file, which also makes it safe to try again there.
	err := os.Remove(c.lock.Path())
	_ = c.lock.Unlock()
	if err != nil {
		_ = os.Remove(c.lock.Path())
	}
	c.removeMade()
}

// removeMade removes the new folders that are empty.
func (c *claim) removeMade() {
	for _, dir := range c.made {
		_ = os.Remove(dir)
	}
}

func unusable(dir string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &input.Error{File: dir, Problem: fmt.Sprintf("cannot be the output folder: %v; choose another with --out", err)}
}
