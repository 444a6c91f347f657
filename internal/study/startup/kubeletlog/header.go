package kubeletlog

import (
	"bytes"
	"strconv"
	"time"

	"github.com/ksim/ksim/internal/study/startup"
)

// maxPrefix is how far into a line its header may begin.
const maxPrefix = 400

type headerShape uint8

const (
	noHeader headerShape = iota
	badHeader
	klogHeader
	jsonHeader
)

// header is a line, taken apart.
type header struct {
	// prefix is what syslog or journald put first. The message of a JSON line is its whole object.
	prefix, message []byte
	stamp           stamp
	// process is the kubelet's id, or 0.
	process int32
}

// findHeader looks for the first word that begins as a klog header does, with a severity and a date, or as JSON does.
func findHeader(line []byte) (header, headerShape) {
	for i := range min(len(line)-5, maxPrefix) {
		switch c := line[i]; {
		case c != 'I' && c != 'W' && c != 'E' && c != 'F' && c != '{':
		case i > 0 && line[i-1] > ' ' && line[i-1] != ':' && line[i-1] < 0x80: // This is inside a word.
		case c != '{':
			if number(line[i+1:i+5]) >= 0 && line[i+5] == ' ' {
				return parseKlog(line[:i], line[i+1:])
			}
		case line[i+1] == '"':
			return parseJSONHeader(line[:i], line[i:])
		}
	}
	return header{}, noHeader
}

// parseKlog reads "0820 23:45:03.396896    3880 kubelet.go:1900] message".
func parseKlog(prefix, text []byte) (header, headerShape) {
	const secondsEnd = len("0820 23:45:03")
	if len(text) <= secondsEnd || text[7] != ':' || text[10] != ':' {
		return header{}, badHeader
	}
	month, day := number(text[:2]), number(text[2:4])
	hour, minute, second := number(text[5:7]), number(text[8:10]), number(text[11:13])
	fraction, rest := decimals(text[secondsEnd:], time.Second)
	end := bytes.IndexByte(rest, ']')
	isDate := month >= 1 && month <= 12 && day >= 1 && day <= longestMonths[month-1]
	isTime := min(hour, minute, second) >= 0 && hour <= 23 && minute <= 59 && second <= 60
	if !isDate || !isTime || end < 0 || rest[0] > ' ' {
		return header{}, badHeader
	}
	h := header{prefix: prefix, message: trimStart(rest[end+1:])}
	sinceMidnight := time.Duration(hour*3600+minute*60+second)*time.Second + fraction
	h.stamp = stamp{month: time.Month(month), day: day, clock: sinceMidnight}
	for rest := trimStart(rest); isDigit(rest[0]); rest = rest[1:] {
		h.process = h.process*10 + int32(rest[0]-'0')
	}
	return h, klogHeader
}

var longestMonths = [12]int{31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// parseJSONHeader reads a line of the kubelet's JSON format, which has the keys ts and msg.
func parseJSONHeader(prefix, object []byte) (header, headerShape) {
	ts := trimStart(after(object, `"ts":`))
	if len(ts) == 0 || !contains(object, `"msg":`) {
		return header{}, noHeader
	}
	at := jsonTime(ts)
	if !yearInRange(at.UTC().Year()) {
		return header{}, badHeader
	}
	return header{prefix: prefix, message: object, stamp: stamp{exact: startup.Time(at.UnixNano())}}, jsonHeader
}

// jsonTime reads the value that text begins with, or returns the zero time. It reads a number by
// its digits where it can, as a float would lose the last of them.
func jsonTime(text []byte) time.Time {
	ts := token(text)
	if text[0] == '"' {
		at, _ := time.Parse(time.RFC3339, string(ts))
		return at
	}
	if at := unixTime(ts); !at.IsZero() {
		return at
	}
	if x, err := strconv.ParseFloat(string(ts), 64); err == nil && x < 1e15 { // It has an exponent.
		return unixTime(strconv.AppendFloat(nil, x, 'f', -1, 64))
	}
	return time.Time{}
}

// unixTime reads milliseconds, or seconds if the number is too small for those.
func unixTime(text []byte) time.Time {
	digits, _, _ := bytes.Cut(text, []byte("."))
	whole, err := strconv.ParseInt(string(digits), 10, 64)
	at := time.UnixMilli(whole)
	unit := time.Millisecond
	if whole < 1e11 {
		at = time.Unix(whole, 0)
		unit = time.Second
	}
	fraction, rest := decimals(text[len(digits):], unit)
	if err != nil || len(rest) > 0 {
		return time.Time{}
	}
	return at.Add(fraction)
}

// decimals reads the point and digits that text may begin with, as a part of unit.
func decimals(text []byte, unit time.Duration) (part time.Duration, rest []byte) {
	if len(text) == 0 || text[0] != '.' {
		return 0, text
	}
	text = text[1:]
	for len(text) > 0 && isDigit(text[0]) {
		unit /= 10
		part += time.Duration(text[0]-'0') * unit
		text = text[1:]
	}
	return part, text
}

// hostOf returns the host that a syslog prefix names. It takes the word before the tag, such as "kubelet[1]:",
// so the date before that may be in any language.
func hostOf(prefix []byte) []byte {
	var previous []byte
	words := 0
	for word := range bytes.FieldsSeq(prefix) {
		// RFC 5424 has "<30>1 DATE HOST TAG", with no colon.
		if words == 2 && prefix[0] == '<' && contains(prefix[:min(len(prefix), 7)], ">1 ") {
			return word
		}
		if words >= 2 && word[len(word)-1] == ':' && !bytes.ContainsAny(previous, ":]") {
			return previous
		}
		previous = word
		words++
	}
	return nil
}

// instantOf reads a prefix that has a whole date and a zone, as `journalctl -o short-iso` writes.
func instantOf(prefix []byte) (time.Time, bool) {
	for word := range bytes.FieldsSeq(prefix) {
		if len(word) < len("2006-01-02T15:04:05Z") || word[10] != 'T' {
			continue
		}
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
			if at, err := time.Parse(layout, string(word)); err == nil && yearInRange(at.Year()) {
				return at, true
			}
		}
	}
	return time.Time{}, false
}
