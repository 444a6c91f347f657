package manifest

import (
	"bufio"
	"bytes"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var typeKey = regexp.MustCompile(`^([\s-]*)"?(apiVersion|kind|metadata|involvedObject)"?:\s*["']?([\w./-]*)`)

// level is what the keys in one column of a text say.
type level struct {
	apiVersions, kinds map[string]bool
	hasMetadata        bool
}

// holdsOnlySkipped reports whether a file that does not parse is sure to have no object of a kind that is imported.
// It goes by the lines that name a kind, and of those by the outermost, since the others are references.
func holdsOnlySkipped(file string, text io.Reader) bool {
	levels := map[int]*level{}
	mentionsMetadata := false
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxPieceMiB<<20)
	for lines.Scan() {
		mentionsMetadata = mentionsMetadata || bytes.Contains(lines.Bytes(), []byte("metadata"))
		match := typeKey.FindSubmatch(lines.Bytes())
		if match == nil {
			continue
		}
		column := len(match[1])
		if levels[column] == nil {
			levels[column] = &level{apiVersions: map[string]bool{}, kinds: map[string]bool{}}
		}
		levels[column].note(string(match[2]), string(match[3]))
	}
	if lines.Err() != nil {
		return false
	}
	found := false
	for _, column := range slices.Sorted(maps.Keys(levels)) {
		if l := levels[column]; len(l.kinds) > 0 && (l.hasMetadata || !mentionsMetadata) {
			if l.hasImported() {
				return false
			}
			found = true
			// A list's items stand two columns in, beside other documents that may be in the same file.
			if column > 0 {
				break
			}
		}
	}
	return found || !mentionsMetadata && kindOfPath(file) == ""
}

func (l *level) note(key, value string) {
	switch key {
	case "metadata":
		l.hasMetadata = true
	case "apiVersion":
		l.apiVersions[value] = true
	case "involvedObject":
		l.kinds["Event"] = true
	default:
		if value != "List" {
			l.kinds[strings.TrimSuffix(value, "List")] = true
		}
	}
}

func (l *level) hasImported() bool {
	if len(l.apiVersions) == 0 {
		l.apiVersions[""] = true
	}
	for kind := range l.kinds {
		for apiVersion := range l.apiVersions {
			if kind == "" || (typeMeta{apiVersion, kind}).find() != nil { // An empty kind was itself redacted.
				return true
			}
		}
	}
	return false
}
