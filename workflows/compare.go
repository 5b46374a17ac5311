package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// Compare runs a compiled comparison of two sides.
func Compare(ctx workflow.Context, request jobs.Request) (jobs.Result, error) {
	var a *activities.Compare
	return step(onWarehouse(ctx, request), a.ComparePairs, input(ctx, request))
}
