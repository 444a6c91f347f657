package cron

import (
	"testing"
	"time"
)

// FuzzParse holds that a schedule is refused, or else always moves time forward.
func FuzzParse(f *testing.F) {
	for _, text := range []string{"0 2 * * *", "*/5 1-3,7 ? jan MON", "0 0 29 2 *", "0 0 30 2 *", "@every 90s", "@daily", "TZ=", ""} {
		f.Add(text, uint32(86400))
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		s, err := Parse(text)
		if err != nil {
			return
		}
		after := time.Duration(seconds) * time.Second
		if next, due := s.Next(after); !due || next <= after {
			t.Errorf("after %v comes %v (due: %v)", after, next, due)
		}
	})
}
