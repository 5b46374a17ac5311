package starter

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/build"
	"github.com/kater/kater/starter/session"
	"github.com/kater/kater/workflows/jobs"
)

// commands lists every command.
func (c *cli) commands() []*cobra.Command {
	return []*cobra.Command{
		c.initCommand(), c.debugCommand(), c.scopeCommand(), c.newCommand(), c.renameCommand(),
		c.syncCommand(), c.catalogCommand(),
		c.buildCommand(build.Build), c.buildCommand(build.Compile), c.buildCommand(build.Run), c.buildCommand(build.Test),
		c.retryCommand(), c.lsCommand(), c.showCommand(),
		c.compareCommand(), c.backtestCommand(), c.figureCommand(), c.appCommand(), c.workspaceCommand(),
		c.dbtCommand(), c.reviewCommand(), c.validateCommand(), c.infoCommand(), c.diffCommand(), c.emitCommand(), c.policyCommand(), c.readinessCommand(),
		c.serveCommand(), c.mcpCommand(),
		c.jobsCommand(), c.workerCommand(), c.serviceCommand(), c.cleanCommand(),
		c.scheduleCommand(), c.loginCommand(), c.logoutCommand(), c.whoamiCommand(),
	}
}

// printer prints the answer of a job that has closed.
type printer func(context.Context, *session.Job) error

// printers holds one for each kind in jobs.All.
func (c *cli) printers() map[jobs.Kind]printer {
	return map[jobs.Kind]printer{
		jobs.Sync:         c.syncAnswer,
		jobs.Build:        c.buildAnswer,
		jobs.Show:         func(ctx context.Context, job *session.Job) error { return c.showAnswer(ctx, job, showOptions{}) },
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
