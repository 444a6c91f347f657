package simtest

import "flag"

// FixRapidSeed makes the tests that use rapid draw the same cases each time. Call it from init.
// To explore other cases, give -rapid.seed=0.
func FixRapidSeed() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
