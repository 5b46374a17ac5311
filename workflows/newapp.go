package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// NewApp chooses an app's fields from the warehouse, and writes its files.
func NewApp(ctx workflow.Context, request jobs.Request) (jobs.Result, error) {
	var a *activities.NewApp
	in := input(ctx, request)
	if _, err := step(onWarehouse(ctx, request), a.ChooseFields, in); err != nil {
		return jobs.Result{}, err
	}
	_, err := step(onFiles(disconnected(ctx), request), a.SaveApp, in)
	return jobs.Result{}, err
}
