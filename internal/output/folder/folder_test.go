package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/input"
)

// tree maps names to contents. A folder's name ends in a slash.
type tree map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, dir string) tree {
	t.Helper()
	got := tree{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if d.IsDir() {
			got[name+"/"] = ""
			return nil
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		got[name] = string(data)
		return err
	}))
	return got
}

func wantTree(t *testing.T, got, want tree) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("folder (-want +got):\n%s", diff)
	}
}

func wantOutput(t *testing.T, dir string, want tree) {
	t.Helper()
	got := read(t, dir)
	delete(got, manifestName)
	wantTree(t, got, want)
}

func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an input error with %q", err, words)
	}
}

func begin(t *testing.T, dir string) *Stage {
	t.Helper()
	s, err := Begin(dir)
	must(t, err)
	t.Cleanup(s.Abort)
	return s
}

func run(dir string, files tree) error {
	s, err := Begin(dir)
	if err != nil {
		return err
	}
	defer s.Abort()
	for name, text := range files {
		if err := s.WriteFile(name, []byte(text)); err != nil {
			return err
		}
	}
	return s.Commit()
}

func put(t *testing.T, dir, name, text string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
}

func TestARunReplacesOnlyTheEarlierRun(t *testing.T) {
	dir := t.TempDir()
	must(t, run(dir, tree{"a": "1", "gone": "1", "plots/x.png": "1", "more/y": "1"}))
	put(t, dir, "more/notes", "mine")
	must(t, os.Remove(filepath.Join(dir, "gone")))
	must(t, run(dir, tree{"a": "2"}))
	wantOutput(t, dir, tree{"a": "2", "more/": "", "more/notes": "mine"})
}

func TestTheManifestIsSorted(t *testing.T) {
	dir := t.TempDir()
	s := begin(t, dir)
	must(t, s.WriteFile("b c", []byte("123456789")))
	must(t, s.WriteFile("a", nil))
	must(t, s.Commit())
	// cbf43926 is the published check value of CRC-32.
	want := manifestHeader + "00000000 0 \"a\"\ncbf43926 9 \"b c\"\n"
	wantTree(t, read(t, dir), tree{"a": "", "b c": "123456789", manifestName: want})
}

func TestTheUsersFilesAreNeverLost(t *testing.T) {
	for _, tc := range []struct{ name, text, words string }{
		{"scenario.toml", "mine", "did not write"},
		{"plots", "mine", "plain folder"},
		{"old", "edit", "has changed"},
		{manifestName, "00000000 0 \"../x\"\n", "damaged"},
	} {
		for _, duringRun := range []bool{false, true} {
			dir := t.TempDir()
			must(t, run(dir, tree{"old": "same"}))
			want := read(t, dir)
			want[tc.name] = tc.text
			if duringRun {
				s := begin(t, dir)
				must(t, s.WriteFile("scenario.toml", nil))
				must(t, s.WriteFile("plots/x", nil))
				put(t, dir, tc.name, tc.text)
				wantRefusal(t, s.Commit(), tc.words)
			} else {
				put(t, dir, tc.name, tc.text)
				wantRefusal(t, run(dir, tree{"scenario.toml": "", "plots/x": ""}), tc.words)
			}
			wantTree(t, read(t, dir), want)
		}
	}
}

func TestAbortLeavesNoTrace(t *testing.T) {
	base := t.TempDir()
	s := begin(t, filepath.Join(base, "results", "x"))
	_, err := s.Create("plots/open")
	must(t, err)
	s.Abort()
	wantTree(t, read(t, base), tree{})
	if s.Commit() == nil || s.WriteFile("a", nil) == nil {
		t.Error("an aborted stage is still usable")
	}
}

func TestAFailedCommitKeepsTheEarlierRun(t *testing.T) {
	for name, spoil := range map[string]func(*Stage){
		"open file": func(s *Stage) { _, _ = s.Create("c") },
		"failed write": func(s *Stage) {
			w, _ := s.Create("c")
			_ = w.(*file).out.Close()
			_, _ = w.Write([]byte("x"))
			_ = w.Close()
		},
		"failed sync": func(s *Stage) { _ = s.root.Remove(newDir + "/b") },
		"failed move": func(s *Stage) { _ = s.root.WriteFile(oldDir, nil, 0o666) },
	} {
		dir := t.TempDir()
		must(t, run(dir, tree{"a": "1", "plots/x": "1"}))
		before := read(t, dir)
		s := begin(t, dir)
		for _, file := range []string{"a", "other/y", "b"} {
			must(t, s.WriteFile(file, []byte("2")))
		}
		spoil(s)
		if s.Commit() == nil {
			t.Errorf("%s: the commit succeeded", name)
		}
		wantTree(t, read(t, dir), before)
	}
}

func TestTheNextRunCleansUpAfterAKilledCommit(t *testing.T) {
	dir := t.TempDir()
	must(t, run(dir, tree{"a": "123456789", "b": "1"}))
	put(t, dir, manifestName, "00000000 0 \"a\"\n"+read(t, dir)[manifestName])
	put(t, dir, lockName, "")
	must(t, os.MkdirAll(filepath.Join(dir, newDir), 0o777))
	put(t, dir, newDir+"/c", "half")
	must(t, run(dir, tree{"c": "2"}))
	wantOutput(t, dir, tree{"c": "2"})
}

// killAfter does some steps of a commit and then stops as a killed process would.
// It reports whether those were all.
func killAfter(t *testing.T, steps int, dir string, files tree) (done bool) {
	t.Helper()
	s := begin(t, dir)
	var staged manifest
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(t, s.WriteFile(name, []byte(files[name])))
		staged = append(staged, entry{name, s.files[len(staged)].sum})
	}
	all := s.steps(staged)
	for _, step := range all[:steps] {
		must(t, step())
	}
	must(t, errors.Join(s.root.Close(), s.claim.lock.Unlock()))
	s.root = nil
	return steps == len(all)
}

func TestAKillAtAnyStepOfACommitLosesNothing(t *testing.T) {
	earlier := tree{"a": "1", "same": "0", seal: "1", "z": "1"}
	later := tree{"b": "2", "same": "0", seal: "2", "z": "2"}
	for steps, done := 0, false; !done; steps++ {
		dir := t.TempDir()
		must(t, run(dir, earlier))
		done = killAfter(t, steps, dir, later)

		visible := read(t, dir)
		maps.DeleteFunc(visible, func(name, _ string) bool { return strings.HasPrefix(name, reservedPrefix) })
		if visible[seal] != "" && !maps.Equal(visible, earlier) && !maps.Equal(visible, later) {
			t.Errorf("after %d steps, the folder has its seal and is not whole: %v", steps, visible)
		}

		begin(t, dir).Abort()
		if done {
			wantOutput(t, dir, later)
		} else {
			wantOutput(t, dir, earlier)
		}
		must(t, run(dir, tree{"c": "3"}))
		wantOutput(t, dir, tree{"c": "3"})
	}
}

func TestRecoveryKeepsAFileThatTheUserHasAddedSince(t *testing.T) {
	dir := t.TempDir()
	must(t, run(dir, tree{"a": "1"}))
	killAfter(t, 4, dir, tree{"a": "2"})
	put(t, dir, "a", "mine")
	wantRefusal(t, run(dir, tree{"c": "3"}), "a run was killed here")
	must(t, os.Rename(filepath.Join(dir, "a"), filepath.Join(dir, "b")))
	begin(t, dir).Abort()
	wantOutput(t, dir, tree{"a": "1", "b": "mine"})
}

func TestTwoRunsDoNotMix(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	first := begin(t, dir)
	wantRefusal(t, run(dir, tree{"a": ""}), "another run")
	first.Abort()

	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			id := fmt.Sprint(i)
			for range 30 {
				if err := run(dir, tree{"id": id, id: ""}); err != nil {
					wantRefusal(t, err, "cannot be the output folder")
				}
			}
		})
	}
	wg.Wait()
	id := read(t, dir)["id"]
	wantOutput(t, dir, tree{"id": id, id: ""})
}

func TestFilesCanBeWrittenConcurrently(t *testing.T) {
	dir := t.TempDir()
	s := begin(t, dir)
	want := tree{"plots/": ""}
	var wg sync.WaitGroup
	for i := range 20 {
		name := fmt.Sprint("plots/", i)
		want[name] = name
		wg.Go(func() {
			if err := s.WriteFile(name, []byte(name)); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	must(t, s.Commit())
	wantOutput(t, dir, want)
}

func TestBadNamesAreRefused(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "file", "")
	wantRefusal(t, run(filepath.Join(dir, "file"), nil), "cannot be the output folder")
	s := begin(t, dir)
	must(t, s.WriteFile("twice", nil))
	for _, name := range []string{"twice", "", ".", "../x", "a/../../x", "/x", `..\x`, "c:x", manifestName} {
		if s.WriteFile(name, nil) == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestSafeName(t *testing.T) {
	for text, want := range map[string]string{
		"bind-throttle":         "bind-throttle",
		"v1.37 at 50% / Zürich": "v1.37-at-50-Zürich",
		"../../etc":             "etc",
		`C:\x`:                  "C-x",
		"..":                    "run",
		"NUL.txt":               "_NUL.txt",
		strings.Repeat("一", 50): strings.Repeat("一", 33),
	} {
		if got := SafeName(text); got != want {
			t.Errorf("SafeName(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAClosedFileKeepsNoBuffer(t *testing.T) {
	s, err := Begin(t.TempDir())
	must(t, err)
	defer s.Abort()
	w, err := s.Create("a")
	must(t, err)
	must(t, w.Close())
	if s.files[0].buffer != nil {
		t.Error("the buffer outlived Close")
	}
	if _, err := w.Write([]byte("late")); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("a write after Close gave %v", err)
	}
}
