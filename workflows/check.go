package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// Check reads the store, refreshes from the warehouse what that lacks, and scores the figures.
func Check(ctx workflow.Context, request jobs.Request) error {
	var a *activities.Check
	ctx = onWarehouse(ctx)
	var reads []activities.Read
	if err := workflow.ExecuteActivity(ctx, a.ReadStore, request, began(ctx)).Get(ctx, &reads); err != nil {
		return err
	}
	sideBySide(ctx, len(reads), func(ctx workflow.Context, i int) {
		// A query that fails is named in the answer, and the others are still scored.
		if err := workflow.ExecuteActivity(ctx, a.RefreshQuery, request, began(ctx), reads[i].Query).Get(ctx, nil); err != nil {
			reads[i].Failure = fmt.Sprintf("%.600s", jobs.Fault(err).Message)
		}
	})
	if err := ctx.Err(); err != nil {
		return err
	}
	var failed bool
	if err := workflow.ExecuteActivity(ctx, a.ScoreFigures, request, began(ctx), reads).Get(ctx, &failed); err != nil || !failed {
		return err
	}
	return jobs.Answered("not every query could be checked")
}
