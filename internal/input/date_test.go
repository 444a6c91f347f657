package input

import (
	"testing"
	"time"
)

// An empty result is a refusal.
var dates = map[string]string{
	"2025-03-07":                    "2025-03-07T00:00:00Z",
	"2025/3/7":                      "2025-03-07T00:00:00Z",
	"2025-3-17 9:05":                "2025-03-17T09:05:00Z",
	"2025.3.7 9:5:3.25":             "2025-03-07T09:05:03.25Z",
	"2025-03-07T09:05:03Z":          "2025-03-07T09:05:03Z",
	"2025-3-7T9:05:03+01:00":        "2025-03-07T08:05:03Z",
	"2025-03-07 09:05:03,5-05":      "2025-03-07T14:05:03.5Z",
	"2025-03-07 09:05:03 +0530":     "2025-03-07T03:35:03Z",
	"2025-03-07 09:05:03 +0000 UTC": "2025-03-07T09:05:03Z",
	"2025-03-07 09:05:03 GMT":       "2025-03-07T09:05:03Z",
	"2025/3/7 12:05 AM":             "2025-03-07T00:05:00Z",
	"2025-03-07 9:05:03\u202fpm":    "2025-03-07T21:05:03Z",
	"2025-03-07 09:05:03 CST":       "",
	"2025-17-3":                     "",
	"2025-2-29":                     "",
	"2025-3-179:05":                 "",
	"2025-03-07 24:00":              "",
	"2025-03-07T":                   "",
	"3/7/2025":                      "",
	"2025.3":                        "",
}

func TestParseDate(t *testing.T) {
	for text, want := range dates {
		var got string
		if date, ok := ParseDate(text); ok {
			got = date.UTC().Format(time.RFC3339Nano)
		}
		if got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

func FuzzParseDate(f *testing.F) {
	for text := range dates {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		date, ok := ParseDate(text)
		if !ok {
			return
		}
		if date.Format("2006") != text[:4] {
			t.Errorf("%q is in another year, at %v", text, date)
		}
		const plain = "2006/1/2 15:04:05.999999999"
		if again, _ := ParseDate(date.Format(plain)); again.Format(plain) != date.Format(plain) {
			t.Errorf("%q is %v, which is read back as %v", text, date, again)
		}
	})
}
