package session

import (
	"context"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/kater/kater/engine/base/diag"
)

// A fleet has this long to take a job. Temporal remembers a poller for minutes after it has died, so a queue that seems served gets longer.
const (
	unservedAfter = 3 * time.Second
	untakenAfter  = 30 * time.Second
)

// awaitFleet returns once a worker has taken the job. If none does, it withdraws the job and says so.
func awaitFleet(ctx context.Context, temporal client.Client, queue string, run client.WorkflowRun) error {
	began := time.Now()
	for pause := 2 * glance; ; pause = min(2*pause, time.Second) {
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		about, err := temporal.DescribeWorkflowExecution(ctx, run.GetID(), run.GetRunID())
		// A history starts with two events, and gets its third when a worker takes the first task.
		if err != nil || about.GetWorkflowExecutionInfo().GetHistoryLength() > 2 {
			return err
		}
		if time.Since(began) < unservedAfter {
			continue
		}
		served, err := temporal.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
		if err == nil && (len(served.GetPollers()) == 0 || time.Since(began) > untakenAfter) {
			_ = temporal.TerminateWorkflow(ctx, run.GetID(), run.GetRunID(), "no worker serves the queue") // at worst it runs when one comes
			return diag.Errorf("no_fleet", "no worker serves the queue %s. Start one with kater-worker --access FILE in a checkout of this project", queue)
		}
	}
}
