package activities

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/runtime/joblog"
	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/workflows/jobs"
)

// The lock on a connection is a file that names a job. It holds only while
// Temporal says that the job runs, so nothing can leave it stuck.

func (j *job) withLockFile(ctx context.Context, change func(name, holder string) error) error {
	guard := j.State.Lock("connections.lock")
	defer guard.Close()
	if _, err := guard.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	name := state.ConnectionLock(j.Connections[0])
	return change(name, j.State.Get(name))
}

func (j *job) lock(ctx context.Context) error {
	return j.withLockFile(ctx, func(name, holder string) error {
		if holder != "" && holder != j.id {
			if running, err := j.running(ctx, holder); err != nil {
				return err
			} else if running {
				return diag.Errorf(jobs.CodeLocked, "another sync of %s is running (job %s). Wait for it with kater jobs attach %s, or cancel it with kater jobs cancel %s", j.Connections[0], holder, holder, holder)
			}
		}
		return j.State.Set(name, j.id)
	})
}

func (j *job) unlock(ctx context.Context) error {
	return j.withLockFile(ctx, func(name, holder string) error {
		if holder != j.id {
			return nil
		}
		return j.State.Unset(name)
	})
}

// running reports whether a job has not yet closed.
func (j *job) running(ctx context.Context, id string) (bool, error) {
	about, err := j.Temporal.DescribeWorkflowExecution(ctx, jobs.WorkflowID(id), "")
	if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
		err = nil
	}
	return about.GetWorkflowExecutionInfo().GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING, err
}

// withLease runs work while the job holds a key of the store, which every worker of the project shares.
// It waits for another job that holds the key, for as long as that job runs.
func (j *job) withLease(ctx context.Context, key string, waiting func(holder string), work func() error) error {
	for told := false; ; {
		err := j.Store.Create(ctx, key, []byte(j.id))
		if !errors.Is(err, fs.ErrExist) {
			if err != nil {
				return err
			}
			break
		}
		holder, err := j.Store.Get(ctx, key)
		if string(holder) == j.id {
			break
		}
		held := false
		if err == nil {
			held, err = j.running(ctx, string(holder))
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err == nil && !held:
			err = j.Store.Delete(ctx, key)
		case err == nil:
			if !told {
				waiting(string(holder))
			}
			told = true
			time.Sleep(joblog.Pace)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return errors.Join(work(), j.Store.Delete(context.WithoutCancel(ctx), key))
}
