// Package requirement is Karpenter's algebra of the values that a node's labels may have.
//
// Follows pkg/scheduling/requirement.go and requirements.go in sigs.k8s.io/karpenter, v1.14.1.
package requirement

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// Requirement is the values that one label may have.
type Requirement struct {
	Key string
	// values is sorted. It lists those that are allowed, or if isOpen is set, those that are not.
	values []string
	isOpen bool
	// An open requirement may also have bounds, and then allows only whole numbers.
	least, most int64
}

// In returns a requirement for one of some values.
func In(key string, values ...string) Requirement {
	sorted := slices.Compact(slices.Sorted(slices.Values(values)))
	return Requirement{Key: key, values: sorted, least: math.MinInt64, most: math.MaxInt64}
}

func notIn(key string, values ...string) Requirement {
	r := In(key, values...)
	r.isOpen = true
	return r
}

var successors = map[string]string{
	corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
	corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
	corev1.LabelInstanceType:            corev1.LabelInstanceTypeStable,
	"beta.kubernetes.io/arch":           corev1.LabelArchStable,
	"beta.kubernetes.io/os":             corev1.LabelOSStable,
}

// Normalize returns the label that Karpenter reads in the place of an older one, or else the key itself.
func Normalize(key string) string { return cmp.Or(successors[key], key) }

func parse(e corev1.NodeSelectorRequirement) Requirement {
	key := Normalize(e.Key)
	switch e.Operator {
	case corev1.NodeSelectorOpIn:
		return In(key, e.Values...)
	case corev1.NodeSelectorOpNotIn:
		return notIn(key, e.Values...)
	case corev1.NodeSelectorOpDoesNotExist:
		return In(key)
	}
	r := notIn(key)
	if len(e.Values) == 0 {
		return r
	}
	bound, _ := strconv.ParseInt(e.Values[0], 10, 63) // The readers have refused any other text.
	switch e.Operator {
	case corev1.NodeSelectorOpGt:
		r.least = bound + 1
	case corev1.NodeSelectorOpLt:
		r.most = bound - 1
	case "Gte":
		r.least = bound
	case "Lte":
		r.most = bound
	}
	return r
}

// Has reports whether a value is allowed.
func (r Requirement) Has(value string) bool {
	if _, isListed := slices.BinarySearch(r.values, value); isListed == r.isOpen {
		return false
	}
	if r.least == math.MinInt64 && r.most == math.MaxInt64 {
		return true
	}
	number, err := strconv.ParseInt(value, 10, 64)
	return err == nil && r.least <= number && number <= r.most
}

// Values lists the values that are allowed, or nothing if there is no end to them.
func (r Requirement) Values() []string {
	if r.isOpen {
		return nil
	}
	return r.values
}

// Listed returns the values that it names, even if those are the ones that it rules out.
func (r Requirement) Listed() []string { return r.values }

// Example returns a value that is allowed, unless the label must be absent.
func (r Requirement) Example() (value string, exists bool) {
	if !r.isOpen {
		return cmp.Or(r.values...), len(r.values) > 0
	}
	return strconv.FormatInt(min(max(r.least, 0), r.most), 10), true
}

// allowsAbsence is true of the operators NotIn and DoesNotExist.
func (r Requirement) allowsAbsence() bool { return r.isOpen == (len(r.values) > 0) }

func (r Requirement) and(other Requirement) Requirement {
	if r.isOpen && other.isOpen {
		both := notIn(r.Key, slices.Concat(r.values, other.values)...)
		both.least = max(r.least, other.least)
		both.most = min(r.most, other.most)
		if both.least > both.most {
			return In(r.Key)
		}
		return both
	}
	if r.isOpen {
		r, other = other, r
	}
	return In(r.Key, slices.DeleteFunc(slices.Clone(r.values), func(value string) bool { return !other.Has(value) })...)
}

func (r Requirement) meets(other Requirement) bool {
	both := r.and(other)
	return both.isOpen || len(both.values) > 0 || r.allowsAbsence() && other.allowsAbsence()
}

// Set has at most one Requirement for each key, in the order of the keys. It never changes.
type Set []Requirement

// New returns the requirements of a selector's expressions.
func New(expressions ...corev1.NodeSelectorRequirement) (s Set) {
	for _, e := range expressions {
		s = s.And(parse(e))
	}
	return s
}

// OfLabels returns the requirements for just those values.
func OfLabels(labels map[string]string) (s Set) {
	for key, value := range labels { // The result is sorted, whatever the order here.
		s = s.And(In(Normalize(key), value))
	}
	return s
}

func (s Set) find(key string) (int, bool) {
	return slices.BinarySearchFunc(s, key, func(r Requirement, key string) int { return cmp.Compare(r.Key, key) })
}

// Get returns the requirement for a key, which allows any value if the set has none.
func (s Set) Get(key string) Requirement {
	if i, has := s.find(key); has {
		return s[i]
	}
	return Requirement{Key: key, isOpen: true, least: math.MinInt64, most: math.MaxInt64}
}

// And returns the set with more requirements.
func (s Set) And(more ...Requirement) Set {
	s = slices.Clone(s)
	for _, r := range more {
		if i, has := s.find(r.Key); has {
			s[i] = s[i].and(r)
		} else {
			s = slices.Insert(s, i, r)
		}
	}
	return s
}

// Admits reports whether a node with these requirements could also meet some others.
// It will lack each label that it says nothing of, but for those that the cloud provides.
func (s Set) Admits(others Set, isProvided map[string]bool) bool {
	for _, other := range others {
		i, has := s.find(other.Key)
		if has && !s[i].meets(other) || !has && !isProvided[other.Key] && !other.allowsAbsence() {
			return false
		}
	}
	return true
}

// AreMetBy reports whether a node's labels meet the requirements.
func (s Set) AreMetBy(labels map[string]string) bool {
	for i := range s {
		if !s[i].IsMetBy(labels) {
			return false
		}
	}
	return true
}

// IsMetBy reports whether a node's labels meet the requirement.
func (r Requirement) IsMetBy(labels map[string]string) bool {
	if value, has := labels[r.Key]; has {
		return r.Has(value)
	}
	return r.allowsAbsence()
}

// String is the same for equal sets, and for no others.
func (s Set) String() string { return fmt.Sprintf("%#v", []Requirement(s)) }
