package workflows

import (
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/workflows/jobs"
)

var scheduledFor = temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime")

// Tick is what a Temporal schedule starts. It gives the run a job's id and waits for it, so that runs never overlap.
// Applied schedules hold its name, so its steps cannot change without workflow.GetVersion.
func Tick(ctx workflow.Context, request jobs.Request) error {
	var a *activities.Schedule
	first, _ := workflow.GetTypedSearchAttributes(ctx).GetTime(scheduledFor)
	due, err := step(briefly(onFiles(ctx, request)), a.LatestDue, activities.RunInput{Input: input(ctx, request), Due: first})
	if err != nil {
		// The run itself reports whatever is wrong, so it goes ahead with the time that it has.
		due = activities.Due{Time: first}
	}
	if due.Skip {
		return nil
	}
	run, err := startRun(ctx, request, due.Time)
	if err != nil {
		return err
	}
	return run.Get(ctx, nil)
}

// startRun starts a declared job's run under an id that no job has.
func startRun(ctx workflow.Context, request jobs.Request, due time.Time) (workflow.ChildWorkflowFuture, error) {
	name, _ := request.ScheduleName()
	launch := jobs.Launch{Queue: request.Files, Request: request, About: jobs.About{Kind: jobs.Schedule, Command: "kater schedule run " + name}}
	for {
		launch.ID = jobs.NextRunID(workflow.GetInfo(ctx).WorkflowExecution.ID, name, launch.ID)
		run := workflow.ExecuteChildWorkflow(asChild(ctx, launch), jobs.Schedule.Workflow(), request, due)
		if err := run.GetChildWorkflowExecution().Get(ctx, nil); !temporal.IsWorkflowExecutionAlreadyStartedError(err) {
			return run, err
		}
	}
}

// asChild returns the context in which a job starts as a child. It is a job like any other, and may outlive its parent.
func asChild(ctx workflow.Context, launch jobs.Launch) workflow.Context {
	o := launch.Options()
	return workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: o.ID, TaskQueue: o.TaskQueue, Memo: o.Memo, WorkflowTaskTimeout: o.WorkflowTaskTimeout, WorkflowIDReusePolicy: o.WorkflowIDReusePolicy,
		ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON, WaitForCancellation: true,
	})
}
