package compile

import (
	"path"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input"
)

// distinct sorts names, and drops those that repeat.
func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// matches reports whether a name fits a pattern, in which the scenario allows no special character but *.
func matches(pattern, name string) bool {
	isMatch, _ := path.Match(pattern, name)
	return isMatch
}

// choices is input.Choices for names that may repeat, in any order.
func choices(word string, known []string) string { return input.Choices(word, distinct(known)) }

// firstFew lists names for a warning.
func firstFew(names []string) string {
	const most = 10
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and more"
	}
	return strings.Join(names, ", ")
}
