package activities

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"

	"github.com/kater/kater/engine/content"
	"github.com/kater/kater/engine/diag"
	"github.com/kater/kater/engine/state"
	"github.com/kater/kater/workflows/jobs"
)

// The lock on a connection is a file that names a job. It holds only while
// Temporal says that the job runs, so nothing can leave it stuck.

func (j *job) withLockFile(ctx context.Context, conn *content.Connection, change func(name, holder string) error) error {
	guard := j.State.Lock("connections.lock")
	defer guard.Close()
	if _, err := guard.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	name := state.ConnectionLock(conn.Name)
	return change(name, j.State.Get(name))
}

func (j *job) lock(ctx context.Context, conn *content.Connection) error {
	return j.withLockFile(ctx, conn, func(name, holder string) error {
		if holder != "" && holder != j.id {
			about, err := j.Temporal.DescribeWorkflowExecution(ctx, jobs.WorkflowID(holder), "")
			if _, gone := errors.AsType[*serviceerror.NotFound](err); err != nil && !gone {
				return err
			}
			if about.GetWorkflowExecutionInfo().GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
				return diag.Errorf(jobs.CodeLocked, "another sync of %s is running (job %s). Wait for it with kater jobs attach %s, or cancel it with kater jobs cancel %s", conn.Name, holder, holder, holder)
			}
		}
		return j.State.Set(name, j.id)
	})
}

func (j *job) unlock(ctx context.Context, conn *content.Connection) error {
	return j.withLockFile(ctx, conn, func(name, holder string) error {
		if holder != j.id {
			return nil
		}
		return j.State.Unset(name)
	})
}
