package starter

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/starter/session"
	"github.com/kater/kater/workflows/jobs"
)

func (c *cli) debugCommand() *cobra.Command {
	return c.startsJob(&cobra.Command{Use: "debug", Short: "Test a connection, and say what is missing", Args: cobra.NoArgs, RunE: c.inRoot(func(ctx context.Context, _ []string) error {
		conn, err := c.session.Connection()
		if err != nil {
			return err
		}
		sub, err := c.session.Probe(conn)
		if err != nil {
			return err
		}
		return c.run(ctx, sub)
	})})
}

func (c *cli) debugAnswer(ctx context.Context, job *session.Job) error {
	result, err := session.Answer[jobs.ProbeResult](ctx, c.session, job)
	if err != nil {
		return err
	}
	return reply(c, result, "%s", probeText(job.Connections[0], result))
}

func probeText(connection string, result jobs.ProbeResult) string {
	role := ""
	if result.Role != "" {
		role = ", as " + result.Role
	}
	return "The connection " + connection + " works: it selects " + diag.Count(result.Tables, "table") + " in " + diag.Count(result.Schemas, "schema") + role + "." + warehouse.Grants(result.Lacks)
}
