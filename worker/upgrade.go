package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/converter"

	"github.com/kater/kater/workflows/jobs"
)

// restartEarlierJobs starts again, from its plan and under the same id, each running job whose workflow an earlier protocol named.
func (j janitor) restartEarlierJobs(ctx context.Context) error {
	var earlier []*jobs.Info
	err := jobs.List(ctx, j.Temporal, j.queues, jobs.StillRunning, func(execution *workflowpb.WorkflowExecutionInfo) bool {
		job := jobs.InfoOf(execution)
		if job != nil && execution.GetType().GetName() == string(job.Kind) {
			earlier = append(earlier, job)
		}
		return true
	})
	// The oldest go first, as they did before.
	for _, job := range slices.Backward(earlier) {
		err = errors.Join(err, j.restart(ctx, job))
	}
	return err
}

func (j janitor) restart(ctx context.Context, job *jobs.Info) error {
	// The list lags, and another worker of the fleet may have been first.
	described, err := j.Temporal.DescribeWorkflowExecution(ctx, jobs.WorkflowID(job.ID), job.RunID)
	if err != nil || described.GetWorkflowExecutionInfo().GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return err
	}
	if described.GetWorkflowExtendedInfo().GetCancelRequested() {
		return j.Temporal.TerminateWorkflow(ctx, jobs.WorkflowID(job.ID), job.RunID, "it was cancelled before an upgrade")
	}
	start, err := jobs.StartOf(ctx, j.Temporal, job.ID, job.RunID)
	if err != nil {
		return err
	}
	var request jobs.Request
	var due time.Time
	if err := converter.GetDefaultDataConverter().FromPayloads(start.GetInput(), &request, &due); err != nil {
		return err
	}

	options := jobs.Launch{ID: job.ID, Queue: job.Queue, About: job.About}.Options()
	options.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE
	options.WorkflowIDConflictPolicy = enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING
	if job.Kind == jobs.Schedule {
		_, err = j.Temporal.ExecuteWorkflow(ctx, options, job.Kind.Workflow(), request, due)
	} else {
		_, err = j.Temporal.ExecuteWorkflow(ctx, options, job.Kind.Workflow(), request)
	}
	j.Logger.Info("job started again after an upgrade", "job", job.ID, "failed", err != nil)
	return err
}
