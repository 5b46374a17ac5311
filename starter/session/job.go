package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/runtime/joblog"
	"github.com/kater/kater/engine/runtime/store"
	"github.com/kater/kater/workflows/jobs"
)

// State is where a job stands.
type State string

// The states.
const (
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Job is one job, as it stood when it was last looked at.
type Job struct {
	ID          string    `json:"job"`
	Kind        jobs.Kind `json:"kind"`
	State       State     `json:"state"`
	StartedAt   time.Time `json:"started_at"`
	EndedAt     time.Time `json:"ended_at,omitzero"`
	Command     string    `json:"command"`
	Connections []string  `json:"connections"`
	By          string    `json:"by,omitempty"`
	// Error says why a job failed. It is set by Wait.
	Error *diag.Error `json:"error,omitempty"`
	// Found says that Start found the job, rather than starting it.
	Found bool `json:"-"`

	runID, identity string
}

func newJob(id, runID string, about jobs.About) *Job {
	return &Job{ID: id, Kind: about.Kind, State: Running, Command: about.Command, Connections: about.Connections, By: about.By, runID: runID, identity: about.Identity}
}

// Folder is where the job keeps its data in the store.
func (j *Job) Folder() string { return jobs.Folder(jobs.WorkflowID(j.ID), j.runID) }

// jobOf returns the job that a workflow is, or nil for a workflow that is no job.
func jobOf(info *workflow.WorkflowExecutionInfo) *Job {
	var about jobs.About
	payload := info.GetMemo().GetFields()[jobs.MemoKey]
	if payload == nil || converter.GetDefaultDataConverter().FromPayload(payload, &about) != nil {
		return nil
	}
	job := newJob(jobs.ID(info.GetExecution().GetWorkflowId()), info.GetExecution().GetRunId(), about)
	if job.StartedAt = info.GetStartTime().AsTime(); info.GetCloseTime() != nil {
		job.EndedAt = info.GetCloseTime().AsTime()
	}
	switch info.GetStatus() {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING:
	case enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		job.State = Succeeded
	case enums.WORKFLOW_EXECUTION_STATUS_CANCELED, enums.WORKFLOW_EXECUTION_STATUS_TERMINATED:
		job.State = Cancelled
	default:
		job.State = Failed
	}
	return job
}

func (s *Session) find(ctx context.Context, id string) (*Job, error) {
	return call(ctx, s, func(ctx context.Context, c client.Client) (*Job, error) {
		about, err := c.DescribeWorkflowExecution(ctx, jobs.WorkflowID(id), "")
		if _, missing := errors.AsType[*serviceerror.NotFound](err); missing {
			err = nil
		}
		return jobOf(about.GetWorkflowExecutionInfo()), err
	})
}

// Job returns the job with an id.
func (s *Session) Job(ctx context.Context, id string) (job *Job, err error) {
	if id = strings.ToLower(id); jobs.ValidID(id) {
		job, err = s.find(ctx, id)
	}
	if job == nil && err == nil {
		err = diag.Errorf("unknown_job", "there is no job %s. kater jobs list shows the jobs of the last %d days", id, jobs.Retention/(24*time.Hour))
	}
	return job, err
}

// Jobs returns the newest jobs first, at most limit of them.
func (s *Session) Jobs(ctx context.Context, limit int) ([]*Job, error) {
	found, err := call(ctx, s, func(ctx context.Context, c client.Client) (found []*Job, err error) {
		request := &workflowservice.ListWorkflowExecutionsRequest{PageSize: int32(min(limit, 500)), Query: fmt.Sprintf("TaskQueue IN ('%s', '%s') AND WorkflowType != '%s'", jobs.Queue(s.checkout), jobs.FleetQueue(s.Root.Project), jobs.Tick)}
		for more := true; more && len(found) < limit; more = len(request.NextPageToken) > 0 {
			page, err := c.ListWorkflow(ctx, request)
			if err != nil {
				return nil, err
			}
			for _, info := range page.GetExecutions() {
				if job := jobOf(info); job != nil {
					found = append(found, job)
				}
			}
			request.NextPageToken = page.GetNextPageToken()
		}
		return found, nil
	})
	// The list lags a little behind each job's own state.
	for i, job := range found {
		if job.State == Running {
			if now, err := s.find(ctx, job.ID); err == nil && now != nil {
				found[i] = now
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *Job) int { return b.StartedAt.Compare(a.StartedAt) })
	return found[:min(len(found), limit)], err
}

// Cancel asks a running job to stop. A save that has begun still ends.
func (s *Session) Cancel(ctx context.Context, job *Job) error {
	_, err := call(ctx, s, func(ctx context.Context, c client.Client) (bool, error) {
		return true, c.CancelWorkflow(ctx, jobs.WorkflowID(job.ID), job.runID)
	})
	if _, closed := errors.AsType[*serviceerror.NotFound](err); closed {
		return nil
	}
	return err
}

// WindDown asks a build to start no further object.
func (s *Session) WindDown(ctx context.Context, job *Job) error {
	data, err := s.Store(ctx)
	if err != nil {
		return err
	}
	return data.Put(ctx, job.Folder()+jobs.StopKey, []byte("stop"))
}

// Log returns a reader of the job's log.
func (s *Session) Log(ctx context.Context, job *Job) (*joblog.Reader, error) {
	data, err := s.Store(ctx)
	return &joblog.Reader{Store: data, Folder: job.Folder()}, err
}

// Wait returns when the job has closed, and sets its State and Error. It brings back a worker that dies.
func (s *Session) Wait(ctx context.Context, job *Job) error {
	ending, err := call(ctx, s, func(ctx context.Context, c client.Client) (ending error, err error) {
		err = c.GetWorkflow(ctx, jobs.WorkflowID(job.ID), job.runID).Get(ctx, nil)
		if _, closed := errors.AsType[*temporal.WorkflowExecutionError](err); closed {
			return err, nil
		}
		return nil, err
	})
	// An outside server may be restarting. The job itself is safe.
	if _, down := errors.AsType[*serviceerror.Unavailable](err); (down || errors.Is(err, context.DeadlineExceeded)) && sleep(ctx, time.Second) == nil {
		return s.Wait(ctx, job)
	}
	if err != nil {
		return err
	}
	if job.State = Succeeded; ending != nil {
		if job.State, job.Error = Failed, jobs.Fault(ending); job.Error.Code == jobs.CodeCancelled {
			job.State, job.Error.Message = Cancelled, "job "+job.ID+" was cancelled"
		}
	}
	return nil
}

// Answer returns the stored answer of a job that Wait has seen close, or else why it has none.
func Answer[T any](ctx context.Context, s *Session, job *Job) (answer T, err error) {
	if job.Error != nil && job.Error.Code != jobs.CodeAnswered {
		return answer, job.Error
	}
	data, err := s.Store(ctx)
	if err != nil {
		return answer, err
	}
	answer, err = store.Load[T](ctx, data, job.Folder()+jobs.ResultKey)
	if errors.Is(err, fs.ErrNotExist) {
		err = diag.Errorf(jobs.CodeStoreNotShared, "the answer of job %s is not in this store. Workers on other machines need the same KATER_STORE as the command", job.ID)
	}
	return answer, err
}
