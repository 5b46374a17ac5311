package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// Review runs the whole check of a pull request.
func Review(ctx workflow.Context, request jobs.Request) (jobs.Result, error) {
	var a *activities.Review
	return step(onWarehouse(ctx, request), a.ReviewChanges, input(ctx, request))
}
