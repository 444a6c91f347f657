package podtopologyspread

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/plugins"
)

// defaultConstraints reads the plugin's arguments. Nil stands for the system's constraints.
func defaultConstraints(env plugins.Env) ([]corev1.TopologySpreadConstraint, error) {
	args := struct {
		Type string                            `key:"defaultingType" default:"System" enum:"System,List"`
		List []corev1.TopologySpreadConstraint `key:"defaultConstraints"`
	}{List: []corev1.TopologySpreadConstraint{}}
	if err := env.Decode(&args); err != nil {
		return nil, err
	}
	if args.Type == "System" {
		if len(args.List) > 0 {
			return nil, env.Args.Errorf("defaultConstraints", `needs defaultingType = "List"`)
		}
		return nil, nil
	}
	for i, c := range args.List {
		key := fmt.Sprint("defaultConstraints.", i)
		if c.LabelSelector != nil {
			return nil, env.Args.Errorf(key+".labelSelector",
				"must be absent, since each pod's Services and controller give the selector")
		}
		if len(c.MatchLabelKeys) > 0 {
			env.Args.Warnf(key+".matchLabelKeys", "has no effect in a default constraint")
		}
		if slices.ContainsFunc(args.List[:i], func(earlier corev1.TopologySpreadConstraint) bool {
			return earlier.TopologyKey == c.TopologyKey && earlier.WhenUnsatisfiable == c.WhenUnsatisfiable
		}) {
			return nil, env.Args.Errorf(key, "has the topologyKey and whenUnsatisfiable of an earlier constraint")
		}
	}
	return args.List, nil
}
