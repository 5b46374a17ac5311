package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// Probe tests a connection.
func Probe(ctx workflow.Context, request jobs.Request) (jobs.Result, error) {
	var a *activities.Probe
	return step(onWarehouse(ctx, request), a.TestConnection, input(ctx, request))
}
