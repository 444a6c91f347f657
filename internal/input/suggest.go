package input

import (
	"fmt"
	"strings"
)

// Suggest returns `; did you mean "x"?` for the known word nearest to word, to
// be appended to a problem, or "" if none is near. Of equally near words the
// first wins.
func Suggest(word string, known []string) string {
	typed := fold(word)
	best := ""
	least := max(1, len(typed)/3) + 1 // A word is near if a third of its letters, or fewer, are wrong.
	for _, candidate := range known {
		folded := fold(candidate)
		if len(typed)-len(folded) >= least { // This spares a very long word the comparison.
			continue
		}
		if d := distance(typed, folded); d < least && candidate != word {
			best = candidate
			least = d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// fold drops case and separators, so that node_selector finds nodeSelector.
func fold(word string) []rune { return []rune(separators.Replace(strings.ToLower(word))) }

var separators = strings.NewReplacer("_", "", "-", "")

// distance counts the insertions, deletions, changes and swaps of neighbours
// that turn a into b.
func distance(a, b []rune) int {
	// These are the last three rows of the usual table of distances between prefixes.
	older := make([]int, len(b)+1)
	old := make([]int, len(b)+1)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			change := old[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
