package worker

import (
	"context"
	"path"
	"time"

	workflowpb "go.temporal.io/api/workflow/v1"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/engine/runtime/store"
	"github.com/kater/kater/workflows/jobs"
	"github.com/kater/kater/workflows/stored"
)

// This file holds what a worker does by itself, beside its jobs.

// janitor tidies up after a root's jobs.
type janitor struct {
	*activities.Worker
	// queues lists those that the worker serves.
	queues []string
}

func (j janitor) start(ctx context.Context) {
	// A cluster is asked less often than a server in this process.
	often := 2 * time.Second
	if jobs.Outside() {
		often = 15 * time.Second
	}
	go j.repeat(ctx, often, often, "jobs' variables could not be deleted", j.forgetVariables)
	go j.repeat(ctx, 0, time.Minute, "jobs from before the upgrade could not be started again", j.restartEarlierJobs)
	go j.repeat(ctx, 30*time.Second, 24*time.Hour, "old data could not be swept", func(ctx context.Context) error {
		return stored.Survey{Root: j.Root, State: j.State, Store: j.Store, Readers: j.queues, Now: time.Now()}.Sweep(ctx)
	})
}

func (j janitor) repeat(ctx context.Context, first, every time.Duration, complaint string, task func(context.Context) error) {
	for wait := first; ; wait = every {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if err := task(ctx); err != nil && ctx.Err() == nil {
			j.Logger.Warn(complaint, "error", err)
		}
	}
}

// forgetVariables deletes the variables of the jobs that have closed, or never started.
func (j janitor) forgetVariables(ctx context.Context) error {
	saved, err := j.State.Private().List(ctx, state.Environments)
	for _, object := range saved {
		if err != nil {
			break
		}
		var needed bool
		if needed, err = j.needsVariables(ctx, object); err == nil && !needed {
			err = j.State.Private().Delete(ctx, object.Key)
		}
	}
	return err
}

func (j janitor) needsVariables(ctx context.Context, saved store.Object) (bool, error) {
	if path.Base(saved.Key) == state.Version1Environment {
		return j.runsVersion1Jobs(ctx, saved.Modified)
	}
	job, err := jobs.Find(ctx, j.Temporal, state.JobOfEnvironment(saved.Key))
	if job == nil {
		// They are saved just before the job starts, but a laptop may sleep between the two.
		return time.Since(saved.Modified) < 7*24*time.Hour, err
	}
	return job.State == jobs.Running, err
}

// runsVersion1Jobs reports whether a job may be running that began before an upgrade. Those were started again within moments of it.
func (j janitor) runsVersion1Jobs(ctx context.Context, upgraded time.Time) (bool, error) {
	settled := upgraded.Add(2 * time.Minute)
	running := time.Now().Before(settled)
	queues := []string{j.Queue, jobs.FleetQueue(j.Root.Project)}
	err := jobs.List(ctx, j.Temporal, queues, jobs.StillRunning, func(execution *workflowpb.WorkflowExecutionInfo) bool {
		running = running || execution.GetStartTime().AsTime().Before(settled)
		return !running
	})
	return running, err
}
