package starter

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/selector"
	"github.com/kater/kater/starter/session"
)

// This file gives the shell the root's own names to complete. It offers none when the root cannot be read.

func (c *cli) completeConnections(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if root, err := content.FindRoot(c.root); err == nil {
		names, _ = root.ConnectionNames()
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (c *cli) completeObjects(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if s, err := session.Open(c.root, c.scope); err == nil {
		if p, span, err := s.Project(); err == nil {
			for _, n := range p.Nodes(span) {
				names = append(names, n.Address(), n.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveDefault
}

// selects adds the flags of the shared selector. As in dbt, words after the flags are more of --select.
func (c *cli) selects(command *cobra.Command, into *selector.Selection) {
	flags := command.Flags()
	flags.StringArrayVarP(&into.Select, "select", "s", nil, "what to work on, as dbt selects: NAME, KIND.NAME, a path, tag:TAG, +x, x+ and more")
	flags.StringArrayVar(&into.Exclude, "exclude", nil, "what to leave out, in the same words as --select")
	flags.StringVar(&into.State, "state", "", "what state:modified and state:new compare with: a folder with a manifest.json, or git:REF")
	for _, name := range []string{"select", "exclude"} {
		_ = command.RegisterFlagCompletionFunc(name, c.completeObjects)
	}
	command.Args = func(command *cobra.Command, args []string) error {
		if len(into.Select) == 0 || len(into.Exclude) > 0 {
			return cobra.NoArgs(command, args)
		}
		into.Select = append(into.Select, args...)
		return nil
	}
}

func completeFrom(command *cobra.Command, flag string, choices ...string) {
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

func (c *cli) completeApps(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if s, err := session.Open(c.root, c.scope); err == nil {
		apps, _ := s.Apps()
		for _, app := range apps {
			names = append(names, app.ID+"\t"+app.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
