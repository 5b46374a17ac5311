package activities

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"go.temporal.io/sdk/activity"

	"github.com/kater/kater/engine/runtime/store"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/workflows/jobs"
)

// notes keeps the ids of a job's statements on one connection in the store.
type notes struct {
	store  store.Store
	folder string
}

func (n notes) Get(ctx context.Context, key string) (string, error) {
	note, err := n.store.Get(ctx, n.folder+"/"+key)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return string(note), err
}

func (n notes) Set(ctx context.Context, key, note string) error {
	return n.store.Put(ctx, n.folder+"/"+key, []byte(note))
}

func notesOf(data store.Store, folder, connection string) notes {
	return notes{data, folder + jobs.Statements + "/" + connection}
}

// jobOn describes an activity's job to one of its warehouses.
func (p *Pool) jobOn(ctx context.Context, connection string) warehouse.Job {
	info := activity.GetInfo(ctx)
	run := info.WorkflowExecution
	return warehouse.Job{
		ID: jobs.ID(run.ID), Run: run.RunID, Step: stepOf(info), Notes: notesOf(p.Store, jobs.Folder(run.ID, run.RunID), connection),
		Resumes: func() bool { return resumes(ctx) },
	}
}

// tagged gives each statement its job.
type tagged struct {
	warehouse.Warehouse
	job warehouse.Job
}

func (t tagged) List(ctx context.Context, scope warehouse.Scope) (*warehouse.Listing, error) {
	listing, err := t.Warehouse.List(warehouse.WithJob(ctx, t.job), scope)
	if err == nil {
		// A metric view comes from the files, and must not come back into them as a table.
		listing.Tables = slices.DeleteFunc(listing.Tables, warehouse.Table.Stamped)
	}
	return listing, err
}

func (t tagged) Sample(ctx context.Context, table warehouse.Table, columns []warehouse.Column) (warehouse.Counts, error) {
	return t.Warehouse.Sample(warehouse.WithJob(ctx, t.job), table, columns)
}

func (t tagged) Query(ctx context.Context, statement warehouse.Statement, visit func([]warehouse.Value) error) (warehouse.Outcome, error) {
	return t.Warehouse.Query(warehouse.WithJob(ctx, t.job), statement, visit)
}

// Statements holds the activity that cleans up after a cancel.
type Statements struct{ *Worker }

// AbortStatements aborts what a job left running, which it has when its worker was dead at the time of the cancel.
func (a *Statements) AbortStatements(ctx context.Context, in Input) (Done, error) {
	return do(ctx, a.Worker, in, func(ctx context.Context, j *job) error {
		j.Warehouses.letGo(j.id)
		var failed error
		for i := range j.Connections {
			failed = errors.Join(failed, j.abortOn(ctx, i))
		}
		return failed
	})
}

func (j *job) abortOn(ctx context.Context, connection int) error {
	kept, err := j.Store.List(ctx, notesOf(j.Store, j.folder, j.Connections[connection]).folder)
	var running []string
	for _, object := range kept {
		if note, err := j.Store.Get(ctx, object.Key); err == nil && !strings.HasPrefix(string(note), warehouse.Ended) {
			running = append(running, string(note))
		}
	}
	if len(running) == 0 {
		return err
	}
	conn, err := j.connectionAt(connection)
	if err != nil {
		return err
	}
	w, err := j.Warehouses.reader(ctx, conn)
	if err != nil {
		return err
	}
	defer w.Close()
	if aborter, ok := w.(warehouse.Aborter); ok {
		for _, id := range running {
			err = errors.Join(err, aborter.Abort(warehouse.WithJob(ctx, warehouse.Job{ID: j.id}), id))
		}
	}
	return err
}
