package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// CatalogPlan compares the warehouse's catalog with the files.
func CatalogPlan(ctx workflow.Context, request jobs.Request) error {
	var a *activities.Catalog
	var drift bool
	if err := workflow.ExecuteActivity(onWarehouse(ctx), a.PlanCatalog, request).Get(ctx, &drift); err != nil || !drift {
		return err
	}
	return jobs.Answered("the catalog is out of date")
}

// CatalogApply locks a connection, brings its catalog in line with the files, and unlocks it.
func CatalogApply(ctx workflow.Context, request jobs.Request) error {
	var a *activities.Catalog
	return locked(ctx, request, func() error {
		return workflow.ExecuteActivity(onWarehouse(ctx), a.ApplyCatalog, request).Get(ctx, nil)
	})
}

// CatalogPull locks a connection, brings descriptions and tags into its files, and unlocks it.
func CatalogPull(ctx workflow.Context, request jobs.Request) error {
	var a *activities.Catalog
	return locked(ctx, request, func() error {
		if err := workflow.ExecuteActivity(onWarehouse(ctx), a.ReadDescriptions, request).Get(ctx, nil); err != nil {
			return err
		}
		return workflow.ExecuteActivity(onFiles(regardless(ctx), request), a.SaveDescriptions, request).Get(regardless(ctx), nil)
	})
}

func locked(ctx workflow.Context, request jobs.Request, work func() error) error {
	var a *activities.Catalog
	err := workflow.ExecuteActivity(onFiles(ctx, request), a.LockCatalog, request).Get(ctx, nil)
	if err == nil {
		err = work()
	}
	return cmp.Or(err, workflow.ExecuteActivity(onFiles(regardless(ctx), request), a.UnlockCatalog, request).Get(regardless(ctx), nil))
}
