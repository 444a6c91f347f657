package folder

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Commit replaces an earlier run's files by the staged ones, and ends the stage.
// If it fails, it puts the folder back as it was.
func (s *Stage) Commit() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root == nil {
		return errEnded
	}
	defer s.end()

	// The user may have touched the folder during the run, so check it all again.
	if err := s.findEarlier(); err != nil {
		return err
	}
	var staged manifest
	for _, f := range s.files {
		if !f.closed {
			return fmt.Errorf("%s is still being written", f.name)
		}
		if f.err != nil {
			return fmt.Errorf("writing %s: %w", f.name, f.err)
		}
		if err := s.checkFree(f.name); err != nil {
			return err
		}
		staged = append(staged, entry{f.name, f.sum})
	}
	if err := s.syncStaged(); err != nil {
		return err
	}
	if err := s.swap(staged); err != nil {
		return errors.Join(err, s.rollBack())
	}
	return nil
}

// syncStaged puts the new files on the disk. Otherwise a power cut could leave the old files
// removed and the new ones empty. It syncs many at once, since they then share the wait.
func (s *Stage) syncStaged() error {
	var group errgroup.Group
	group.SetLimit(32)
	for _, f := range s.files {
		group.Go(func() error { return s.sync(path.Join(newDir, f.name), os.O_WRONLY) })
	}
	return group.Wait()
}

func (s *Stage) sync(name string, mode int) error {
	f, err := s.root.OpenFile(name, mode, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// swap takes all old files out before it moves any new one in, so that a run which is killed
// halfway leaves no mixture. Meanwhile the manifest lists both sets, so that none seems the user's.
func (s *Stage) swap(staged manifest) error {
	for _, step := range s.steps(staged) {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stage) steps(staged manifest) []func() error {
	steps := []func() error{
		func() error { return s.writeManifest(outgoingName, slices.Concat(s.kept, s.earlier)) },
		func() error { return s.writeManifest(incomingName, staged) },
		func() error { return s.writeManifest(manifestName, slices.Concat(s.kept, s.earlier, staged)) },
	}
	for _, e := range slices.Backward(sealLast(s.earlier)) {
		steps = append(steps, func() error { return s.move(e.name, path.Join(oldDir, e.name)) })
	}
	for _, e := range sealLast(staged) {
		steps = append(steps, func() error { return s.move(path.Join(newDir, e.name), e.name) })
	}
	return append(steps,
		func() error { return s.writeManifest(manifestName, slices.Concat(s.kept, staged)) },
		func() error {
			err := s.root.Remove(incomingName)
			_ = s.sync(".", os.O_RDONLY) // Not every system can sync a folder.
			return err
		},
	)
}

// sealLast orders files so that a folder with the seal in it has all the others.
func sealLast(m manifest) manifest {
	if i := slices.IndexFunc(m, func(e entry) bool { return e.name == seal }); i >= 0 {
		return slices.Concat(m[:i], m[i+1:], m[i:i+1])
	}
	return m
}

// interrupted reports whether a swap has begun and not ended. The staging folder
// may then hold the only copy of the earlier files.
func (s *Stage) interrupted() bool { return s.exists(incomingName) }

func (s *Stage) exists(name string) bool {
	_, err := s.root.Lstat(name)
	return err == nil
}

// rollBack undoes a swap that failed or was killed. It can itself be killed and begun again.
func (s *Stage) rollBack() error {
	if !s.interrupted() {
		return nil
	}
	incoming, errIn := s.readManifest(incomingName)
	outgoing, errOut := s.readManifest(outgoingName)
	if err := errors.Join(errIn, errOut); err != nil {
		return err
	}
	if !s.exists(outgoingName) { // All but the last step has been done.
		return s.root.Remove(incomingName)
	}
	for _, e := range slices.Backward(sealLast(incoming)) {
		staged := path.Join(newDir, e.name)
		// An earlier file that has not been taken out may have the same name and contents.
		isEarlier := slices.Contains(outgoing, e) && !s.exists(path.Join(oldDir, e.name))
		if isEarlier || s.exists(staged) {
			continue
		}
		if sum, err := s.checksumOf(e.name); err == nil && sum == e.sum {
			if err := s.move(e.name, staged); err != nil {
				return err
			}
		}
	}
	for _, e := range sealLast(outgoing) {
		old := path.Join(oldDir, e.name)
		if !s.exists(old) {
			continue
		}
		if s.exists(e.name) {
			return s.refuse(e.name, "a run was killed here, and this file stands where an earlier one must be put back")
		}
		if err := s.move(old, e.name); err != nil {
			return err
		}
	}
	// Renaming needs no space, so this works on a full disk.
	if err := s.root.Rename(outgoingName, manifestName); err != nil {
		return err
	}
	if len(outgoing) == 0 {
		_ = s.root.Remove(manifestName) // An empty list does no harm.
	}
	return s.root.Remove(incomingName)
}

// move renames a file, and removes the folders that this leaves empty.
func (s *Stage) move(from, to string) error {
	if err := s.root.MkdirAll(path.Dir(to), 0o777); err != nil {
		return err
	}
	if err := s.root.Rename(from, to); err != nil {
		return err
	}
	for _, dir := range slices.Backward(parents(from)) {
		if info, err := s.root.Lstat(dir); err == nil && info.IsDir() {
			_ = s.root.Remove(dir) // This fails, as it should, if the folder holds more.
		}
	}
	return nil
}
