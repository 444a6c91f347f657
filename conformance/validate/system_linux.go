package main

import (
	"os"
	"strings"
)

// loadAverage covers the last minute. It is empty if it is not known.
func loadAverage() string {
	text, err := os.ReadFile("/proc/loadavg")
	if err != nil {
		return ""
	}
	minute, _, _ := strings.Cut(string(text), " ")
	return minute
}
