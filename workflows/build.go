package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// Build runs a compiled plan, and leaves its record in the checkout.
func Build(ctx workflow.Context, request jobs.Request) (jobs.Result, error) {
	var a *activities.Build
	in := input(ctx, request)
	result, err := step(onWarehouse(ctx, request), a.RunObjects, in)
	if err != nil {
		return result, err
	}
	_, err = step(briefly(onFiles(ctx, request)), a.RecordRun, in)
	// On a fleet the laptop may be off by now. The answer is in the store all the same.
	if temporal.IsTimeoutError(err) {
		return result, nil
	}
	return result, err
}
