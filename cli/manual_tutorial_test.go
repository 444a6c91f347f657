//go:build property

package cli_test

import "testing"

func TestTheTutorialWorks(t *testing.T) {
	follow(t, readPage(t, "docs/guides/tutorial.md"), t.TempDir())
}
