package cli

import (
	"fmt"
	"io"
	"io/fs"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/scenarios"
	"github.com/ksim/ksim/sim/scenario"
)

func examplesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "examples [NAME]",
		Short: "List the built-in scenarios, or print one",
		Example: "  ksim examples burst > my.toml\n" +
			"  ksim examples sample:jobs.csv    # a file that an example names",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(scenarios.Names(), cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listExamples(cmd.OutOrStdout())
			}
			text, err := exampleText(args[0])
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(text)
			return err
		},
	}
}

func listExamples(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, name := range scenarios.Names() {
		fmt.Fprintf(table, "%s\t%s\n", name, scenarios.Question(name))
	}
	return table.Flush()
}

// exampleText returns a built-in scenario, or a sample file that one of them names.
func exampleText(name string) ([]byte, error) {
	if sample, ok := scenario.Path(name).Sample(); ok {
		return scenarios.Sample(sample)
	}
	if names := scenarios.Names(); !slices.Contains(names, name) {
		return nil, input.Errorf("there is no example %q%s", name, input.Choices(name, names))
	}
	return fs.ReadFile(scenarios.Files(), name+".toml")
}
