package starter

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/catalog"
	"github.com/kater/kater/engine/model/catalogfiles"
	"github.com/kater/kater/engine/warehouse/catalogplan"
	"github.com/kater/kater/starter/session"
	"github.com/kater/kater/starter/term"
	"github.com/kater/kater/workflows/jobs"
)

func (c *cli) catalogCommand() *cobra.Command {
	return group("catalog", "Keep the warehouse's own catalog in step with the files", c.catalogSyncCommand(), c.catalogPullCommand())
}

func (c *cli) runCatalog(ctx context.Context, kind jobs.Kind, choice catalogfiles.Choice, check bool) error {
	collectLessOften()
	sub, err := c.session.Catalog(ctx, kind, choice, check)
	if err != nil {
		return err
	}
	return c.run(ctx, sub)
}

func (c *cli) catalogSyncCommand() *cobra.Command {
	var choice catalogfiles.Choice
	var resources []string
	var apply, check bool
	command := &cobra.Command{
		Use: "sync", Short: "Print the SQL that writes descriptions, tags, keys, metric views and policies to the warehouse",
		Example: `  kater catalog sync
  kater catalog sync --apply --resource-type all`,
		RunE: c.inRoot(func(ctx context.Context, _ []string) (err error) {
			if choice.Resources, err = catalogfiles.ParseResources(resources); err != nil {
				return err
			}
			if apply {
				return c.runCatalog(ctx, jobs.CatalogApply, choice, false)
			}
			return c.runCatalog(ctx, jobs.Catalog, choice, check)
		}),
	}
	c.selects(command, &choice.Selection)
	command.Flags().StringSliceVar(&resources, "resource-type", nil, "function, table, metric_view, policy or all (default: all but function)")
	command.Flags().BoolVar(&apply, "apply", false, "run the SQL")
	command.Flags().BoolVar(&check, "check", false, "exit 1 if there is any SQL to run")
	command.MarkFlagsMutuallyExclusive("apply", "check")
	completeFrom(command, "resource-type", "function", "table", "metric_view", "policy", "all")
	return c.startsJob(command)
}

func (c *cli) catalogPullCommand() *cobra.Command {
	choice, dryRun := catalogfiles.Choice{Resources: []catalogplan.Resource{catalogplan.Tables}}, false
	command := &cobra.Command{Use: "pull", Short: "Add the warehouse's descriptions and tags to the DB datasets that lack them",
		RunE: c.inRoot(func(ctx context.Context, _ []string) error {
			return c.runCatalog(ctx, jobs.CatalogPull, choice, dryRun)
		})}
	c.selects(command, &choice.Selection)
	command.Flags().BoolVar(&dryRun, "dry-run", false, "list the files that would change, and save nothing")
	return c.startsJob(command)
}

// catalogAnswer prints a script that the warehouse can run as it is, so all else is in comments.
func (c *cli) catalogAnswer(ctx context.Context, job *session.Job) error {
	plan, err := session.Answer[catalogplan.Plan](ctx, c.session, job)
	if err != nil {
		return err
	}
	var out strings.Builder
	remark := func(format string, args ...any) {
		out.WriteString("-- " + term.Safe(fmt.Sprintf(format, args...), "") + "\n")
	}
	for _, change := range plan.Changes {
		out.WriteString(change.SQL + ";\n")
	}
	for _, skip := range plan.Skipped {
		remark("Skipped %s %s: %s", skip.Resource, skip.Object, skip.Reason)
	}
	switch count := diag.Count(len(plan.Changes), "statement"); {
	case plan.Status == catalogplan.Unchanged:
		remark("The catalog of %s is up to date.", job.Connections[0])
	case plan.Status == catalogplan.Applied:
		remark("Applied %s.", count)
	case len(plan.Changes) == 0:
		remark("There is no statement to run, but the policies miss what is skipped above.")
	default:
		remark("%s to run. Nothing was changed: --apply does that.", count)
	}
	if err = reply(c, plan, "%s", strings.TrimSuffix(out.String(), "\n")); err == nil && plan.Status == catalogplan.OutOfDate {
		return exit(exitFailed)
	}
	return err
}

func (c *cli) pullAnswer(ctx context.Context, job *session.Job) error {
	pulled, err := session.Answer[catalog.Pulled](ctx, c.session, job)
	if err != nil {
		return err
	}
	if pulled.Status == catalogplan.Unchanged {
		return reply(c, pulled, "The files already have every description and tag.")
	}
	verb := map[catalogplan.Status]string{catalogplan.Saved: "Added", catalogplan.Planned: "Would add"}[pulled.Status]
	return reply(c, pulled, "%s descriptions or tags to:\n  %s", verb, strings.Join(pulled.Changed, "\n  "))
}
