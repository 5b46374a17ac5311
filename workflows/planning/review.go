package planning

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/parallel"
	"github.com/kater/kater/engine/gate"
	"github.com/kater/kater/engine/model/project"
	"github.com/kater/kater/engine/review"
	"github.com/kater/kater/workflows/jobs"
)

// ReviewCommand is kater review.
type ReviewCommand struct {
	plain
	// Comment is the file that gets the Markdown comment, or "".
	Comment string

	state            string
	target           TargetChoice
	exitOnDifference bool
}

// Bind implements Command.
func (c *ReviewCommand) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&c.state, "state", "", "the commit that the change starts from, as git:REF")
	bindTarget(flags, &c.target.Name, &c.target.Manifest)
	flags.StringVar(&c.Comment, "pr-comment", "", "write the answer to this file as Markdown, for a pull request")
	flags.BoolVar(&c.exitOnDifference, "exit-on-difference", false, "also exit 1 when a query's answer changes")
}

// Check implements Command.
func (c *ReviewCommand) Check() error {
	if !strings.HasPrefix(c.state, "git:") {
		return diag.Usagef("kater review needs --state git:REF, such as git:origin/main")
	}
	return nil
}

// Submission implements Command.
func (c *ReviewCommand) Submission(ctx context.Context, pl *Planner) (*Submission, error) {
	conn, err := pl.Connection()
	if err != nil {
		return nil, err
	}
	request := review.Request{State: c.state, Now: time.Now(), ExitOnDifference: c.exitOnDifference}
	err = parallel.Both(
		func() error {
			then, err := project.RootAt(ctx, pl.Root, strings.TrimPrefix(c.state, "git:"))
			if err == nil {
				request.Before, err = gate.Load(then, "")
			}
			return err
		},
		func() error {
			now, err := gate.Load(pl.Root, conn.Name)
			if err != nil {
				return err
			}
			request.After = now[0]
			request.Target, err = pl.targetAfter(ctx, request.After.Graph, c.target, c.state)
			return err
		})
	if err != nil {
		return nil, err
	}
	plan, err := review.NewPlan(ctx, request)
	if err != nil {
		return nil, err
	}
	sub, err := submit(jobs.ReviewJob, plan, conn.Name)
	if err != nil {
		return nil, err
	}
	pl.reach(sub, plan.Target)
	sub.Paths = plan.Paths()
	return sub, nil
}
