package planning

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/workflows/jobs"
)

// Probe prepares a test of a connection.
func (pl *Planner) Probe(conn *content.Connection, selfTest bool) (*Submission, error) {
	return submit(jobs.ProbeJob, jobs.ProbePlan{Settings: content.Hash(conn.Text), SelfTest: selfTest}, conn.Name)
}

// DebugCommand is kater debug.
type DebugCommand struct {
	plain
	selfTest bool
}

// Bind implements Command.
func (c *DebugCommand) Bind(flags *pflag.FlagSet) {
	flags.BoolVar(&c.selfTest, "self-test", false, "run each shape of query on literal rows, and check the answers")
}

// Submission implements Command.
func (c *DebugCommand) Submission(_ context.Context, pl *Planner) (*Submission, error) {
	conn, err := pl.Connection()
	if err != nil {
		return nil, err
	}
	return pl.Probe(conn, c.selfTest)
}
