package activities

import (
	"context"

	"github.com/kater/kater/engine/model/answer"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/dbttarget"
	"github.com/kater/kater/engine/review"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/workflows/jobs"
)

// Review holds the activity of kater review.
type Review struct{ *Worker }

// ReviewChanges builds, tests and compares what a change reaches, and stores the answer.
func (a *Review) ReviewChanges(ctx context.Context, in Input) (jobs.Result, error) {
	return attempt(ctx, a.Worker, in, func(ctx context.Context, j *job) (jobs.Result, error) {
		plan, err := planOf(ctx, j, jobs.ReviewJob)
		if err != nil {
			return jobs.Result{}, err
		}
		var result *review.Result
		err = j.warehouseWith(ctx, plan.Target, func(conn *content.Connection, w warehouse.Warehouse, tables *dbttarget.Tables) error {
			runner := &answer.Runner{Warehouse: w, Zone: conn.Zone}
			run, comparison := plan.Narrow(tables)
			run.Runners = map[string]*answer.Runner{conn.Name: runner}
			j.log.Status("Building and testing")
			if err := run.Run(ctx); err != nil {
				return err
			}
			pairs, err := j.comparePairs(ctx, comparison, runner, conn.Provider.Dialect(), width(conn))
			result = plan.Conclude(j.id, tables, run, pairs)
			return err
		})
		if err != nil {
			return jobs.Result{}, err
		}
		return failedIf(result.Status == review.Failed, result.Headline()), jobs.ReviewJob.Save(ctx, j.Store, j.folder, result)
	})
}
