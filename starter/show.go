package starter

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/answer"
	"github.com/kater/kater/starter/session"
	"github.com/kater/kater/starter/term"
)

// tableRows is how many rows the table shows when --limit does not say.
const tableRows = 100

type showOptions struct {
	session.ShowRequest
	sql, csv bool
	// capped says that one row more than tableRows was asked for, to learn whether there are more.
	capped bool
}

func (c *cli) showCommand() *cobra.Command {
	var o showOptions
	command := &cobra.Command{
		Use: "show", Short: "Run one query, model or statement, and print its rows",
		Example: `  kater show --select sales/revenue_by_country --parameter months=3
  kater show --select users/you@example.com/brainstorm/check.sql --statement 1
  kater show --sql "SELECT s.country, s.revenue FROM semantic.sales AS s GROUP BY 1"`,
	}
	c.selects(command, &o.Selection)
	command.Args = cobra.MaximumNArgs(1)
	command.RunE = c.inRoot(func(ctx context.Context, args []string) error {
		switch {
		case len(args) == 0:
		case o.sql && len(o.Select) == 0 && strings.ContainsAny(args[0], " \n"):
			o.Statement, o.sql = args[0], false
		default:
			o.Select = append(o.Select, args[0])
		}
		return c.show(ctx, o, command.Flags().Changed("limit"))
	})
	inputs(command, &o.Parameters, &o.Filters)
	flags := command.Flags()
	flags.IntVar(&o.Limit, "limit", tableRows, "the most rows to return, or -1 for all; --json and --csv return all unless it is given")
	flags.StringVar(&o.Statement, "statement", "", "which statement of a scratch file, counting from 0; or the text of a statement")
	flags.BoolVar(&o.sql, "sql", false, "print the compiled SQL instead of running it; or, before the text of a statement, run that")
	flags.BoolVar(&o.csv, "csv", false, "print CSV")
	return c.startsJob(command)
}

func (c *cli) show(ctx context.Context, o showOptions, limited bool) error {
	switch {
	case o.csv && c.json:
		return diag.Usagef("--csv cannot go with --json")
	case o.Limit == 0 || o.Limit < -1:
		return diag.Usagef("--limit is a number of rows, or -1 for all")
	case o.Limit < 0 || !limited && (c.json || o.csv || o.sql || c.detach):
		o.Limit = 0
	case !limited:
		o.Limit, o.capped = tableRows+1, true
	}
	q, connection, err := c.session.Statement(ctx, o.ShowRequest)
	if err != nil {
		return err
	}
	if o.sql {
		text := q.SQL
		for i, value := range q.Args {
			text += fmt.Sprintf("\n-- value %d: %s", i+1, term.Safe(value.String(), ""))
		}
		return reply(c, q.Statement, "%s", text)
	}
	sub, err := c.session.Show(q, connection)
	if err != nil {
		return err
	}
	return c.runWith(ctx, sub, func(ctx context.Context, job *session.Job) error { return c.showAnswer(ctx, job, o) })
}

func (c *cli) showAnswer(ctx context.Context, job *session.Job, o showOptions) error {
	result, err := session.Answer[*answer.Table](ctx, c.session, job)
	switch {
	case err != nil:
		return err
	case c.json:
		return printJSON(c, result)
	case o.csv:
		return term.CSV(c.Out, result.Names(), result.Rows)
	}
	ending := diag.Count(len(result.Rows), "row")
	if o.capped && len(result.Rows) > tableRows {
		result.Rows, ending = result.Rows[:tableRows], fmt.Sprintf("The first %d rows. There are more: give --limit, --csv or --json.", tableRows)
	}
	table := term.Table{Right: map[int]bool{}, Rows: result.Formatted()}
	for i, column := range result.Columns {
		table.Header = append(table.Header, column.Name)
		table.Right[i] = result.Numeric(i)
	}
	table.Write(c.Out)
	c.printf("\n%s\n", ending)
	return nil
}
