package activities

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/environ"
	"github.com/kater/kater/engine/base/git"
	"github.com/kater/kater/engine/base/jsondoc"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/runtime/notify"
	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/engine/runtime/store"
	"github.com/kater/kater/engine/schedule"
	"github.com/kater/kater/telemetry"
	"github.com/kater/kater/workflows/jobs"
)

// Schedule holds the activities of an unattended run. They run beside the checkout's files.
type Schedule struct{ *Worker }

// running is a declared job, as the checkout declares it now.
type running struct {
	*job
	name     string
	config   content.Config
	declared content.Job
	repo     git.Repo
}

func unattended[T any](ctx context.Context, a *Schedule, request jobs.Request, work func(running) (T, error)) (T, error) {
	return attempt(ctx, a.Worker, request, func(j *job) (none T, err error) {
		root, err := content.OpenRoot(j.Root.Dir)
		if err != nil {
			return none, err
		}
		r, declared := running{job: j, config: root.Config, repo: git.Repo{Dir: root.Dir}}, false
		r.name, _ = j.ScheduleName()
		if r.declared, declared = root.Job(r.name); !declared {
			return none, diag.Errorf("unknown_schedule", "%s no longer declares the job %s. Run kater schedule apply", content.ConfigFile, r.name)
		}
		return work(r)
	})
}

func (r running) schedule(ctx context.Context, name string) client.ScheduleHandle {
	return r.Temporal.ScheduleClient().GetHandle(ctx, schedule.ID(r.config.Project, name))
}

// LatestDue returns the last time at which a schedule was due. After missed runs Temporal starts only the first of them.
func (a *Schedule) LatestDue(ctx context.Context, request jobs.Request, first time.Time) (time.Time, error) {
	return unattended(ctx, a, request, func(r running) (time.Time, error) {
		// The server returns a limited number of times, so this walks on from the last of each answer.
		for due := first; ; {
			times, err := r.Temporal.WorkflowService().ListScheduleMatchingTimes(ctx, &workflowservice.ListScheduleMatchingTimesRequest{
				Namespace: activity.GetInfo(ctx).Namespace, ScheduleId: r.schedule(ctx, r.name).GetID(), StartTime: timestamppb.New(due), EndTime: timestamppb.Now(),
			})
			found := times.GetStartTime()
			if err != nil || len(found) == 0 || !found[len(found)-1].AsTime().After(due) {
				return due, err
			}
			due = found[len(found)-1].AsTime()
		}
	})
}

// kater runs the starter, so that a declared command means exactly what it does when a person types it.
func (r running) kater(ctx context.Context, due time.Time, args ...string) (output []byte, failed bool, err error) {
	program, err := state.Program("kater")
	if err != nil {
		return nil, false, err
	}
	// The starter may replace this very worker, and must then live to launch the next.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program, append(args, "--json", "--kater-root="+r.Root.Dir)...)
	command.Dir, command.Env = r.Root.Dir, append(os.Environ(), jobs.ScheduledFor+"="+due.Format(time.RFC3339), telemetry.Parent(ctx))
	var complaint bytes.Buffer
	command.Stderr = &complaint
	output, err = command.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); exited && len(output) > 0 {
		return output, true, nil
	} else if err != nil {
		err = fmt.Errorf("running kater: %w: %.500s", err, &complaint)
	}
	return output, false, err
}

// StartCommand starts the declared command's job and returns its id. A retry attaches to the same job.
func (a *Schedule) StartCommand(ctx context.Context, request jobs.Request, run schedule.Run, due time.Time) (string, error) {
	return unattended(ctx, a, request, func(r running) (string, error) {
		args, err := schedule.Arguments(r.declared)
		if err != nil {
			return "", diag.Errorf("invalid_job", "%v", err)
		}
		output, _, err := r.kater(ctx, due, append(args, "--detach")...)
		var started struct {
			Job   string      `json:"job"`
			Error *diag.Error `json:"error"`
		}
		if err == nil {
			err = jsondoc.Decode("the command's answer", output, &started)
		}
		if started.Error != nil {
			return "", started.Error
		}
		if run.Job = started.Job; err == nil {
			r.log.Say("Running %s (%s)", r.declared.Command, run.Provenance())
		}
		return started.Job, err
	})
}

// AwaitCommand waits for the command's job, and reads its answer into the run.
func (a *Schedule) AwaitCommand(ctx context.Context, request jobs.Request, run schedule.Run) (schedule.Run, error) {
	return unattended(ctx, a, request, func(r running) (schedule.Run, error) {
		r.log.Status("Waiting for job %s", run.Job)
		err := r.Temporal.GetWorkflow(ctx, jobs.WorkflowID(run.Job), "").Get(ctx, nil)
		if _, closed := errors.AsType[*temporal.WorkflowExecutionError](err); err != nil && !closed {
			return run, err
		}
		output, failed, err := r.kater(ctx, time.Now(), "jobs", "attach", run.Job)
		if err != nil {
			return run, err
		}
		saved, err := run.Hear(output, failed)
		return run, errors.Join(err, store.Save(ctx, r.local(), r.work("saved"), saved))
	})
}

// CancelCommand cancels the command's job along with its run.
func (a *Schedule) CancelCommand(ctx context.Context, request jobs.Request, id string) error {
	return do(ctx, a.Worker, request, func(j *job) error {
		if running, err := j.running(ctx, id); err != nil || !running {
			return err
		}
		return j.Temporal.CancelWorkflow(ctx, jobs.WorkflowID(id), "")
	})
}

// Notify posts what the run has to tell.
func (a *Schedule) Notify(ctx context.Context, request jobs.Request, run schedule.Run) (bool, error) {
	return unattended(ctx, a, request, func(r running) (bool, error) {
		message := run.Message(r.config.Project, *r.declared.Notify)
		if message == "" {
			return false, nil
		}
		webhook, missing := environ.Env(nil).Expand(r.declared.Notify.Webhook)
		if missing != "" {
			return false, diag.Errorf("missing_variable", "the webhook needs %s, which is not set in the worker's environment", missing)
		}
		return true, notify.Post(ctx, webhook, message)
	})
}

// EndRun stores the run's answer, and returns the requests of the jobs that follow it and are not paused.
func (a *Schedule) EndRun(ctx context.Context, request jobs.Request, run schedule.Run) ([]jobs.Request, error) {
	return attempt(ctx, a.Worker, request, func(j *job) (followers []jobs.Request, err error) {
		outcome := "succeeded"
		if run.Failed() || run.Fault != nil {
			outcome = "failed"
		}
		err = errors.Join(
			store.Save(ctx, j.Store, j.folder+jobs.ResultKey, run),
			j.State.Set(state.LastRun(run.Name), fmt.Sprint(time.Now().UTC().Format(time.RFC3339), " ", j.id, " ", outcome)),
			j.tidy(ctx))
		root, unreadable := content.OpenRoot(j.Root.Dir)
		if err != nil || run.Failed() || unreadable != nil {
			return nil, err
		}
		for _, name := range schedule.Followers(root.Config, run.Name) {
			about, err := running{job: j, config: root.Config}.schedule(ctx, name).Describe(ctx)
			if _, unapplied := errors.AsType[*serviceerror.NotFound](err); err != nil && !unapplied {
				return nil, err
			} else if err == nil && about.Schedule.State.Paused {
				continue
			}
			follower, err := jobs.ScheduleRequest(name, j.Queue, j.Key)
			if followers = append(followers, follower); err != nil {
				return nil, err
			}
		}
		return followers, nil
	})
}
