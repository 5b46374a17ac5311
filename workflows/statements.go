package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// aborting has a cancelled job abort its statements. An activity does so itself, unless its worker has died.
func aborting(outline func(workflow.Context, jobs.Request) error) func(workflow.Context, jobs.Request) error {
	return func(ctx workflow.Context, request jobs.Request) error {
		err := outline(ctx, request)
		if ctx.Err() != nil {
			var a *activities.Statements
			// The job ends as cancelled whether or not the warehouse can be reached.
			_ = workflow.ExecuteActivity(onWarehouse(regardless(ctx)), a.AbortStatements, request).Get(regardless(ctx), nil)
		}
		return err
	}
}
