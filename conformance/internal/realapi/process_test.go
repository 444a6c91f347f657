package realapi

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAProgramThatEndsStopsTheOthersAndSaysWhy(t *testing.T) {
	dir := t.TempDir()
	for name, script := range map[string]string{"stays": "exec sleep 600", "fails": "echo no such flag; exit 1"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	p := processes{bin: dir, dir: dir, cancel: cancel}
	defer p.Stop()
	if err := errors.Join(p.start(ctx, "stays"), p.start(ctx, "fails")); err != nil {
		t.Fatal(err)
	}
	p.running.Wait()
	if cause := context.Cause(ctx).Error(); !strings.HasPrefix(cause, "fails ended") || !strings.HasSuffix(cause, "no such flag") {
		t.Errorf("the cause is %q", cause)
	}
}
