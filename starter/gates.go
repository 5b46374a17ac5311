package starter

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/gate"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/graph"
	"github.com/kater/kater/engine/model/project"
	"github.com/kater/kater/engine/model/selector"
	"github.com/kater/kater/workflows/planning"
)

// This file holds what the commands that need only files share.

// onRoot returns a command whose one argument, if it has one, is the content root.
func (c *cli) onRoot(name, short string, run runner) *cobra.Command {
	return &cobra.Command{Use: name + " [ROOT]", Short: short, Args: cobra.MaximumNArgs(1), RunE: func(command *cobra.Command, args []string) error {
		c.root = cmp.Or(strings.Join(args, ""), c.root)
		collectLessOften()
		return c.inRoot(run)(command, nil)
	}}
}

// narrows adds --select and --exclude to a command that has an argument of its own.
func (c *cli) narrows(command *cobra.Command, into *planning.Selecting) {
	args := command.Args
	c.takes(command, into)
	command.Args = args
}

// tables returns the compiler of the session's connection, and the nodes that the words select in it.
func (c *cli) tables(ctx context.Context, words selector.Selection) (*compile.Compiler, []*graph.Node, error) {
	name, err := c.session.ConnectionName()
	if err != nil {
		return nil, nil, err
	}
	p, err := project.Open(c.session.Root, name)
	if err != nil {
		return nil, nil, err
	}
	nodes, err := c.session.Pick(ctx, p, name, words)
	return p.Compiler(name), nodes, err
}

// gated loads what a gate covers. That is every connection unless --scope names one, wherever the command is typed.
func (c *cli) gated(root *content.Root) (connections []gate.Connection, err error) {
	span := ""
	if c.scope != "" {
		if span, err = root.ChooseConnection(c.scope, ""); err != nil {
			return nil, err
		}
	}
	return gate.Load(root, span)
}

// verdict ends a gate whose answer is printed.
func verdict(err error, passed bool) error {
	if err == nil && !passed {
		return exit(exitFailed)
	}
	return err
}
