package manifest

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input"
)

var fileBounds = input.Bounds{MiB: 8 << 10, Advice: "split it, for example into a file for each namespace"}

func (r *reader) readSource(from Source) error {
	if from.Stream == nil {
		return r.readPath(from.Path, false)
	}
	err := r.readFile(from.Path, from.Stream)
	if err == nil && from.Lacks != nil {
		for _, problem := range from.Lacks() {
			r.warnf(place{file: from.Path}, "%s", problem)
		}
	}
	return err
}

func (r *reader) readPath(path string, isInFolder bool) error {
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
	if how, needsRendering := renderers[filepath.Base(path)]; needsRendering {
		return unrendered(path, how)
	}
	before := r.decoded
	err = r.readFile(path, f)
	if bad, ok := errors.AsType[*input.Error](err); ok && isInFolder && r.decoded == before && r.isDispensable(path) {
		r.warnf(place{file: path, line: bad.Line}, "passed over, since it shows no kind that ksim imports and cannot be read: %s", bad.Problem)
		return nil
	}
	return err
}

func (r *reader) readFile(path string, f io.Reader) error {
	unzipped, _, err := fileBounds.Open(f)
	if err != nil {
		return input.Unreadable(path, err)
	}
	text := bufio.NewReader(unzipped)
	start, err := text.Peek(len(snapshotStart))
	if err != nil && !errors.Is(err, io.EOF) {
		return input.Unreadable(path, err)
	}
	r.Files++
	if string(start) == snapshotStart {
		return r.readSnapshot(path, text)
	}
	return r.readDocuments(path, text)
}

// isDispensable is for a file that could not be read.
func (r *reader) isDispensable(path string) bool {
	f, err := r.open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	text, _, err := fileBounds.Open(f)
	return err == nil && holdsOnlySkipped(path, text)
}

// renderer is a tool whose files mean other objects than they show.
type renderer struct{ what, command string }

var (
	kustomization = renderer{"a kustomize folder", "kubectl kustomize"}
	renderers     = map[string]renderer{
		"kustomization.yaml": kustomization, "kustomization.yml": kustomization, "Kustomization": kustomization,
		"Chart.yaml": {"a Helm chart", "helm template"},
	}
)

// unrendered refuses the folder that a file is in.
func unrendered(file string, by renderer) error {
	dir := filepath.Dir(file)
	if strings.ContainsAny(dir, " \t$&;()*?") {
		dir = "'" + dir + "'"
	}
	return input.Errorf("belongs to %s, whose files are not yet what a cluster gets; run %s %s | ksim import -",
		by.what, by.command, dir).In(file)
}

func (r *reader) readFolder(dir string, folder fs.ReadDirFile) error {
	entries, err := folder.ReadDir(-1)
	if err != nil {
		return input.Unreadable(dir, err)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, entry := range entries {
		if how, needsRendering := renderers[entry.Name()]; needsRendering && !entry.IsDir() {
			return unrendered(filepath.Join(dir, entry.Name()), how)
		}
	}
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
		return r.readPath(path, true)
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
