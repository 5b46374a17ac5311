package planning

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/kater/kater/engine/base/diag"
)

// BacktestRequest asks what the checks of the last periods would have raised.
type BacktestRequest struct {
	CheckRequest
	// Count is how many periods, or 0 for a year's. Sensitivity, when given, replaces the app's.
	Count       int
	Sensitivity string
}

// Backtest prepares the job that runs a back-test.
func (pl *Planner) Backtest(ctx context.Context, r BacktestRequest) (*Submission, error) {
	plan, err := pl.planCheck(ctx, r.CheckRequest)
	if err == nil {
		err = plan.TestLast(r.Count, r.Sensitivity)
	}
	if err != nil {
		return nil, err
	}
	return submitCheck(plan, "kater backtest --"+plan.Subject.Kind+" "+plan.Title)
}

// BacktestCommand is kater backtest.
type BacktestCommand struct {
	plain
	request BacktestRequest
	flags   *pflag.FlagSet
}

// Bind implements Command.
func (c *BacktestCommand) Bind(flags *pflag.FlagSet) {
	c.flags = flags
	flags.StringVar(&c.request.App, "app", "", "test an app's figures, by its id or its name")
	flags.StringVar(&c.request.Workspace, "workspace", "", "test every query of a workspace")
	flags.StringVar(&c.request.Query, "query", "", "test one query, as WORKSPACE/NAME or by its file")
	flags.StringVar(&c.request.Grain, "grain", "", "check by hour, day, week, month, quarter or year (default: week)")
	flags.IntVar(&c.request.Count, "periods", 0, "how many periods to check (default: a year's)")
	flags.StringVar(&c.request.Sensitivity, "sensitivity", "", "try low, normal or high in place of the app's own")
}

// Check implements Command.
func (c *BacktestCommand) Check() error {
	if c.flags.Changed("periods") && c.request.Count < 1 {
		return diag.Usagef("--periods is how many periods to check, such as 26")
	}
	return nil
}

// Submission implements Command.
func (c *BacktestCommand) Submission(ctx context.Context, pl *Planner) (*Submission, error) {
	return pl.Backtest(ctx, c.request)
}
