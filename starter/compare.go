package starter

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kater/kater/starter/session"
)

func (c *cli) compareCommand() *cobra.Command {
	var check session.CheckRequest
	command := &cobra.Command{
		Use: "compare", Short: "Say which of an app's figures stand out", Args: cobra.NoArgs,
		Example: `  kater compare --app "Weekly sales"
  kater compare --query sales/revenue_by_country --periods 2026-09-28,2026-10-05 --refresh`,
		RunE: c.inRoot(func(ctx context.Context, _ []string) error { return c.check(ctx, check) }),
	}
	flags := command.Flags()
	flags.StringVar(&check.App, "app", "", "check an app's figures, by its id or its name")
	flags.StringVar(&check.Workspace, "workspace", "", "check every query of a workspace")
	flags.StringVar(&check.Query, "query", "", "check one query, as WORKSPACE/NAME or by its file")
	flags.StringVar(&check.Grain, "grain", "", "compare by hour, day, week, month, quarter or year (default: week)")
	flags.StringSliceVar(&check.Periods, "periods", nil, "the two periods, each by its first day (default: the last two complete ones)")
	flags.BoolVar(&check.Refresh, "refresh", false, "first read the last 13 periods, and those asked for, from the warehouse again")
	flags.BoolVar(&check.FullRefresh, "full-refresh", false, "first read every period from the warehouse again")
	completeFrom(command, "grain", "hour", "day", "week", "month", "quarter", "year")
	_ = command.RegisterFlagCompletionFunc("app", c.completeApps)
	return c.startsJob(command)
}
