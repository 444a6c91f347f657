//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The text never ends, so the command can end only by heeding the signal in the middle of its reading.
func TestCtrlCEndsAnImportThatIsStillReading(t *testing.T) {
	dir := t.TempDir()
	scenario := filepath.Join(dir, "s.toml")
	if err := os.WriteFile(scenario, []byte("[import]\npaths = ['/dev/stdin']\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	out := filepath.Join(dir, "out")
	for _, args := range [][]string{{"import", "-"}, {"run", scenario}} {
		command := exec.CommandContext(t.Context(), "ksim", append(args, "--out", out)...)
		stdin, err := command.StdinPipe()
		if err != nil {
			t.Fatal(err)
		}
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		// This is more than a pipe holds, so the command has begun to read by the time it is written.
		if _, err := stdin.Write([]byte(strings.Repeat("kind: Secret\n---\n", 20_000))); err != nil {
			t.Fatal(err)
		}
		if err := command.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		err = command.Wait()
		if _, statErr := os.Stat(out); command.ProcessState.ExitCode() != 130 || statErr == nil {
			t.Errorf("%v: got %v, want exit code 130 and no folder", args, err)
		}
	}
}
