package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// Show runs one query.
func Show(ctx workflow.Context, request jobs.Request) (jobs.Result, error) {
	var a *activities.Show
	_, err := step(onWarehouse(ctx, request), a.RunQuery, input(ctx, request))
	return jobs.Result{}, err
}
