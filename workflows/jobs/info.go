package jobs

import (
	"context"
	"errors"
	"fmt"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/history/v1"
	"google.golang.org/protobuf/types/known/timestamppb"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/engine/schedule"
)

// This file reads what Temporal knows of a job.

// The keys of a workflow's memo.
const (
	aboutKey = "kater"
	// failedKey is there when the job's Result has a failure.
	failedKey = "kater_failed"
)

// About describes a job to those who list it or attach to it.
type About struct {
	Kind Kind `json:"kind"`
	// Identity is the same for two requests that ask for the same work.
	Identity    string   `json:"identity"`
	Command     string   `json:"command"`
	Connections []string `json:"connections"`
	// By is who says that they started it, on a fleet.
	By string `json:"by,omitempty"`
	// Scheduled says that a schedule's run started it.
	Scheduled bool `json:"scheduled,omitempty"`
}

// Memo returns the memo of the job's workflow.
func (a About) Memo() map[string]any { return map[string]any{aboutKey: a} }

// FailedMemo returns the memo with which a list of jobs shows that a result has a failure.
func FailedMemo() map[string]any { return map[string]any{failedKey: true} }

// State is where a job stands.
type State string

// The states.
const (
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Info is a job, as it stood when it was looked at.
type Info struct {
	About
	ID, RunID, Queue   string
	State              State
	StartedAt, EndedAt time.Time
}

// Folder is where the job keeps its data in the store.
func (i *Info) Folder() string { return Folder(WorkflowID(i.ID), i.RunID) }

// InfoOf returns the job that a workflow is, or nil for a workflow that is no job.
func InfoOf(execution *workflowpb.WorkflowExecutionInfo) *Info {
	job := &Info{
		ID: ID(execution.GetExecution().GetWorkflowId()), RunID: execution.GetExecution().GetRunId(),
		Queue: execution.GetTaskQueue(), StartedAt: execution.GetStartTime().AsTime(), State: Failed,
	}
	memo := execution.GetMemo().GetFields()
	if memo[aboutKey] == nil || converter.GetDefaultDataConverter().FromPayload(memo[aboutKey], &job.About) != nil {
		return nil
	}
	if execution.GetCloseTime() != nil {
		job.EndedAt = execution.GetCloseTime().AsTime()
	}
	switch execution.GetStatus() {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING:
		job.State = Running
	case enums.WORKFLOW_EXECUTION_STATUS_CANCELED, enums.WORKFLOW_EXECUTION_STATUS_TERMINATED:
		job.State = Cancelled
	case enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		if memo[failedKey] == nil {
			job.State = Succeeded
		}
	}
	return job
}

// Find returns the job with an id, or nil when there is none.
func Find(ctx context.Context, c client.Client, id string) (*Info, error) {
	described, err := c.DescribeWorkflowExecution(ctx, WorkflowID(id), "")
	if _, missing := errors.AsType[*serviceerror.NotFound](err); missing {
		return nil, nil
	}
	return InfoOf(described.GetWorkflowExecutionInfo()), err
}

// IsRunning reports whether a job exists and has not yet closed.
func IsRunning(ctx context.Context, c client.Client, id string) (bool, error) {
	job, err := Find(ctx, c, id)
	return job != nil && job.State == Running, err
}

// List visits the workflows on some queues that meet a condition, newest first, until visit returns false. The list lags a little.
func List(ctx context.Context, c client.Client, queues []string, condition string, visit func(*workflowpb.WorkflowExecutionInfo) bool) error {
	request := &workflowservice.ListWorkflowExecutionsRequest{
		PageSize: 100,
		Query:    fmt.Sprintf("TaskQueue IN ('%s') AND %s", strings.Join(queues, "', '"), condition),
	}
	for {
		page, err := c.ListWorkflow(ctx, request)
		if err != nil {
			return err
		}
		for _, execution := range page.GetExecutions() {
			if !visit(execution) {
				return nil
			}
		}
		request.NextPageToken = page.GetNextPageToken()
		if len(request.NextPageToken) == 0 {
			return nil
		}
	}
}

// StillRunning is the condition of List for the workflows that have not closed.
const StillRunning = "ExecutionStatus = 'Running'"

// Busy reports whether a checkout has schedules, or may have a job running: its own, or one on a fleet that still needs its files.
func Busy(ctx context.Context, c client.Client, dir state.Dir, queue, project string) bool {
	if len(schedule.Book{Dir: dir}.Names()) > 0 {
		return true
	}
	busy := false
	err := List(ctx, c, []string{queue, FleetQueue(project)}, StillRunning, func(execution *workflowpb.WorkflowExecutionInfo) bool {
		id := ID(execution.GetExecution().GetWorkflowId())
		if execution.GetTaskQueue() == queue || dir.Get(state.JobMarker(id)) != "" {
			running, err := IsRunning(ctx, c, id)
			busy = running || err != nil
		}
		return !busy
	})
	return busy || err != nil
}

// DueTimes lists the times at which a schedule was due after one moment, up to another.
func DueTimes(ctx context.Context, c *Server, scheduleID string, after, until time.Time) ([]time.Time, error) {
	var times []time.Time
	// The server returns a limited number of times, so this walks on from the last of each answer.
	for after.Before(until) {
		page, err := c.WorkflowService().ListScheduleMatchingTimes(ctx, &workflowservice.ListScheduleMatchingTimesRequest{
			Namespace: c.Namespace, ScheduleId: scheduleID, StartTime: timestamppb.New(after), EndTime: timestamppb.New(until),
		})
		known := len(times)
		for _, due := range page.GetStartTime() {
			if due.AsTime().After(after) {
				after = due.AsTime()
				times = append(times, after)
			}
		}
		if err != nil || len(times) == known {
			return times, err
		}
	}
	return times, nil
}

// StartOf returns the event with which one run of a job's workflow began.
func StartOf(ctx context.Context, c *Server, id, runID string) (*history.WorkflowExecutionStartedEventAttributes, error) {
	page, err := c.WorkflowService().GetWorkflowExecutionHistory(ctx, &workflowservice.GetWorkflowExecutionHistoryRequest{
		Namespace: c.Namespace, Execution: &common.WorkflowExecution{WorkflowId: WorkflowID(id), RunId: runID}, MaximumPageSize: 1,
	})
	if err != nil {
		return nil, err
	}
	events := page.GetHistory().GetEvents()
	if len(events) == 0 {
		return nil, fmt.Errorf("job %s has no history", id)
	}
	return events[0].GetWorkflowExecutionStartedEventAttributes(), nil
}

// Cancel asks a run of a job to stop. One that has closed needs nothing.
func Cancel(ctx context.Context, c client.Client, id, runID string) error {
	err := c.CancelWorkflow(ctx, WorkflowID(id), runID)
	if _, closed := errors.AsType[*serviceerror.NotFound](err); closed {
		return nil
	}
	return err
}
