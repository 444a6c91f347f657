package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/sim"
)

func validateCommand() *cobra.Command {
	var from scenarioFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "validate SCENARIO",
		Short: "Check a scenario and its files, without running it",
		RunE: func(cmd *cobra.Command, args []string) error {
			in, err := from.load(cmd, args[0])
			if err != nil {
				return err
			}
			warnings, err := sim.Validate(in)
			if err != nil {
				return err
			}
			warn(cmd, warnings)
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
					Scenario string   `json:"scenario"`
					Warnings []string `json:"warnings"`
				}{in.Scenario.Name, append([]string{}, warnings...)})
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), summary.Printable(args[0]), "is valid")
			return err
		},
	}
	from.register(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the scenario's name and warnings as JSON")
	return cmd
}
