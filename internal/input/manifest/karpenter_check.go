package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/ksim/ksim/internal/input/document"
	"github.com/ksim/ksim/internal/input/nodelabel"
)

// These bounds are Karpenter's own.
const (
	maxRequirements = 100
	maxBudgets      = 50
)

// checkKarpenter is check for the parts of a NodePool, by the rules of its CustomResourceDefinition.
func checkKarpenter(value any) error {
	switch v := value.(type) {
	case *nodePoolSpec:
		return between("weight", v.Weight, 0, 100)
	case *templateMetadata:
		return v.check()
	case *nodeClaimSpec:
		return atMost("requirements", len(v.Requirements), maxRequirements)
	case *requirement:
		return v.check()
	case *disruption:
		return v.check()
	case *nodeBudget:
		return v.check()
	}
	return nil
}

func atMost(field string, items, most int) error {
	if items > most {
		return fmt.Errorf("%s has %d items, and may have at most %d", field, items, most)
	}
	return nil
}

func (d *disruption) check() error {
	return cmp.Or(
		oneOf("consolidationPolicy", d.policy(), "WhenEmpty WhenEmptyOrUnderutilized Balanced"),
		atMost("budgets", len(d.Budgets), maxBudgets),
	)
}

func (m *templateMetadata) check() error {
	for _, key := range []string{nodelabel.NodePool, corev1.LabelHostname} {
		if _, isGiven := m.Labels[key]; isGiven {
			return fmt.Errorf("the label %s is set by Karpenter; remove it", key)
		}
	}
	return nil
}

func (r *requirement) check() error {
	err := cmp.Or(
		required("key", r.Key),
		required("operator", r.Operator),
		oneOf("operator", r.Operator, "In NotIn Exists DoesNotExist Gt Lt Gte Lte"),
	)
	if err != nil {
		return err
	}
	if len(content.IsLabelKey(r.Key)) > 0 {
		return errors.New("key must be that of a label, such as kubernetes.io/arch")
	}
	for _, value := range r.Values {
		if len(content.IsLabelValue(value)) > 0 {
			return errors.New("each of values must be one value of a label, with no *, space or comma")
		}
		if r.Key == nodelabel.CapacityType && r.Operator == corev1.NodeSelectorOpIn {
			err = cmp.Or(err, oneOf("each of values", value, "on-demand spot reserved"))
		}
	}
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		if len(r.Values) == 0 {
			return errors.New("the operator In needs at least one of values")
		}
	case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt, "Gte", "Lte":
		if _, err := strconv.ParseUint(strings.Join(r.Values, ","), 10, 62); err != nil {
			return fmt.Errorf("the operator %s needs values with one whole number from 0", r.Operator)
		}
	}
	return err
}

func (b *nodeBudget) check() error {
	for _, reason := range b.Reasons {
		const field = "each of reasons"
		if err := cmp.Or(required(field, reason), oneOf(field, reason, "Empty Underutilized Drifted")); err != nil {
			return err
		}
	}
	if b.Nodes != nil {
		if percent, _ := strconv.Atoi(strings.TrimSuffix(b.Nodes.StrVal, "%")); percent > 100 {
			return errors.New("nodes must be at most 100%")
		}
	}
	if (b.Schedule == "") != (b.Duration == "") {
		return errors.New("needs both schedule and duration, or neither")
	}
	if b.Schedule != "" && !isSchedule(b.Schedule) {
		return errors.New(`schedule must give minute, hour, day, month and weekday in UTC, such as "0 9 * * mon-fri"`)
	}
	return nil
}

func isSchedule(text string) bool {
	if strings.Contains(text, "TZ") || strings.HasPrefix(text, "@every") {
		return false
	}
	_, err := cron.ParseStandard(text)
	return err == nil
}

// readDuration sets target to a time as Go spells it. If n is none, want says what it should have been.
func readDuration(n *document.Node, target *duration) (want string) {
	const longest = 100 * 8766 * time.Hour
	d, err := time.ParseDuration(n.Value)
	if err != nil || d < 0 {
		return "a duration in h, m or s, such as 720h or 1h30m"
	}
	// People write huge values for "never". A century is as good, and two such times add up without overflow.
	*target = duration(min(d, longest).String())
	return ""
}

func readDurationOrNever(n *document.Node, target *durationOrNever) (want string) {
	if n.Value == "Never" {
		*target = "Never"
		return ""
	}
	want = readDuration(n, (*duration)(target))
	if want != "" {
		want += ", or Never"
	}
	return want
}
