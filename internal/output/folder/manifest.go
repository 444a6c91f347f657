package folder

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

const (
	manifestHeader = "# The files that ksim wrote here, and may replace: CRC-32, bytes, name.\n"
	entryFormat    = "%08x %d %q\n"
)

// checksum shows whether a file has been edited. It need not resist forgery.
type checksum struct {
	crc  uint32
	size int64
}

func (c *checksum) Write(p []byte) (int, error) {
	c.crc = crc32.Update(c.crc, crc32.IEEETable, p)
	c.size += int64(len(p))
	return len(p), nil
}

type entry struct {
	name string
	sum  checksum
}

// manifest lists files that ksim wrote. After a killed commit, a name may stand twice.
type manifest []entry

func (m manifest) has(name string) bool {
	return slices.ContainsFunc(m, func(e entry) bool { return e.name == name })
}

// earlierFiles returns the listed files that still exist. One that was edited is an
// error: removing it would lose work, and keeping it would mix two runs.
func (s *Stage) earlierFiles() (manifest, error) {
	listed, err := s.readManifest(manifestName)
	if err != nil {
		return nil, err
	}
	var found manifest
	for _, e := range listed {
		info, err := s.root.Lstat(e.name)
		if errors.Is(err, fs.ErrNotExist) || found.has(e.name) {
			continue
		}
		if err != nil || !info.Mode().IsRegular() {
			return nil, s.refuse(e.name, "this is no longer the plain file that ksim wrote")
		}
		e.sum, err = s.checksumOf(e.name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(listed, e) {
			return nil, s.refuse(e.name, "this file has changed since ksim wrote it, and a new run would lose the change")
		}
		found = append(found, e)
	}
	return found, nil
}

func (s *Stage) checksumOf(name string) (checksum, error) {
	var sum checksum
	f, err := s.root.Open(name)
	if err != nil {
		return sum, err
	}
	defer f.Close()
	_, err = io.Copy(&sum, f)
	return sum, err
}

func (s *Stage) readManifest(name string) (manifest, error) {
	data, err := s.root.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var m manifest
	for line := range strings.Lines(string(data)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		var e entry
		_, err := fmt.Sscanf(line, entryFormat, &e.sum.crc, &e.sum.size, &e.name)
		if err != nil || !validName(e.name) {
			return nil, s.refuse(name, "this list of ksim's own files is damaged")
		}
		m = append(m, e)
	}
	return m, nil
}

func (s *Stage) writeManifest(name string, m manifest) error {
	text := []byte(manifestHeader)
	byName := func(a, b entry) int { return strings.Compare(a.name, b.name) }
	for _, e := range slices.SortedStableFunc(slices.Values(m), byName) {
		text = fmt.Appendf(text, entryFormat, e.sum.crc, e.sum.size, e.name)
	}
	const draft = stagingDir + "/manifest"
	if err := s.root.MkdirAll(stagingDir, 0o777); err != nil {
		return err
	}
	if err := s.root.WriteFile(draft, text, 0o666); err != nil {
		return err
	}
	if err := s.sync(draft, os.O_WRONLY); err != nil {
		return err
	}
	return s.root.Rename(draft, name)
}
