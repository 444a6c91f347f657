package input

import (
	"regexp"
	"strings"
	"time"
)

var (
	// Only a date with the year first says which number is the month.
	yearFirst = regexp.MustCompile(`^\d{4}([-/]\d\d?[-/]|\.\d\d?\.)\d\d?`)
	// dateMarks drops the differences that mean nothing. Newer systems put a narrow space before AM and PM.
	dateMarks   = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "GMT", "UTC", "am", "AM", "pm", "PM")
	dateLayouts = layouts()
)

// layouts lists the most usual first. Each also takes numbers with a leading zero, and decimals of a second.
func layouts() []string {
	var all []string
	for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " Z07", " UTC", " -0700 UTC"} {
		for _, clock := range []string{"15:4:5", "15:4", "3:4:5 PM", "3:4 PM"} {
			all = append(all, "2006-1-2 "+clock+zone)
		}
	}
	return all
}

// BeginsAsDate reports whether a text begins with a year, a month and a day.
func BeginsAsDate(text string) bool { return yearFirst.MatchString(text) }

// ParseDate reads a date with the year first, and perhaps a time of day. With no offset, it is in UTC.
func ParseDate(text string) (time.Time, bool) {
	day := yearFirst.FindString(text)
	if day == "" {
		return time.Time{}, false
	}
	clock := dateMarks.Replace(text[len(day):])
	switch {
	case clock == "":
		clock = " 0:0"
	case clock[0] == 'T':
		clock = " " + clock[1:]
	}
	text = strings.ReplaceAll(strings.ReplaceAll(day, "/", "-"), ".", "-") + clock
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}
