// Package workflows holds each job's outline. The work itself is in the activities.
package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/workflows/jobs"
)

// Register registers each workflow under its job's kind.
func Register(r worker.WorkflowRegistry) {
	named := func(kind jobs.Kind) workflow.RegisterOptions { return workflow.RegisterOptions{Name: string(kind)} }
	r.RegisterWorkflowWithOptions(aborting(Sync), named(jobs.Sync))
	r.RegisterWorkflowWithOptions(aborting(Build), named(jobs.Build))
	r.RegisterWorkflowWithOptions(aborting(Show), named(jobs.Show))
	r.RegisterWorkflowWithOptions(CatalogPlan, named(jobs.Catalog))
	r.RegisterWorkflowWithOptions(CatalogApply, named(jobs.CatalogApply))
	r.RegisterWorkflowWithOptions(CatalogPull, named(jobs.CatalogPull))
	r.RegisterWorkflowWithOptions(Probe, named(jobs.Probe))
	r.RegisterWorkflowWithOptions(aborting(Check), named(jobs.Check))
	r.RegisterWorkflowWithOptions(aborting(Compare), named(jobs.Compare))
	r.RegisterWorkflowWithOptions(Schedule, named(jobs.Schedule))
	r.RegisterWorkflowWithOptions(Tick, named(jobs.Tick))
}

const (
	// silence is how long an activity may miss its heartbeats before its worker counts as dead.
	// It is also the longest that a job waits to resume after a crash.
	silence = 5 * time.Second
	// longestAttempt only backs the heartbeat up: a warehouse may rightly take hours.
	longestAttempt = 24 * time.Hour
	// pickUp is how long the files' worker has to take an activity when it is not the one running the workflow.
	pickUp = time.Minute
	// mostAttempts bounds the retries after crashes. Activities give up on other faults sooner.
	mostAttempts = 20
)

func options() workflow.ActivityOptions {
	return workflow.ActivityOptions{
		StartToCloseTimeout: longestAttempt,
		HeartbeatTimeout:    silence,
		// A cancelled job ends only when its statement has, and its warehouse is closed.
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumInterval: 5 * time.Second, MaximumAttempts: mostAttempts},
	}
}

// onWarehouse runs activities on the workflow's own queue, which whoever holds the credentials serves.
func onWarehouse(ctx workflow.Context) workflow.Context {
	o := options()
	o.TaskQueue = workflow.GetInfo(ctx).TaskQueueName
	return workflow.WithActivityOptions(ctx, o)
}

// onFiles runs activities beside the checkout's files.
func onFiles(ctx workflow.Context, request jobs.Request) workflow.Context {
	o := options()
	// On one machine this timer would only fire while the whole worker is down, and fail a job that can go on.
	if o.TaskQueue = request.Files; o.TaskQueue != workflow.GetInfo(ctx).TaskQueueName {
		o.ScheduleToStartTimeout = pickUp
	}
	return workflow.WithActivityOptions(ctx, o)
}

// regardless returns a context for an activity that must run to its end even if the job is cancelled.
func regardless(ctx workflow.Context) workflow.Context {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return ctx
}

func began(ctx workflow.Context) time.Time { return workflow.GetInfo(ctx).WorkflowStartTime }

// atOnce is how many of one job's statements run side by side.
const atOnce = 8

// sideBySide calls work for 0..n-1, atOnce at a time, and starts no more once the job is cancelled.
func sideBySide(ctx workflow.Context, n int, work func(ctx workflow.Context, i int)) {
	next, group := 0, workflow.NewWaitGroup(ctx)
	for range min(n, atOnce) {
		group.Go(ctx, func(ctx workflow.Context) {
			for next < n && ctx.Err() == nil {
				next++
				work(ctx, next-1)
			}
		})
	}
	group.Wait(ctx)
}
