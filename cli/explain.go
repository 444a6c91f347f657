package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

func explainCommand() *cobra.Command {
	var from scenarioFlags
	var pod string
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:     "explain SCENARIO --pod NAMESPACE/NAME",
		Short:   "Show why a pod went where it did, or is still pending",
		Long:    "Run a scenario, and show each node's verdict and scores at one pod's last scheduling attempt.",
		Example: "  ksim explain gpu-shares --pod default/inference-9",
		RunE: func(cmd *cobra.Command, args []string) error {
			if pod == "" {
				return input.Errorf("explain needs --pod NAMESPACE/NAME, such as --pod default/web-0")
			}
			if !strings.Contains(pod, "/") {
				pod = "default/" + pod
			}
			in, err := from.load(cmd, args[0])
			if err != nil {
				return err
			}
			explanation, err := explain(cmd, in, pod)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(explanation)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), summary.Explanation(explanation, all))
			return err
		},
	}
	from.register(cmd)
	cmd.Flags().StringVar(&pod, "pod", "", "the pod, as `NAMESPACE/NAME`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print every node's verdict as JSON")
	cmd.Flags().BoolVar(&all, "all", false, "list every node in the table")
	return cmd
}

// explain runs the scenario, and returns the pod's last scheduling attempt.
func explain(cmd *cobra.Command, in sim.Input, pod string) (*record.Explanation, error) {
	const namesToSuggestFrom = 10_000
	var last *record.Explanation
	var row *record.Pod
	var names []string
	bar := newProgress()
	result, err := sim.Run(cmd.Context(), in, record.Sink{
		ExplainPod: pod,
		Explain:    func(x *record.Explanation) { last = x },
		Progress:   bar.showRun,
		Pod: func(p *record.Pod) error {
			if name := p.Namespace + "/" + p.Name; name == pod {
				row = new(*p)
			} else if len(names) < namesToSuggestFrom {
				names = append(names, name)
			}
			return nil
		},
	})
	bar.clear()
	if err != nil {
		return nil, err
	}
	warn(cmd, result.InputWarnings)
	switch {
	case last != nil:
		return last, nil
	case row == nil:
		return nil, input.Errorf("the run has no pod %q%s", pod, input.Choices(pod, names))
	}
	// The scheduler never tried it, which is an answer too.
	x := &record.Explanation{Pod: pod, Nodes: []record.NodeVerdict{}, Message: "the scheduler never tried it: "}
	if row.Node != "" {
		x.Node = &row.Node
		x.Message += "it had its node from the start"
	} else {
		x.Message += cmp.Or(row.Reason, "it was still on its way there at the end")
	}
	return x, nil
}
