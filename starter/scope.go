package starter

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/runtime/state"
)

func (c *cli) scopeCommand() *cobra.Command {
	type answer struct {
		Connection string `json:"connection"`
	}
	show := func(context.Context, []string) error {
		name, err := c.session.ConnectionName()
		if err != nil {
			return err
		}
		return reply(c, answer{name}, "Commands work on the connection %s.", name)
	}
	return group("scope", "Choose the connection that commands work on",
		&cobra.Command{Use: "show", Short: "Name the connection that commands work on", Args: cobra.NoArgs, RunE: c.inRoot(show)},
		&cobra.Command{Use: "set CONNECTION", Short: "Save a connection, by its name or any folder in it", Args: cobra.ExactArgs(1),
			ValidArgsFunction: c.completeConnections,
			RunE: c.inRoot(func(ctx context.Context, args []string) error {
				c.session.Scope = args[0]
				name, err := c.session.ConnectionName()
				if err == nil {
					err = c.session.State.Set(state.Scope, name)
				}
				if err != nil {
					return err
				}
				return show(ctx, nil)
			})},
		&cobra.Command{Use: "clear", Short: "Forget the saved connection", Args: cobra.NoArgs, RunE: c.inRoot(func(context.Context, []string) error {
			if err := c.session.State.Unset(state.Scope); err != nil {
				return err
			}
			return reply(c, answer{}, "No connection is saved.")
		})})
}
