package activities

import (
	"context"

	"github.com/kater/kater/engine/model/answer"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/dbttarget"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/workflows/jobs"
)

// Show holds the activity of kater show.
type Show struct{ *Worker }

// RunQuery stores one query's rows.
func (a *Show) RunQuery(ctx context.Context, in Input) (Done, error) {
	return do(ctx, a.Worker, in, func(ctx context.Context, j *job) error {
		plan, err := planOf(ctx, j, jobs.ShowJob)
		if err != nil {
			return err
		}
		j.log.Status("Running the query")
		return j.warehouseWith(ctx, plan.Target, func(_ *content.Connection, w warehouse.Warehouse, tables *dbttarget.Tables) error {
			query := &plan.Query
			if _, err := tables.Redirect(&query); err != nil {
				return err
			}
			table, err := (&answer.Runner{Warehouse: w}).Collect(ctx, query)
			if err != nil {
				return err
			}
			return jobs.ShowJob.Save(ctx, j.Store, j.folder, table)
		})
	})
}
