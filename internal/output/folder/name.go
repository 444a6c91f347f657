package folder

import (
	"io/fs"
	"regexp"
	"strings"
)

// maxNameBytes leaves room for a suffix within the usual limit of 255.
const maxNameBytes = 100

var (
	unsafeRun = regexp.MustCompile(`[^\pL\pM\pN._]+`)
	// Windows takes these names for devices, whatever follows a dot.
	deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|(com|lpt)[0-9¹²³])(\.|$)`)
)

// SafeName turns free text into one visible path element that Linux, macOS and
// Windows all accept. Different texts may give the same name.
func SafeName(text string) string {
	name := strings.Trim(unsafeRun.ReplaceAllString(text, "-"), ".-")
	if deviceName.MatchString(name) {
		name = "_" + name
	}
	if len(name) > maxNameBytes {
		name = SafeName(name[:maxNameBytes]) // The cut may split a character, or end on a dot.
	}
	if name == "" {
		return "run"
	}
	return name
}

// validName reports whether name means a file inside the folder on every system,
// and none of ksim's bookkeeping.
func validName(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsAny(name, "\\:\x00") &&
		!strings.HasPrefix(strings.ToLower(name), reservedPrefix)
}

// parents returns the folders above a slash-separated name, outermost first.
func parents(name string) []string {
	var dirs []string
	for i, c := range name {
		if c == '/' {
			dirs = append(dirs, name[:i])
		}
	}
	return dirs
}
