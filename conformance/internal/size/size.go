// Package size scales how many cases the tests draw. It is no flag, since each package has flags of its own.
package size

import (
	"fmt"
	"os"
	"strconv"
)

const variable = "KSIM_CONFORMANCE_PERCENT"

// Of returns the share of a number of cases that the environment asks for, which by default is all.
func Of(cases int) int {
	text := os.Getenv(variable)
	if text == "" {
		return cases
	}
	percent, err := strconv.Atoi(text)
	if err != nil || percent < 1 {
		panic(fmt.Sprintf("%s must be a whole number above 0, not %q", variable, text))
	}
	return cases * percent / 100
}
