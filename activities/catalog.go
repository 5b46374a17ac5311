package activities

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/parallel"
	"github.com/kater/kater/engine/catalog"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/journal"
	"github.com/kater/kater/engine/runtime/access"
	"github.com/kater/kater/engine/runtime/joblog"
	"github.com/kater/kater/engine/runtime/store"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/catalogplan"
	"github.com/kater/kater/workflows/jobs"
)

// Catalog holds the activities of catalog sync and catalog pull.
type Catalog struct{ *Worker }

// withCatalog runs use on a warehouse of the job's own. A shared one would hide SHOW, and the views that kater made.
func withCatalog[W warehouse.Warehouse](ctx context.Context, j *job, open func(context.Context, *content.Connection) (W, error), use func(context.Context, *content.Connection, W, jobs.CatalogPlan) error) error {
	plan, err := planOf[jobs.CatalogPlan](ctx, j)
	if err != nil {
		return err
	}
	conn, err := j.connection()
	if err != nil {
		return err
	}
	j.log.Status("Reading the catalog")
	w, err := open(ctx, conn)
	if err != nil {
		return err
	}
	err = use(warehouse.WithJob(ctx, warehouse.Job{ID: j.id}), conn, w, plan)
	_ = w.Close() // whatever was written has been committed
	return err
}

// compareCatalog plans, and meanwhile finds what the policies miss for want of a sync.
func compareCatalog(ctx context.Context, conn *content.Connection, w warehouse.Warehouse, wanted *catalogplan.Wanted) (plan *catalogplan.Plan, open []catalogplan.Skip, err error) {
	err = parallel.Both(
		func() (err error) { plan, err = catalog.Compare(ctx, conn, w, wanted); return err },
		func() (err error) { open, err = catalog.Unsynced(ctx, conn, w, wanted); return err })
	return plan, open, err
}

// PlanCatalog stores the plan, and reports whether a check has found drift.
func (a *Catalog) PlanCatalog(ctx context.Context, request jobs.Request) (drift bool, err error) {
	err = do(ctx, a.Worker, request, func(j *job) error {
		return withCatalog(ctx, j, j.Warehouses.reader, func(ctx context.Context, conn *content.Connection, w warehouse.Warehouse, asked jobs.CatalogPlan) error {
			plan, open, err := compareCatalog(ctx, conn, w, asked.Wanted)
			if err != nil {
				return err
			}
			if plan.Skipped = append(plan.Skipped, open...); len(open) > 0 {
				plan.Status = catalogplan.Planned
			}
			if plan.Job, drift = j.id, asked.Check && plan.Status == catalogplan.Planned; drift {
				plan.Status = catalogplan.OutOfDate
			}
			return store.Save(ctx, j.Store, j.folder+jobs.ResultKey, plan)
		})
	})
	return drift, err
}

// ApplyCatalog plans and applies, one job at a time in the whole project. A retry plans again, and so runs only what is left.
func (a *Catalog) ApplyCatalog(ctx context.Context, request jobs.Request) error {
	return do(ctx, a.Worker, request, func(j *job) error {
		// A grant for a plan is no grant to apply it.
		if !strings.HasPrefix(j.Plan, string(jobs.CatalogApply)+"-") {
			return diag.Errorf(access.CodeDenied, "this request was not signed as an apply")
		}
		waiting := func(holder string) { j.log.Say("Waiting for another apply (job %s)", holder) }
		return j.withLease(ctx, "locks/catalog/"+content.Hash(j.Root.Project+"/"+j.Connections[0]), waiting, func() error {
			return withCatalog(ctx, j, j.Warehouses.writer, j.applyCatalog)
		})
	})
}

func (j *job) applyCatalog(ctx context.Context, conn *content.Connection, w warehouse.Writer, asked jobs.CatalogPlan) error {
	plan, open, err := compareCatalog(ctx, conn, w, asked.Wanted)
	if err != nil {
		return err
	}
	// The answer is the first attempt's plan, which is all that the job has done.
	key, answer := j.folder+jobs.ResultKey, *plan
	if answer.Job = j.id; len(plan.Changes) > 0 {
		answer.Status = catalogplan.Applied
	}
	if _, err = j.Store.Get(ctx, key); errors.Is(err, fs.ErrNotExist) {
		err = store.Save(ctx, j.Store, key, answer)
	}
	if err != nil {
		return err
	}
	ran := 0
	err = catalog.Apply(ctx, plan, w, func(done int) {
		if ran = done; done%max(len(plan.Changes)/100, 1) == 0 {
			j.log.Add(joblog.Event{Text: "Applying statements", Done: done, Total: len(plan.Changes)})
		}
	})
	switch policies := slices.IndexFunc(plan.Changes, func(c catalogplan.Change) bool { return c.Resource == catalogplan.Policies }); {
	case err == nil:
		return catalog.Unprotected(open)
	case conn.Provider.Catalog().Abilities().CommitsEachStatement:
		return fmt.Errorf("%w\nThe statements before it stay applied. The next apply runs the rest", err)
	case ran < policies:
		return fmt.Errorf("%w\nNothing was applied, not even the policies. --resource-type policy applies those alone", err)
	}
	return fmt.Errorf("%w\nNothing was applied", err)
}

// ReadDescriptions stores what the warehouse says of the tables.
func (a *Catalog) ReadDescriptions(ctx context.Context, request jobs.Request) error {
	return do(ctx, a.Worker, request, func(j *job) error {
		return withCatalog(ctx, j, j.Warehouses.reader, func(ctx context.Context, conn *content.Connection, w warehouse.Warehouse, asked jobs.CatalogPlan) error {
			missing, err := catalog.Missing(ctx, conn, w, asked.Wanted)
			if err != nil {
				return err
			}
			return store.Save(ctx, j.Store, j.work("missing"), missing)
		})
	})
}

// SaveDescriptions adds those to the files, all or none.
func (a *Catalog) SaveDescriptions(ctx context.Context, request jobs.Request) error {
	return do(ctx, a.Worker, request, func(j *job) error {
		asked, err := planOf[jobs.CatalogPlan](ctx, j)
		if err != nil {
			return err
		}
		plan, saves, err := j.planPull(ctx, !asked.Check)
		if err != nil {
			return err
		}
		answer := catalog.Pulled{Job: j.id, Status: catalogplan.Saved, Changed: catalog.Paths(plan)}
		if len(plan.Writes) == 0 {
			answer.Status = catalogplan.Unchanged
		} else if asked.Check {
			answer.Status = catalogplan.Planned
		} else if err := saves.Save(context.WithoutCancel(ctx), plan); err != nil {
			return err
		}
		return store.Save(ctx, j.Store, j.folder+jobs.ResultKey, answer)
	})
}

func (j *job) planPull(ctx context.Context, finish bool) (plan journal.Plan, saves *journal.Journal, err error) {
	conn, err := j.connection()
	if err != nil {
		return plan, nil, err
	}
	missing, err := store.Load[[]catalogplan.Table](ctx, j.Store, j.work("missing"))
	if saves = journal.Of(conn); err == nil && finish {
		err = saves.Finish(ctx)
	}
	if err != nil {
		return plan, nil, err
	}
	tree, err := j.files.Load(conn)
	if err == nil {
		plan, err = catalog.Pull(tree, missing)
	}
	return plan, saves, err
}

// LockCatalog takes the connection's lock.
func (a *Catalog) LockCatalog(ctx context.Context, request jobs.Request) error {
	return do(ctx, a.Worker, request, func(j *job) error { return j.lock(ctx) })
}

// UnlockCatalog lets go of it.
func (a *Catalog) UnlockCatalog(ctx context.Context, request jobs.Request) error {
	return do(ctx, a.Worker, request, func(j *job) error { return errors.Join(j.unlock(ctx), j.tidy(ctx)) })
}
