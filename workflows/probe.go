package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// Probe tests a connection.
func Probe(ctx workflow.Context, request jobs.Request) error {
	var a *activities.Probe
	return workflow.ExecuteActivity(onWarehouse(ctx), a.TestConnection, request).Get(ctx, nil)
}
