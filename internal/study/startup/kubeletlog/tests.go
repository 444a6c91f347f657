package kubeletlog

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/study/startup"
)

// Test is a named stretch of a log, which ends at End.
type Test struct {
	Name string
	// Node is empty for a test that ran on every node.
	Node string
	// End is in the year 0 if its year is not known.
	End time.Time
}

// endNear returns the test's end. If its year is not known, it takes the year that puts the end nearest to now.
func (t Test) endNear(now startup.Time) startup.Time {
	end := t.End
	near := time.Unix(0, int64(now)).UTC()
	if end.Year() == 0 {
		for year := near.Year() - 1; year <= near.Year()+1; year++ {
			if other := t.End.AddDate(year, 0, 0); other.Sub(near).Abs() < end.Sub(near).Abs() {
				end = other
			}
		}
	}
	return startup.Time(end.UnixNano())
}

// ParseTests reads flags of the form NAME=END.
func ParseTests(flags []string) ([]Test, error) {
	var tests []Test
	for _, flag := range flags {
		split := strings.LastIndexByte(flag, '=')
		end, valid := parseEnd(flag[split+1:])
		if split < 1 || !valid {
			return nil, &input.Error{File: "--test " + flag,
				Problem: `want NAME=END, with an end such as 2019-08-20T23:45:00Z, "0820 23:45:00" or "Aug 20 23:45:00"`}
		}
		name := flag[:split]
		if slices.ContainsFunc(tests, func(t Test) bool { return t.Name == name || t.End.Equal(end) }) {
			return nil, input.Errorf("another test has this name or this end; give each its own").In("--test " + flag)
		}
		tests = append(tests, Test{Name: name, End: end})
	}
	return tests, nil
}

func parseEnd(text string) (time.Time, bool) {
	text = strings.TrimSpace(text)
	// A day with no time does not say whether the test ended as it began or as it ended.
	if end, ok := input.ParseDate(text); ok && strings.Contains(text, ":") {
		return end, yearInRange(end.Year())
	}
	for _, layout := range []string{"0102 15:04:05", time.Stamp} {
		if end, err := time.Parse(layout, text); err == nil {
			return end, true
		}
	}
	return time.Time{}, false
}

// buildLogMark matches the time of an INFO line, or the tag that a result follows.
var buildLogMark = regexp.MustCompile(`(\w{3} +\d+ [\d:.]+): INFO:|\[Result:(?:Performance|TimeSeries)\]`)

// ReadBuildLog finds the tests in the output of Kubernetes' node benchmarks. A test prints
// its result as JSON after a tag, and ended at the time of that INFO line, unless a label says when.
func ReadBuildLog(path string) ([]Test, error) {
	const maxMiB = 256
	file, err := os.Open(path)
	if err != nil {
		return nil, input.Unreadable(path, err)
	}
	defer file.Close()
	text, bad := input.ReadText(file, maxMiB, "name the tests with --test instead")
	if bad != nil {
		return nil, bad.In(path)
	}
	var tests []Test
	var lastInfo []byte
	for _, match := range buildLogMark.FindAllSubmatchIndex(text, -1) {
		if match[2] >= 0 {
			lastInfo = text[match[2]:match[3]]
			continue
		}
		test, problem := parseResult(text[match[1]:], string(lastInfo))
		if problem != "" {
			return nil, &input.Error{File: path, Line: 1 + bytes.Count(text[:match[0]], []byte("\n")), Problem: problem}
		}
		if !slices.ContainsFunc(tests, func(t Test) bool { return t.Name == test.Name && t.Node == test.Node }) {
			tests = append(tests, test)
		}
	}
	if len(tests) == 0 {
		const problem = "found no [Result:Performance] or [Result:TimeSeries]; name the tests with --test"
		return nil, &input.Error{File: path, Problem: problem}
	}
	return tests, nil
}

func parseResult(text []byte, lastInfo string) (_ Test, problem string) {
	var result struct {
		Labels struct{ Test, Node, Timestamp string }
	}
	if err := json.NewDecoder(bytes.NewReader(text)).Decode(&result); err != nil {
		return Test{}, "the result is not sound JSON: " + err.Error()
	}
	test := Test{Name: result.Labels.Test, Node: result.Labels.Node}
	var timed bool
	if seconds, err := strconv.ParseInt(result.Labels.Timestamp, 10, 64); err == nil {
		test.End = time.Unix(seconds, 0).UTC()
		timed = yearInRange(test.End.Year())
	} else {
		test.End, timed = parseEnd(lastInfo)
	}
	switch {
	case test.Name == "":
		problem = `the result has no label "test"`
	case !timed:
		problem = `the result has no time; want a line such as "Aug 20 23:45:00.000: INFO:" before it`
	}
	return test, problem
}
