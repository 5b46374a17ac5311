package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// aborting has a cancelled job abort its statements. An activity does so itself, unless its worker has died.
func aborting(outline Outline) Outline {
	return func(ctx workflow.Context, request jobs.Request) (jobs.Result, error) {
		result, err := outline(ctx, request)
		if ctx.Err() != nil {
			var a *activities.Statements
			// The job ends as cancelled whether or not the warehouse can be reached.
			_, _ = step(briefly(onWarehouse(ctx, request)), a.AbortStatements, input(ctx, request))
		}
		return result, err
	}
}
