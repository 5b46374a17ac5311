package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// Compare runs a compiled comparison of two sides.
func Compare(ctx workflow.Context, request jobs.Request) error {
	var a *activities.Compare
	var failed bool
	if err := workflow.ExecuteActivity(onWarehouse(ctx), a.ComparePairs, request).Get(ctx, &failed); err != nil || !failed {
		return err
	}
	return jobs.Answered("not every pair is the same")
}
