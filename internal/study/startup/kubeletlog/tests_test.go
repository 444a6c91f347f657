package kubeletlog

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ksim/ksim/internal/input"
)

// FuzzTests holds that a build log or a flag gives tests with a name and an end, or is refused as bad input.
func FuzzTests(f *testing.F) {
	f.Add(`Aug 20 23:45:00.000: INFO: [Result:Performance] {"labels": {"test": "a", "node": "n"}}`)
	f.Add(`[Result:TimeSeries] {"labels": {"test": "a", "timestamp": "1566344700"}}`)
	f.Add("warm=2019-08-20T23:45:00Z")
	path := filepath.Join(f.TempDir(), "build-log.txt")
	f.Fuzz(func(t *testing.T, text string) {
		check := func(tests []Test, err error) {
			if _, refused := errors.AsType[*input.Error](err); !refused && (err != nil || len(tests) == 0) {
				t.Fatalf("got %v, %v", tests, err)
			}
			for _, test := range tests {
				if test.Name == "" || test.endNear(second(0)) <= 0 {
					t.Errorf("%+v has no name, or no end", test)
				}
			}
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		check(ReadBuildLog(path))
		check(ParseTests([]string{text}))
	})
}
