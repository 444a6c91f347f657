package scenario

import (
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

var unitRules = []schema.Rule{
	schema.Decoder(decodeDuration),
	schema.Decoder(decodeQuantity),
	schema.Decoder(decodeCPU),
	schema.Decoder(decodeBytes),
	schema.Decoder(decodeAmount),
	schema.Decoder(func(at schema.Cursor) MilliGPU { return MilliGPU(decodeMilli(at)) }),
}

// MilliCPU is an amount of CPU, at 1,000 a core.
type MilliCPU int64

// Bytes is an amount of memory or disk.
type Bytes int64

// MilliGPU is a share of one device if below 1,000, and else a multiple of 1,000.
type MilliGPU int64

// Amount is a whole quantity of a named resource.
type Amount int64

const (
	oneGPU      = 1000
	maxQuantity = bounds.Quantity
)

// quantityText is stricter than resource.ParseQuantity, which reads "Gi" as 0
// and can compute for minutes on a long exponent.
var quantityText = regexp.MustCompile(`^[+-]?` + decimal + `(?:[eE][+-]?\d{1,2}|[numkMGTPE]|[KMGTPE]i)?$`)

// decodeQuantity returns zero after a mistake.
func decodeQuantity(at schema.Cursor) resource.Quantity {
	text := at.Node.Text
	if at.Node.Kind == tree.Integer {
		text = strconv.FormatInt(at.Node.Int(), 10)
	} else if x, isFloat := at.Node.Number(); isFloat {
		text = strconv.FormatFloat(x, 'g', -1, 64)
	}
	if len(text) <= 64 && quantityText.MatchString(text) {
		if q, err := resource.ParseQuantity(text); err == nil {
			return inRange(at, q, maxQuantity)
		}
	}
	at.Want(`a Kubernetes quantity, such as 2, "250m" or "64Gi"`)
	return resource.Quantity{}
}

func inRange(at schema.Cursor, q resource.Quantity, limit int64) resource.Quantity {
	probe := q.DeepCopy() // Comparing may change a Quantity's inner form.
	switch {
	case q.Sign() < 0:
		at.Errorf("must not be negative, but is %s", at.Node.Text)
	case probe.CmpInt64(limit) > 0:
		at.Errorf("must be at most %d, not %s", limit, at.Node.Text)
	default:
		return q
	}
	return resource.Quantity{}
}

func decodeMilli(at schema.Cursor) int64 {
	q := inRange(at, decodeQuantity(at), maxQuantity/1000)
	milli := q.MilliValue()
	if q.Cmp(*resource.NewMilliQuantity(milli, resource.DecimalSI)) != 0 {
		at.Warnf("%s is finer than a thousandth, and is rounded up to %dm", at.Node.Text, milli)
	}
	return milli
}

func decodeCPU(at schema.Cursor) MilliCPU {
	milli := decodeMilli(at)
	tooMany := bounds.TooManyForAPod
	if at.Within("nodes") {
		tooMany = bounds.TooManyForANode
	} else if at.Under("load") || at.Within("autoscaler") { // It is shared by any number of pods or nodes.
		tooMany = func(float64) bool { return false }
	}
	if tooMany(float64(milli)) || strings.HasSuffix(at.Node.Text, "i") {
		at.Warnf(`%s is %d cores; thousandths of a core are written as in "500m"`, at.Node.Text, milli/1000)
	}
	return MilliCPU(milli)
}

func decodeBytes(at schema.Cursor) Bytes {
	q := decodeQuantity(at)
	switch text := at.Node.Text; {
	case !bounds.TooFewBytes(text, q.AsApproximateFloat64()):
	case strings.HasSuffix(text, "m"):
		at.Warnf("%q counts thousandths of a byte; did you mean %q?", text, strings.TrimSuffix(text, "m")+"Mi")
	default:
		at.Warnf(`%s is only %d bytes; larger units are written as in "512Mi" or "64Gi"`, text, q.Value())
	}
	return Bytes(q.Value())
}

func decodeAmount(at schema.Cursor) Amount {
	q := decodeQuantity(at)
	amount := q.Value()
	if q.CmpInt64(amount) != 0 {
		at.Want("a whole quantity")
	}
	return Amount(amount)
}
