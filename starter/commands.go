package starter

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/build"
	"github.com/kater/kater/starter/session"
	"github.com/kater/kater/workflows/jobs"
)

// addCommands adds every command, in the groups and the order that the help shows.
func (c *cli) addCommands(root *cobra.Command) {
	add := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	add("Main commands", c.initCommand(), c.syncCommand(), c.newCommand(), c.compareCommand(), c.showCommand(), c.buildCommand(build.Build), c.serveCommand())
	add("Figures", c.figureCommand(), c.backtestCommand(), c.appCommand(), c.workspaceCommand())
	add("Models", c.buildCommand(build.Compile), c.buildCommand(build.Run), c.buildCommand(build.Test), c.retryCommand(),
		c.lsCommand(), c.infoCommand(), c.renameCommand())
	add("dbt and the warehouse", c.dbtCommand(), c.catalogCommand(), c.emitCommand(), c.debugCommand(), c.scopeCommand())
	add("Pull requests", c.reviewCommand(), c.validateCommand(), c.diffCommand(), c.policyCommand(), c.readinessCommand())
	add("Jobs and schedules", c.jobsCommand(), c.scheduleCommand(), c.workerCommand(), c.serviceCommand(), c.cleanCommand())
	add("Teams and agents", c.loginCommand(), c.logoutCommand(), c.whoamiCommand(), c.mcpCommand())
}

func init() { cobra.EnableCommandSorting = false }

// printer prints the answer of a job that has closed.
type printer func(context.Context, *session.Job) error

// printers holds one for each kind in jobs.All.
func (c *cli) printers() map[jobs.Kind]printer {
	return map[jobs.Kind]printer{
		jobs.Sync:         c.syncAnswer,
		jobs.Build:        c.buildAnswer,
		jobs.Show:         func(ctx context.Context, job *session.Job) error { return c.showAnswer(ctx, job, showOptions{}) },
		jobs.NewApp:       c.newAppAnswer,
		jobs.Probe:        c.debugAnswer,
		jobs.Schedule:     c.scheduleAnswer,
		jobs.Compare:      c.compareAnswer,
		jobs.Review:       func(ctx context.Context, job *session.Job) error { return c.reviewAnswer(ctx, job, "") },
		jobs.Check:        func(ctx context.Context, job *session.Job) error { return c.checkAnswer(ctx, job, false) },
		jobs.Catalog:      c.catalogAnswer,
		jobs.CatalogApply: c.catalogAnswer,
		jobs.CatalogPull:  c.pullAnswer,
	}
}
