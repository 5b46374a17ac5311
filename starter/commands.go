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
		c.dbtCommand(), c.validateCommand(), c.infoCommand(), c.diffCommand(), c.emitCommand(), c.policyCommand(), c.readinessCommand(),
		c.serveCommand(), c.mcpCommand(),
		c.jobsCommand(), c.workerCommand(),
		c.scheduleCommand(), c.loginCommand(), c.logoutCommand(), c.whoamiCommand(),
	}
}

// jobKind is how the commands speak of a kind of job, and print its answer.
type jobKind struct {
	noun   string
	answer func(context.Context, *session.Job) error
}

func (c *cli) kindOf(job *session.Job) (jobKind, bool) {
	kind, known := map[jobs.Kind]jobKind{
		jobs.Sync:     {"sync", c.syncAnswer},
		jobs.Build:    {"build", c.buildAnswer},
		jobs.Show:     {"query", func(ctx context.Context, job *session.Job) error { return c.showAnswer(ctx, job, showOptions{}) }},
		jobs.Probe:    {"connection test", c.debugAnswer},
		jobs.Schedule: {"run", c.scheduleAnswer},
		jobs.Compare:  {"comparison", c.compareAnswer},
		jobs.Check:    {"check", func(ctx context.Context, job *session.Job) error { return c.checkAnswer(ctx, job, false) }},

		jobs.Catalog: {"catalog plan", c.catalogAnswer}, jobs.CatalogApply: {"catalog apply", c.catalogAnswer}, jobs.CatalogPull: {"catalog pull", c.pullAnswer},
	}[job.Kind]
	return kind, known
}
