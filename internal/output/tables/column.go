// Package tables writes a run's records as CSV, Parquet and JSON. Each table is
// defined once, as a list of typed columns, from which its reference is made too.
package tables

import (
	"math"
	"time"

	"github.com/ksim/ksim/sim/record"
)

// kind is the type of a column's cells.
type kind uint8

const (
	kindText kind = iota
	kindBool
	kindInteger
	kindNumber
	kindSeconds
)

func (k kind) String() string {
	return [...]string{"text", "boolean", "integer", "number", "seconds"}[k]
}

// micros is a time as it is printed. A negative one is an empty cell.
type micros int64

func toMicros[T record.Time | time.Duration](ns T) micros {
	if ns < 0 {
		return -1
	}
	return micros((uint64(ns) + 500) / 1000)
}

// column is one column of a table whose rows are R. Only its kind's getter is set.
type column[R any] struct {
	name, doc string
	kind      kind

	text    func(R) string
	boolean func(R) bool
	integer func(R) int64
	number  func(R) float64 // NaN is an empty cell.
	seconds func(R) micros
}

func text[R any](name, doc string, get func(R) string) column[R] {
	return column[R]{name: name, doc: doc, kind: kindText, text: get}
}

func boolean[R any](name, doc string, get func(R) bool) column[R] {
	return column[R]{name: name, doc: doc, kind: kindBool, boolean: get}
}

func integer[R any](name, doc string, get func(R) int64) column[R] {
	return column[R]{name: name, doc: doc, kind: kindInteger, integer: get}
}

func number[R any](name, doc string, get func(R) float64) column[R] {
	return column[R]{name: name, doc: doc, kind: kindNumber, number: get}
}

func seconds[R any](name, doc string, get func(R) micros) column[R] {
	return column[R]{name: name, doc: doc, kind: kindSeconds, seconds: get}
}

// toSixDecimals rounds a figure that may outgrow an integer of microseconds, such as a sum over all pods.
func toSixDecimals(x float64) float64 { return math.Round(x*1e6) / 1e6 }
