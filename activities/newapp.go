package activities

import (
	"context"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/workflows/jobs"
)

// NewApp holds the activities of kater new app.
type NewApp struct{ *Worker }

// ChooseFields looks at the tables, and stores the app's files as the job's answer.
func (a *NewApp) ChooseFields(ctx context.Context, in Input) (Done, error) {
	return do(ctx, a.Worker, in, func(ctx context.Context, j *job) error {
		plan, err := planOf(ctx, j, jobs.NewAppJob)
		if err != nil {
			return err
		}
		j.log.Status("Looking at the tables")
		return j.warehouse(ctx, func(conn *content.Connection, w warehouse.Warehouse) error {
			result, err := plan.Run(ctx, conn, w, j.began)
			if err != nil {
				return err
			}
			return jobs.NewAppJob.Save(ctx, j.Store, j.folder, result)
		})
	})
}

// SaveApp writes those files in the checkout.
func (a *NewApp) SaveApp(ctx context.Context, in Input) (Done, error) {
	return do(ctx, a.Worker, in, func(ctx context.Context, j *job) error {
		result, err := jobs.NewAppJob.Load(ctx, j.Store, j.folder)
		if err != nil || result.DryRun {
			return err
		}
		conn, err := j.connection()
		if err != nil {
			return err
		}
		return result.Save(conn)
	})
}
