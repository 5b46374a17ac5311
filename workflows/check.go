package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/workflows/jobs"
)

// Check reads the store, refreshes from the warehouse what that lacks, and scores the figures.
func Check(ctx workflow.Context, request jobs.Request) (jobs.Result, error) {
	var a *activities.Check
	in := input(ctx, request)
	ctx = onWarehouse(ctx, request)
	found, err := step(ctx, a.ReadStore, in)
	if err != nil {
		return jobs.Result{}, err
	}

	// A query that fails is named in the answer, and the others are still scored.
	reads := found.Reads
	var outage error
	sideBySide(ctx, len(reads), func(ctx workflow.Context, i int) {
		// Once one query has waited out its patience, the rest need not each do so too.
		err := outage
		if err == nil {
			_, err = step(ctx, a.RefreshQuery, activities.RefreshInput{Input: in, Query: reads[i].Query})
		}
		if jobs.HasCode(err, warehouse.CodeUnreachable) {
			outage = err
		}
		if err != nil {
			reads[i].Failure = jobs.Fault(err)
			// A thousand whole messages would not fit in one step's input.
			reads[i].Failure.Message = fmt.Sprintf("%.600s", reads[i].Failure.Message)
		}
	})
	if err := ctx.Err(); err != nil {
		return jobs.Result{}, err
	}
	return step(ctx, a.ScoreFigures, activities.ScoreInput{Input: in, Reads: reads})
}
