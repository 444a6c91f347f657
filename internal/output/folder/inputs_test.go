package folder

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnInputThatAKilledRunLeftStays(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, newDir, "pods.csv")
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Begin(dir, info); err == nil || !strings.Contains(err.Error(), "the command reads this file") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(path); err != nil {
		t.Error(err)
	}
}
