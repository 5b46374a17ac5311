package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// Build runs a compiled plan, and leaves its record in the checkout.
func Build(ctx workflow.Context, request jobs.Request) error {
	var a *activities.Build
	var failed bool
	if err := workflow.ExecuteActivity(onWarehouse(ctx), a.RunObjects, request, began(ctx)).Get(ctx, &failed); err != nil {
		return err
	}
	// On a fleet the laptop may be off by now. The answer is in the store all the same.
	if err := workflow.ExecuteActivity(onFiles(ctx, request), a.RecordRun, request).Get(ctx, nil); err != nil && !temporal.IsTimeoutError(err) {
		return err
	}
	if failed {
		return jobs.Answered("not every object passed")
	}
	return nil
}
