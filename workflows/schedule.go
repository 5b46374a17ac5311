package workflows

import (
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/engine/schedule"
	"github.com/kater/kater/workflows/jobs"
)

var scheduledFor = temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime")

// Tick is what a Temporal schedule starts. It gives the run a job's id and waits for it, so that runs never overlap.
func Tick(ctx workflow.Context, request jobs.Request) error {
	var a *activities.Schedule
	due, _ := workflow.GetTypedSearchAttributes(ctx).GetTime(scheduledFor)
	// The run itself reports whatever is wrong, so it goes ahead with the time that it has.
	_ = workflow.ExecuteActivity(onFiles(ctx, request), a.LatestDue, request, due).Get(ctx, &due)
	run, err := startRun(ctx, request, due)
	if err != nil {
		return err
	}
	return run.Get(ctx, nil)
}

// startRun starts a declared job's run under an id that no job has.
func startRun(ctx workflow.Context, request jobs.Request, due time.Time) (workflow.ChildWorkflowFuture, error) {
	name, _ := request.ScheduleName()
	for id := ""; ; {
		id = jobs.NextID(workflow.GetInfo(ctx).WorkflowExecution.ID+name, id)
		run := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
			WorkflowID: jobs.WorkflowID(id), WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
			ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON, WorkflowTaskTimeout: jobs.TaskTimeout,
			Memo: jobs.About{Kind: jobs.Schedule, Command: "kater schedule run " + name}.Memo(),
		}), string(jobs.Schedule), request, due)
		if err := run.GetChildWorkflowExecution().Get(ctx, nil); !temporal.IsWorkflowExecutionAlreadyStartedError(err) {
			return run, err
		}
	}
}

// Schedule runs a declared job: pull, run its command, push, tell someone, and start the jobs that follow it.
// due is the time that it runs for, and zero when a person started it.
func Schedule(ctx workflow.Context, request jobs.Request, due time.Time) error {
	var a *activities.Schedule
	ctx = onFiles(ctx, request)
	if due.IsZero() {
		due = began(ctx)
	}
	var run schedule.Run
	run.Name, _ = request.ScheduleName()
	if err := runCommand(ctx, request, &run, due); ctx.Err() != nil {
		if run.Job != "" {
			_ = workflow.ExecuteActivity(regardless(ctx), a.CancelCommand, request, run.Job).Get(regardless(ctx), nil)
		}
		return ctx.Err()
	} else if err != nil {
		run.Fail(jobs.Fault(err))
	}
	// A message that was not delivered fails the run, so that it shows somewhere, but holds no follower back.
	told := workflow.ExecuteActivity(ctx, a.Notify, request, run).Get(ctx, nil)
	if told != nil && run.Fault == nil {
		run.Fault = jobs.Fault(told)
	}
	var followers []jobs.Request
	if err := workflow.ExecuteActivity(ctx, a.EndRun, request, run).Get(ctx, &followers); err != nil {
		return err
	}
	for _, follower := range followers {
		if _, err := startRun(ctx, follower, due); err != nil {
			return err
		}
	}
	if run.Fault != nil {
		return jobs.Answered(run.Fault.Message)
	} else if run.Failed() {
		return jobs.Answered("its command failed in job " + run.Job)
	}
	return nil
}

func runCommand(ctx workflow.Context, request jobs.Request, run *schedule.Run, due time.Time) error {
	var a *activities.Schedule
	if err := workflow.ExecuteActivity(ctx, a.PullCheckout, request).Get(ctx, &run.Commit); err != nil {
		return err
	}
	if err := workflow.ExecuteActivity(ctx, a.StartCommand, request, *run, due).Get(ctx, &run.Job); err != nil {
		return err
	}
	if err := workflow.ExecuteActivity(ctx, a.AwaitCommand, request, *run).Get(ctx, run); err != nil {
		return err
	}
	return workflow.ExecuteActivity(ctx, a.PushChanges, request, *run).Get(ctx, run)
}
