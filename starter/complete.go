package starter

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/starter/session"
	"github.com/kater/kater/workflows/planning"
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

// takes gives a command the flags and the words of some options.
func (c *cli) takes(command *cobra.Command, options planning.Options) {
	options.Bind(command.Flags())
	command.Args = func(_ *cobra.Command, words []string) error { return options.TakeWords(words) }
	if command.Flags().Lookup("select") != nil {
		_ = command.RegisterFlagCompletionFunc("select", c.completeObjects)
		_ = command.RegisterFlagCompletionFunc("exclude", c.completeObjects)
	}
	run := command.RunE
	command.RunE = func(command *cobra.Command, words []string) error {
		if err := options.Check(); err != nil {
			c.valid = true
			return err
		}
		return run(command, words)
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
