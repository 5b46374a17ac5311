package starter

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/compile"
	"github.com/kater/kater/engine/content"
	"github.com/kater/kater/engine/diag"
	"github.com/kater/kater/engine/gate"
	"github.com/kater/kater/engine/graph"
	"github.com/kater/kater/engine/project"
	"github.com/kater/kater/engine/selector"
	"github.com/kater/kater/starter/term"
)

// This file holds kater validate and kater info, and what the gates share.

// onRoot returns a command whose one argument, if it has one, is the content root.
func (c *cli) onRoot(name, short string, run runner) *cobra.Command {
	return &cobra.Command{Use: name + " [ROOT]", Short: short, Args: cobra.MaximumNArgs(1), RunE: func(command *cobra.Command, args []string) error {
		c.root = cmp.Or(strings.Join(args, ""), c.root)
		collectLessOften()
		return c.inRoot(run)(command, nil)
	}}
}

// narrows adds --select and --exclude to a command that has an argument of its own.
func (c *cli) narrows(command *cobra.Command, into *selector.Selection) {
	args := command.Args
	c.selects(command, into)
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

func (c *cli) validateCommand() *cobra.Command {
	var strict bool
	command := c.onRoot("validate", "Check every file of a content root, without a warehouse", func(context.Context, []string) error {
		connections, err := c.gated(c.session.Root)
		faults, objects := diag.Listed(err), 0
		if err != nil && faults == nil {
			return err
		}
		for _, connection := range connections {
			objects += len(connection.Graph.Nodes) + len(connection.Apps)
		}
		faults = append(faults, gate.Validate(connections)...)
		errors := len(faults.Errors())
		var out strings.Builder
		for _, fault := range faults {
			if fault.Warning {
				fault.Message = "warning: " + fault.Message
			}
			fmt.Fprintln(&out, fault)
		}
		valid := errors == 0 && (!strict || len(faults) == 0)
		return verdict(reply(c, struct {
			Valid       bool      `json:"valid"`
			Objects     int       `json:"objects"`
			Diagnostics diag.List `json:"diagnostics"`
		}{valid, objects, faults}, "%sChecked %s: %s, %s.", &out, diag.Count(objects, "object"), diag.Count(errors, "error"), diag.Count(len(faults)-errors, "warning")), valid)
	})
	command.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	return command
}

func (c *cli) infoCommand() *cobra.Command {
	return c.onRoot("info", "Count what a content root holds", func(context.Context, []string) error {
		connections, err := c.gated(c.session.Root)
		if err != nil {
			return err
		}
		var all []gate.Info
		var out strings.Builder
		for _, connection := range connections {
			info, table := connection.Summarize(), term.Table{Indent: "  ", Right: map[int]bool{1: true}}
			row := func(what string, n int) {
				if n > 0 {
					table.Rows = append(table.Rows, []string{what, fmt.Sprint(n)})
				}
			}
			for i, what := range []string{"DB datasets", "Kater datasets", "Semantic models", "Workspaces", "Queries", "Charts", "Tests", "Scratch statements"} {
				row(what, info.Objects[content.Kinds[i]])
			}
			row("Apps", info.Apps)
			row("Decisions", info.Decisions)
			row("Columns", info.Columns)
			row("  with a description", info.Described)
			row("  with a sensitivity", info.Sensitive)
			row("  of unknown type", info.Unknown)
			for _, kind := range slices.Sorted(maps.Keys(info.DBT)) {
				row("dbt "+kind+"s", info.DBT[kind])
			}
			row("dbt tests", info.DBTTests)
			fmt.Fprintf(&out, "\n%s (%s)\n", info.Connection, info.Type)
			table.Write(&out)
			all = append(all, info)
		}
		root := c.session.Root
		return reply(c, struct {
			Project     string      `json:"project"`
			Root        string      `json:"root"`
			Connections []gate.Info `json:"connections"`
		}{root.Project, root.Dir, all}, "%s, in %s\n%s", root.Project, root.Dir, strings.TrimSuffix(out.String(), "\n"))
	})
}
