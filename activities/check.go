package activities

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"go.temporal.io/sdk/activity"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/parallel"
	"github.com/kater/kater/engine/model/answer"
	"github.com/kater/kater/engine/runtime/store"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/weekcheck"
	"github.com/kater/kater/engine/weekcheck/periods"
	"github.com/kater/kater/workflows/jobs"
)

// Check holds the activities of a week check. None of them needs the checkout's files.
type Check struct{ *Worker }

// Read is one query that has to be read from the warehouse, and how that ended.
type Read struct {
	Query int
	// Optional says that the stored periods can answer if the read fails.
	Optional bool
	Failure  *diag.Error
}

// Reads lists the queries that a check has to read.
type Reads struct{ Reads []Read }

// RefreshInput names one of them.
type RefreshInput struct {
	Input
	Query int
}

// ScoreInput says how each has ended.
type ScoreInput struct {
	Input
	Reads []Read
}

func checking[T any](ctx context.Context, a *Check, in Input, work func(context.Context, *job, *weekcheck.Check) (T, error)) (T, error) {
	return attempt(ctx, a.Worker, in, func(ctx context.Context, j *job) (none T, err error) {
		check := &weekcheck.Check{Store: j.Store, Began: j.began}
		if check.Plan, err = planOf(ctx, j, jobs.CheckJob); err != nil {
			return none, err
		}
		if check.Connection, err = j.connection(); err != nil {
			return none, err
		}
		if check.Identity, err = check.Connection.Identity(); err != nil {
			return none, err
		}
		return work(ctx, j, check)
	})
}

// ReadStore finds the queries whose stored periods are missing, unsettled or to be refreshed.
func (a *Check) ReadStore(ctx context.Context, in Input) (Reads, error) {
	return checking(ctx, a, in, func(ctx context.Context, _ *job, check *weekcheck.Check) (found Reads, err error) {
		needs := make([]periods.Need, len(check.Queries))
		err = parallel.Do(len(needs), 8, func(i int) (err error) {
			needs[i], err = check.Need(ctx, i)
			return err
		})
		for i, need := range needs {
			if len(need.Ranges) > 0 {
				found.Reads = append(found.Reads, Read{Query: i, Optional: need.Optional})
			}
		}
		return found, err
	})
}

// RefreshQuery reads one query's periods and stores them. If another check is reading them, it waits and uses that read.
func (a *Check) RefreshQuery(ctx context.Context, in RefreshInput) (Done, error) {
	return checking(ctx, a, in.Input, func(ctx context.Context, j *job, check *weekcheck.Check) (Done, error) {
		i := in.Query
		address := check.Queries[i].Address
		open := func(use func(*answer.Runner) error) error {
			j.log.Status("Reading %s from the warehouse", address)
			return j.Warehouses.with(ctx, check.Connection, func(w warehouse.Warehouse) error {
				err := use(&answer.Runner{Warehouse: w})
				if err == nil {
					j.Warehouses.keep(ctx, check.Connection, j.id)
				}
				return err
			})
		}
		tell := func(restated periods.Restated) error { return store.Save(ctx, j.Store, j.restated(i), restated) }
		waiting := func(holder string) { j.log.Status("Sharing job %s's read of %s", holder, address) }
		return Done{}, j.withLease(ctx, "leases/"+check.Folder(i), waiting, func() error {
			return parallel.Both(
				func() error { return check.Read(ctx, i, open, tell) },
				func() error { return check.Claim(ctx, i, activity.GetInfo(ctx).TaskQueue) })
		})
	})
}

func (j *job) restated(query int) string { return j.work(fmt.Sprint("restated-", query)) }

// ScoreFigures scores the stored periods, explains the figures that the plan asks for, and saves the answer.
func (a *Check) ScoreFigures(ctx context.Context, in ScoreInput) (jobs.Result, error) {
	return checking(ctx, a, in.Input, func(ctx context.Context, j *job, check *weekcheck.Check) (jobs.Result, error) {
		j.log.Status("Scoring the figures")
		if check.Explain == nil {
			go j.Warehouses.letGo(j.id)
		}
		defer j.Warehouses.letGo(j.id)
		outcomes := map[int]weekcheck.Outcome{}
		for _, read := range in.Reads {
			restated, err := store.Load[periods.Restated](ctx, j.Store, j.restated(read.Query))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return jobs.Result{}, err
			}
			outcome := weekcheck.Outcome{Restated: restated, Optional: read.Optional}
			if read.Failure != nil {
				outcome.Failure = fmt.Sprintf("%.600s", j.reveal(ctx, read.Failure).Message)
			}
			outcomes[read.Query] = outcome
		}
		result, basis, err := check.Score(ctx, j.id, outcomes)
		if err != nil {
			return jobs.Result{}, err
		}
		open := func(use func(*answer.Runner) error) error {
			j.log.Status("Looking for causes in the warehouse")
			return j.Warehouses.with(ctx, check.Connection, func(w warehouse.Warehouse) error { return use(&answer.Runner{Warehouse: w}) })
		}
		if err := check.ExplainFigures(ctx, result, &basis, open); err != nil {
			return jobs.Result{}, err
		}
		err = errors.Join(store.Save(ctx, j.Store, j.folder+jobs.BasisKey, basis), jobs.CheckJob.Save(ctx, j.Store, j.folder, result))
		return failedIf(len(result.Failures) > 0, "not every query could be checked"), err
	})
}
