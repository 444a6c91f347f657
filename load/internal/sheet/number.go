package sheet

import (
	"maps"
	"math"
	"math/big"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/ksim/ksim/internal/input"
)

var (
	decimal = regexp.MustCompile(`^[+-]?(\d{1,40}([.,]\d{0,40})?|[.,]\d{1,40})([eE][+-]?\d{1,3})?$`)
	// twoReadings matches a number such as 1.234, whose mark may be a decimal mark or may group thousands.
	twoReadings = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}[.,]\d{3}$`)
)

// Scaled returns the column with each of its numbers multiplied by a factor, and then rounded. A factor of 0 is none.
func (c Column) Scaled(factor float64) Column {
	if factor != 0 && factor != 1 {
		// The shortest decimal is what the user wrote, so 0.1 is exactly a tenth.
		c.scale, _ = new(big.Rat).SetString(strconv.FormatFloat(factor, 'g', -1, 64))
	}
	return c
}

// IsScaled reports whether the column has a factor.
func (c Column) IsScaled() bool { return c.scale != nil }

// Scale applies a column's factor to an amount that the caller has worked out. The result must not exceed limit.
func (s *Reader) Scale(c Column, amount, limit int64) int64 {
	if c.scale == nil {
		return amount
	}
	n, _, ok := longProduct(strconv.FormatInt(amount, 10), 1, c.scale)
	if !ok || n > limit {
		s.Failf(c, "the value is out of range once it is scaled; use a smaller scale")
		return 0
	}
	return n
}

// Whole returns a cell that must be a whole number from low to high.
func (s *Reader) Whole(c Column, low, high int64) int64 {
	return s.number(c, s.Text(c), 1, low, high)
}

// Amount returns a cell times the size of its unit, to the nearest whole number,
// which must be from 0 to limit. Where the unit is 1, the cell must be whole.
func (s *Reader) Amount(c Column, unit, limit int64) int64 {
	return s.number(c, s.Text(c), unit, 0, limit)
}

// AmountIn is Amount for a part of a cell.
func (s *Reader) AmountIn(c Column, part string, unit, limit int64) int64 {
	return s.number(c, part, unit, 0, limit)
}

// ByteUnits are the units that an amount of memory or disk may name.
var ByteUnits = map[string]int64{
	"B": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "kB": 1e3, "KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12,
	"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40,
	"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "TiB": 1 << 40,
}

// Quantity is Amount for a cell that may name its own unit, as in "4 Gi", out of those given.
func (s *Reader) Quantity(c Column, unit, limit int64, units map[string]int64) int64 {
	return s.QuantityIn(c, s.Text(c), unit, limit, units)
}

// QuantityIn is Quantity for a part of a cell.
func (s *Reader) QuantityIn(c Column, cell string, unit, limit int64, units map[string]int64) int64 {
	digits := strings.TrimRightFunc(cell, unicode.IsLetter)
	if digits != cell && digits != "" {
		unit = units[cell[len(digits):]]
		if unit == 0 {
			known := strings.Join(slices.Sorted(maps.Keys(units)), ", ")
			s.Failf(c, "%.60q has no known unit; the units are %s", cell, known)
			return 0
		}
		cell = strings.TrimSpace(digits)
	}
	return s.number(c, cell, unit, 0, limit)
}

// number returns 0 after a mistake. It avoids floats, which cannot hold a long trace's times to the nanosecond.
func (s *Reader) number(c Column, text string, unit, low, high int64) int64 {
	n, exact, ok := shortProduct(text, unit)
	if !ok {
		text = width.Narrow.String(strings.Replace(text, "\u2212", "-", 1)) // A typeset minus and wide digits mean the same.
	}
	switch {
	case ok && c.scale == nil:
	case text == "":
		s.Failf(c, "the cell is empty; it needs a number")
		return 0
	case !decimal.MatchString(text):
		s.Failf(c, "%.60q is not a plain number; write it with no unit and no thousands separator, as in 12000", text)
		return 0
	default:
		n, exact, ok = longProduct(text, unit, c.scale)
	}
	if !ok || n < low || n > high {
		if c.scale != nil {
			text += ", once it is scaled,"
		}
		s.Failf(c, "%s is out of range; it must be from %d to %d", text, low/unit, high/unit)
		return 0
	}
	fractional := unit > 1 || c.scale != nil
	if !fractional && !exact {
		s.Failf(c, "%q is not a whole number; write it with no decimals and no thousands separator", text)
		return 0
	}
	s.noteMark(c, text, fractional)
	return n
}

// shortProduct is longProduct, without its allocations, for the usual number: a few digits and perhaps a point.
func shortProduct(text string, unit int64) (n int64, exact, ok bool) {
	const mostDigits = 18
	whole, decimals, _ := strings.Cut(text, ".")
	if whole == "" || len(whole)+len(decimals) > mostDigits {
		return 0, false, false
	}
	digits, err := strconv.ParseUint(whole+decimals, 10, 64)
	divisor := uint64(math.Pow10(len(decimals)))
	high, low := bits.Mul64(digits, uint64(unit))
	if err != nil || high >= divisor {
		return 0, false, false
	}
	quotient, rest := bits.Div64(high, low, divisor)
	return int64(quotient + 2*rest/divisor), rest == 0, quotient < math.MaxInt64
}

// longProduct returns a decimal times a unit and any scale, rounded, and whether that lost nothing. It fails on overflow.
func longProduct(text string, unit int64, scale *big.Rat) (n int64, exact, ok bool) {
	x, _ := new(big.Rat).SetString(strings.Replace(text, ",", ".", 1))
	x.Mul(x, big.NewRat(unit, 1))
	if scale != nil {
		x.Mul(x, scale)
	}
	n, err := strconv.ParseInt(x.FloatString(0), 10, 64)
	return n, x.IsInt(), err == nil
}

// decimalMarks holds what the file has shown of the point, and of the comma.
type decimalMarks [2]struct {
	// proven is set by a number in which the mark can only be a decimal mark.
	proven bool
	// doubt is the error for the first number with two readings, should the file never prove the mark.
	doubt *input.Error
}

// noteMark records what a number shows of the file's decimal mark.
func (s *Reader) noteMark(c Column, cell string, fractional bool) {
	at := strings.IndexAny(cell, ".,")
	if at < 0 {
		return
	}
	mark := &s.rowMarks[strings.IndexByte(".,", cell[at])]
	switch {
	case !twoReadings.MatchString(cell):
		mark.proven = true
	case fractional && cell[at] == '.' && s.pointIsDecimal:
		// Where the point groups thousands, files are not separated by commas.
	case mark.doubt == nil:
		mark.doubt = s.Errorf(c, "%q may have decimals or a thousands separator; write %s or %s0",
			cell, cell[:at]+cell[at+1:], cell)
	}
}

// unsettled returns the error for a number that the rest of the file did not explain.
func (m *decimalMarks) unsettled() error {
	for i, mark := range m {
		if mark.doubt != nil && (!mark.proven || m[1-i].proven) {
			return mark.doubt
		}
	}
	return nil
}
