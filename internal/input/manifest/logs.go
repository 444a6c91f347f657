package manifest

import "bytes"

// The lines that kubectl cluster-info dump writes around a container's log.
var (
	logsStart = []byte("==== START logs for ")
	logsEnd   = []byte("==== END logs for ")
)

// withoutLogs blanks the containers' logs in the output of cluster-info dump, where they may look
// like objects. Lines keep their numbers. If the last log has no end, cutAt is the line where it starts.
func withoutLogs(text []byte) (kept []byte, cutAt int) {
	if !bytes.Contains(text, logsStart) {
		return text, 0
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		switch {
		case cutAt > 0:
			if bytes.Contains(line, logsEnd) { // A log need not end its last line.
				cutAt = 0
			}
			line = newline
		case bytes.HasPrefix(line, logsStart):
			cutAt = number
			line = []byte("---\n")
		case bytes.HasPrefix(line, []byte("Cluster info dumped to ")):
			line = newline
		}
		kept = append(kept, line...)
	}
	return kept, cutAt
}
