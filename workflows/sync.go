package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/engine/datasync"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/journal"
	"github.com/kater/kater/workflows/jobs"
)

// replans is how often a step is planned again because someone saved a file between its plan and its save.
const replans = 3

type syncJob struct {
	request jobs.Request
	a       *activities.Sync
}

// Sync locks a connection, syncs its DB datasets and then its Kater datasets, and unlocks it.
func Sync(ctx workflow.Context, request jobs.Request) error {
	s := syncJob{request: request}
	err := s.steps(ctx)
	var status datasync.Status
	unlocked := workflow.ExecuteActivity(onFiles(regardless(ctx), request), s.a.UnlockConnection, request, err == nil, began(ctx)).Get(regardless(ctx), &status)
	switch {
	case err != nil:
		return err
	case status == datasync.Stopped || status == datasync.OutOfDate:
		return jobs.Answered("the sync ended as " + string(status))
	}
	return unlocked
}

func (s syncJob) steps(ctx workflow.Context) error {
	var steps activities.SyncSteps
	if err := workflow.ExecuteActivity(onFiles(ctx, s.request), s.a.LockConnection, s.request).Get(ctx, &steps); err != nil {
		return err
	}
	if steps.DB {
		if err := workflow.ExecuteActivity(onWarehouse(ctx), s.a.ListWarehouse, s.request).Get(ctx, nil); err != nil {
			return err
		}
		if proceeds, err := s.planAndSave(ctx, content.DBDataset); err != nil || !proceeds {
			return err
		}
	}
	if !steps.Kater {
		return nil
	}
	_, err := s.planAndSave(ctx, content.KaterDataset)
	return err
}

func (s syncJob) planAndSave(ctx workflow.Context, step content.Kind) (proceeds bool, err error) {
	for turn := 0; ; turn++ {
		planned, err := s.plan(ctx, step)
		if err == nil {
			err = ctx.Err()
		}
		if err != nil || !planned.Save {
			return planned.Proceeds, err
		}
		// A save is waited for, never abandoned.
		err = workflow.ExecuteActivity(onFiles(regardless(ctx), s.request), s.a.SaveDatasets, s.request, step).Get(regardless(ctx), nil)
		if turn == replans || !jobs.HasCode(err, journal.CodeChanged) {
			return planned.Proceeds, err
		}
	}
}

func (s syncJob) plan(ctx workflow.Context, step content.Kind) (planned activities.Planned, err error) {
	files := onFiles(ctx, s.request)
	if step == content.KaterDataset {
		err = workflow.ExecuteActivity(files, s.a.PlanKaterDatasets, s.request).Get(ctx, &planned)
		return planned, err
	}
	if err = workflow.ExecuteActivity(files, s.a.PlanDBDatasets, s.request, false).Get(ctx, &planned); err != nil || !planned.Profile {
		return planned, err
	}
	if err = workflow.ExecuteActivity(onWarehouse(ctx), s.a.ProfileColumns, s.request).Get(ctx, nil); err != nil {
		return planned, err
	}
	err = workflow.ExecuteActivity(files, s.a.PlanDBDatasets, s.request, true).Get(ctx, &planned)
	return planned, err
}
