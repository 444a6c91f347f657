package manifest

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/internal/input/document"
	"github.com/ksim/ksim/internal/input/kueue"
)

// counts and seconds are the integer fields that must not be negative.
var (
	counts = []string{
		"replicas", "parallelism", "completions", "backoffLimit", "successfulJobsHistoryLimit", "failedJobsHistoryLimit",
		"revisionHistoryLimit", "partition", "start", "count", "succeeded", "failed", "active",
	}
	seconds = []string{"ttlSecondsAfterFinished", "activeDeadlineSeconds", "startingDeadlineSeconds", "minReadySeconds"}

	percentage = regexp.MustCompile(`^\d{1,9}%$`)
	// Parsing a quantity takes time and memory in proportion to its exponent.
	hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)
)

// booleans are the spellings of YAML 1.1, which is what kubectl reads.
var booleans = map[string]bool{
	"true": true, "yes": true, "on": true, "y": true,
	"false": false, "no": false, "off": false, "n": false,
}

// scalar sets v if its type is written as a single value. If n does not fit, want says what it should have been.
func (d *decoder) scalar(n *document.Node, v reflect.Value) (want string, isScalar bool) {
	key := ""
	if len(d.path) > 0 {
		key = d.path[len(d.path)-1]
	}
	switch target := v.Addr().Interface().(type) {
	case *resource.Quantity:
		return d.quantity(key, n, target), true
	case *unread:
		return "", true
	case *duration:
		return readDuration(n, target), true
	case *durationOrNever:
		return readDurationOrNever(n, target), true
	case *metav1.Duration:
		var text duration
		want = readDuration(n, &text)
		target.Duration = valueOr(orNever(text), 0)
		return want, true
	case *metav1.Time:
		return d.time(key, n, target), true
	case *intstr.IntOrString:
		return intOrString(key, n, target), true
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(n.Value)
		if n.Kind != document.Scalar {
			want = "text"
		}
	case reflect.Bool:
		value, ok := booleans[strings.ToLower(n.Value)]
		v.SetBool(value)
		if !ok {
			want = "true or false"
		}
	case reflect.Int, reflect.Int32, reflect.Int64:
		want = integer(key, n, v)
	case reflect.Struct, reflect.Map, reflect.Slice:
		return "", false
	}
	return want, true
}

func wholeNumber(n *document.Node) (int64, bool) {
	text := document.Canonical(n)
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		return i, true
	}
	f, err := strconv.ParseFloat(text, 64)
	return int64(f), err == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53
}

func integer(key string, n *document.Node, v reflect.Value) (want string) {
	const maxSeconds = math.MaxInt32
	i, ok := wholeNumber(n)
	switch {
	case !ok || v.OverflowInt(i):
		return "a whole number that fits in " + strconv.Itoa(v.Type().Bits()) + " bits"
	case i < 0 && (slices.Contains(counts, key) || slices.Contains(seconds, key)):
		return "0 or more"
	case strings.HasSuffix(key, "Seconds"):
		// People write huge values for "never". 68 years is as good, and fits a time.Duration.
		i = max(-maxSeconds, min(i, maxSeconds))
	}
	v.SetInt(i)
	return ""
}

func intOrString(key string, n *document.Node, target *intstr.IntOrString) (want string) {
	if i, ok := wholeNumber(n); ok && i >= 0 && i <= math.MaxInt32 {
		*target = intstr.FromInt32(int32(i))
		return ""
	}
	*target = intstr.FromString(n.Value)
	isPort := key == "port" || key == "targetPort"
	if !isPort && !percentage.MatchString(n.Value) {
		return "a whole number from 0, or a percentage such as 25%"
	}
	return ""
}

func (d *decoder) time(key string, n *document.Node, target *metav1.Time) (want string) {
	t, err := time.Parse(time.RFC3339, strings.Replace(n.Value, " ", "T", 1))
	if err != nil {
		return "a time such as 2024-05-01T12:00:00Z"
	}
	target.Time = t.UTC()
	// A deletion is stamped with the end of its grace period, which may be yet to come.
	if key != "deletionTimestamp" && t.After(d.Cluster.Newest) {
		d.Cluster.Newest = target.Time
	}
	return ""
}

func (d *decoder) quantity(name string, n *document.Node, target *resource.Quantity) (want string) {
	const form = "a quantity, such as 2, 250m or 1.5Gi"
	text := strings.TrimSpace(document.Canonical(n))
	if len(text) > 64 || hugeExponent.MatchString(text) {
		return form
	}
	q, err := resource.ParseQuantity(text)
	if err != nil || !strings.ContainsAny(text, "0123456789") { // ParseQuantity reads a bare "Gi" as 0.
		return form + input.NumberHint(text)
	}
	if q.Sign() < 0 {
		return "0 or more"
	}
	if d.object.kind.group == kueue.Group || d.object.kind.name == "ResourceQuota" { // A quota may well be extreme.
		*target = q
		return ""
	}
	size := bounds.Units(corev1.ResourceName(name), q)
	d.totals[name] += size
	if d.totals[name] > math.MaxInt64/2 {
		return "smaller: with all others of its resource, it must add up to less than 2^62"
	}
	ofNode := d.object.kind.name == "Node"
	if ofNode && size > bounds.Quantity {
		return fmt.Sprintf("at most %d, counting CPU in thousandths", int64(bounds.Quantity))
	}
	// The bounds of a LimitRange may well be extreme, and a NodePool's limit is for many nodes.
	isBound := slices.Contains(d.path, "max") || slices.Contains(d.path, "min") ||
		d.object.kind.name == "NodePool" && name == "cpu"
	if slip := unitSlip(name, text, size, ofNode); slip != "" && !isBound {
		d.warnf(d.at(n), "%s", slip)
	}
	q.RoundUp(resource.Milli)
	*target = q
	return ""
}

// unitSlip says why a legal quantity is surely not what was meant, if it is not.
func unitSlip(name, text string, size float64, ofNode bool) string {
	switch name {
	case "cpu":
		if strings.HasSuffix(text, "i") || bounds.TooManyForANode(size) || !ofNode && bounds.TooManyForAPod(size) {
			return "this counts whole cores, and so is very many; thousandths of a core are written as in 500m"
		}
	case "memory", "storage", "ephemeral-storage":
		if !bounds.TooFewBytes(text, size) {
			return ""
		}
		if strings.HasSuffix(text, "m") {
			return "the suffix m means thousandths of a byte; Mi or M was probably meant"
		}
		return "this counts bytes, and so is less than 1Mi; larger units are written as in 512Mi or 64Gi"
	}
	return ""
}
