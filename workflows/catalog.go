package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

// CatalogPlan compares the warehouse's catalog with the files.
func CatalogPlan(ctx workflow.Context, request jobs.Request) (jobs.Result, error) {
	var a *activities.Catalog
	return step(onWarehouse(ctx, request), a.PlanCatalog, input(ctx, request))
}

// CatalogApply locks a connection, brings its catalog in line with the files, and unlocks it.
func CatalogApply(ctx workflow.Context, request jobs.Request) (jobs.Result, error) {
	var a *activities.Catalog
	return locked(ctx, request, func(in activities.Input) error {
		_, err := step(onWarehouse(ctx, request), a.ApplyCatalog, in)
		return err
	})
}

// CatalogPull locks a connection, brings descriptions and tags into its files, and unlocks it.
func CatalogPull(ctx workflow.Context, request jobs.Request) (jobs.Result, error) {
	var a *activities.Catalog
	return locked(ctx, request, func(in activities.Input) error {
		if _, err := step(onWarehouse(ctx, request), a.ReadDescriptions, in); err != nil {
			return err
		}
		_, err := step(onFiles(disconnected(ctx), request), a.SaveDescriptions, in)
		return err
	})
}

func locked(ctx workflow.Context, request jobs.Request, work func(activities.Input) error) (jobs.Result, error) {
	var a *activities.Catalog
	in := input(ctx, request)
	_, err := step(onFiles(ctx, request), a.LockCatalog, in)
	if err == nil {
		err = work(in)
	}
	// The lock ends with the job in any case.
	_, _ = step(briefly(onFiles(ctx, request)), a.UnlockCatalog, in)
	return jobs.Result{}, err
}
