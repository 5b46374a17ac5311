package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// Show runs one query.
func Show(ctx workflow.Context, request jobs.Request) error {
	var a *activities.Show
	return workflow.ExecuteActivity(onWarehouse(ctx), a.RunQuery, request).Get(ctx, nil)
}
