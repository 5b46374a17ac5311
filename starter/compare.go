package starter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/compare"
	"github.com/kater/kater/starter/session"
	"github.com/kater/kater/starter/term"
)

// The flags of the two kinds of comparison, which do not mix.
var (
	sideFlags  = []string{"left", "right", "state", "key", "column", "parameter", "precision", "exit-on-difference"}
	checkFlags = []string{"app", "workspace", "query", "grain", "periods", "refresh", "full-refresh"}
)

func (c *cli) compareCommand() *cobra.Command {
	var check session.CheckRequest
	var sides session.CompareRequest
	var precision int
	command := &cobra.Command{
		Use: "compare", Short: "Say which of an app's figures stand out, or where two answers differ", Args: cobra.NoArgs,
		Example: `  kater compare --app "Weekly sales"
  kater compare --query sales/revenue_by_country --periods 2026-09-28,2026-10-05 --refresh
  kater compare --left sales/revenue_by_country --right sales/revenue_v2
  kater compare --left workspaces/sales --state git:main --exit-on-difference`,
	}
	flags := command.Flags()
	command.RunE = c.inRoot(func(ctx context.Context, _ []string) error {
		side, period := slices.IndexFunc(sideFlags, flags.Changed), slices.IndexFunc(checkFlags, flags.Changed)
		switch {
		case side >= 0 && period >= 0:
			return diag.Usagef("--%s cannot go with --%s", sideFlags[side], checkFlags[period])
		case period >= 0:
			return c.check(ctx, check)
		case side < 0:
			return diag.Usagef("give --app, --workspace or --query to compare two periods, or --left and --right to compare two answers")
		case flags.Changed("precision"):
			sides.Precision = &precision
		}
		sub, err := c.session.Compare(ctx, sides)
		if err != nil {
			return err
		}
		return c.run(ctx, sub)
	})
	flags.StringVar(&sides.Left, "left", "", "the first side: a saved query, a scratch statement as FILE#N, or a workspace's folder")
	flags.StringVar(&sides.Right, "right", "", "the second side")
	flags.StringVar(&sides.State, "state", "", "compare one side with what it was at git:REF")
	flags.StringArrayVar(&sides.Keys, "key", nil, "a column that pairs rows (default: the dimensions that both sides return)")
	flags.StringArrayVar(&sides.Columns, "column", nil, "pair columns with different names, as LEFT=RIGHT")
	flags.StringArrayVar(&sides.Parameters, "parameter", nil, "set a parameter on every side that declares it, as NAME=VALUE")
	flags.IntVar(&precision, "precision", 0, "compare numbers at this many decimal places, where that is finer than their format")
	flags.BoolVar(&sides.ExitOnDifference, "exit-on-difference", false, "exit 1 unless every pair is the same")
	flags.StringVar(&check.App, "app", "", "check an app's figures, by its id or its name")
	flags.StringVar(&check.Workspace, "workspace", "", "check every query of a workspace")
	flags.StringVar(&check.Query, "query", "", "check one query, as WORKSPACE/NAME or by its file")
	flags.StringVar(&check.Grain, "grain", "", "compare by hour, day, week, month, quarter or year (default: week)")
	flags.StringSliceVar(&check.Periods, "periods", nil, "the two periods, each by its first day (default: the last two complete ones)")
	flags.BoolVar(&check.Refresh, "refresh", false, "first read the last 13 periods, and those asked for, from the warehouse again")
	flags.BoolVar(&check.FullRefresh, "full-refresh", false, "first read every period from the warehouse again")
	completeFrom(command, "grain", "hour", "day", "week", "month", "quarter", "year")
	_ = command.RegisterFlagCompletionFunc("app", c.completeApps)
	return c.writesPage(c.startsJob(command))
}

// printedDifferences is how many of a pair's differences the terminal shows.
const printedDifferences = 10

func (c *cli) compareAnswer(ctx context.Context, job *session.Job) error {
	result, err := session.Answer[*compare.Result](ctx, c.session, job)
	if err == nil {
		err = c.writePage(session.Outcome{Job: job, Compare: result})
	}
	if err != nil {
		return err
	}
	if c.json {
		err = printJSON(c, result)
	} else {
		c.printf("Left:  %s\nRight: %s\n", result.Left, result.Right)
		for _, pair := range result.Pairs {
			c.printPair(pair, len(result.Pairs) > 1)
		}
		c.printf("\n%s\n", result.Tally())
	}
	if err == nil && result.Failed {
		return exit(exitFailed)
	}
	return err
}

func (c *cli) printPair(pair compare.PairResult, marksChanges bool) {
	changed := ""
	if pair.Changed && marksChanges {
		changed = " (changed)"
	}
	c.printf("\n%s: %s%s\n  %s\n", pair.Name, pair.Verdict, changed, strings.ReplaceAll(pair.Message, "\n", "\n  "))
	var counts []string
	for _, column := range pair.ByColumn {
		counts = append(counts, fmt.Sprintf("%s %d", column.Column, column.Count))
	}
	for i, names := range [][]string{pair.LeftOnly, pair.RightOnly, counts} {
		if len(names) > 0 {
			c.printf("  %s: %s\n", []string{"Only on the left, so not compared", "Only on the right, so not compared", "Differences by column"}[i], strings.Join(names, ", "))
		}
	}
	if len(pair.Differences) == 0 {
		return
	}
	table := term.Table{Indent: "  ", Header: []string{"KIND", "KEY", "COLUMN", "LEFT", "RIGHT"}}
	for _, d := range pair.Differences[:min(len(pair.Differences), printedDifferences)] {
		left, right := d.Sides()
		table.Rows = append(table.Rows, []string{string(d.Kind), d.Key.String(), d.Column, left, right})
	}
	c.printf("\n")
	if table.Write(c.Out); pair.Count > printedDifferences {
		c.printf("  and %d more. --json gives the first %d.\n", pair.Count-printedDifferences, compare.MostDifferences)
	}
}
