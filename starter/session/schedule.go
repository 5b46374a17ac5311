package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/engine/schedule"
	"github.com/kater/kater/workflows/jobs"
)

// ScheduleState says whether a schedule runs.
type ScheduleState string

// The states. NotDeclared is that of a schedule which the file no longer has.
const (
	Active      ScheduleState = "active"
	Paused      ScheduleState = "paused"
	NotApplied  ScheduleState = "not_applied"
	NotDeclared ScheduleState = "not_declared"
)

// Schedule is a declared job, or a Temporal schedule of the project, or both.
type Schedule struct {
	Name     string        `json:"name"`
	ID       string        `json:"id"`
	Command  string        `json:"command"`
	Schedule string        `json:"schedule,omitempty"`
	Timezone string        `json:"timezone,omitempty"`
	After    string        `json:"after,omitempty"`
	State    ScheduleState `json:"state"`
	Paused   bool          `json:"paused"`
	// Owner names the checkout that runs it, when that is another.
	Owner   string     `json:"owner,omitempty"`
	NextRun *time.Time `json:"next_run"`
	// LastRun, LastJob and LastState are known on the checkout that runs it.
	LastRun   *time.Time `json:"last_run"`
	LastJob   string     `json:"last_job,omitempty"`
	LastState string     `json:"last_state,omitempty"`

	applied, declared bool
}

// Schedules lists the project's declared jobs and its Temporal schedules.
func (s *Session) Schedules(ctx context.Context) ([]Schedule, error) {
	return call(ctx, s, func(ctx context.Context, temporal client.Client) ([]Schedule, error) {
		// Temporal's list lags behind a change, so it is only one source of names.
		names, prefix := append(s.Root.JobNames(), strings.Fields(s.State.Get(state.Schedules))...), schedule.ID(s.Root.Project, "")
		listed, err := temporal.ScheduleClient().List(ctx, client.ScheduleListOptions{})
		for err == nil && listed.HasNext() {
			var entry *client.ScheduleListEntry
			if entry, err = listed.Next(); err == nil && strings.HasPrefix(entry.ID, prefix) {
				names = append(names, entry.ID[len(prefix):])
			}
		}
		slices.Sort(names)
		var all []Schedule
		for _, name := range slices.Compact(names) {
			var one Schedule
			if err == nil {
				one, err = s.describe(ctx, temporal, name)
			}
			if one.applied || one.declared {
				all = append(all, one)
			}
		}
		return all, err
	})
}

func (s *Session) describe(ctx context.Context, temporal client.Client, name string) (Schedule, error) {
	job, declared := s.Root.Job(name)
	one := Schedule{Name: name, ID: schedule.ID(s.Root.Project, name), Command: job.Command, Schedule: job.Schedule, After: job.After, State: NotApplied, declared: declared}
	if job.Schedule != "" {
		one.Timezone = schedule.Zone(s.Root, job)
	}
	var last string
	_, _ = fmt.Sscan(s.State.Get(state.LastRun(name)), &last, &one.LastJob, &one.LastState) // a job that has not run has none
	if at, err := time.Parse(time.RFC3339, last); err == nil {
		one.LastRun = &at
	}
	about, err := temporal.ScheduleClient().GetHandle(ctx, one.ID).Describe(ctx)
	if _, missing := errors.AsType[*serviceerror.NotFound](err); missing {
		return one, nil
	} else if err != nil {
		return one, err
	}
	one.applied, one.Paused, one.State = true, about.Schedule.State.Paused, Active
	if action, ok := about.Schedule.Action.(*client.ScheduleWorkflowAction); ok && action.TaskQueue != jobs.Queue(s.checkout) {
		one.Owner = action.StaticSummary
	}
	switch next := about.Info.NextActionTimes; {
	case !declared:
		one.State = NotDeclared
	case one.Paused:
		one.State = Paused
	case len(next) > 0 && job.After == "":
		one.NextRun = &next[0]
	}
	return one, nil
}

// Applied says what kater schedule apply did.
type Applied struct {
	Created []string `json:"created"`
	Updated []string `json:"updated"`
	Removed []string `json:"removed"`
}

// ApplySchedules makes Temporal's schedules match the declared jobs, and keeps those that are paused so.
// A job that follows another gets a schedule with no times, which holds whether it is paused.
func (s *Session) ApplySchedules(ctx context.Context, takeOver bool) (done Applied, err error) {
	temporal, err := s.fresh(ctx, &Submission{})
	if err != nil {
		return done, err
	}
	all, err := s.Schedules(ctx)
	if err != nil {
		return done, err
	}
	if i := slices.IndexFunc(all, func(one Schedule) bool { return one.Owner != "" }); i >= 0 && !takeOver {
		return done, diag.Errorf("schedules_owned", "the schedules of %s belong to the checkout at %s. Apply them there, or move them here with --take-over", s.Root.Project, all[i].Owner)
	}
	for _, one := range all {
		handle := temporal.ScheduleClient().GetHandle(ctx, one.ID)
		if !one.declared {
			err, done.Removed = handle.Delete(ctx), append(done.Removed, one.Name)
		} else if one.applied {
			err, done.Updated = s.apply(ctx, temporal, one), append(done.Updated, one.Name)
		} else {
			err, done.Created = s.apply(ctx, temporal, one), append(done.Created, one.Name)
		}
		if err != nil {
			return done, diag.Errorf("invalid_job", "applying %s: %v", one.Name, err)
		}
	}
	return done, s.State.Set(state.Schedules, strings.Join(s.Root.JobNames(), "\n"))
}

func (s *Session) apply(ctx context.Context, temporal client.Client, one Schedule) error {
	request, err := s.scheduleRequest(one.Name)
	if err != nil {
		return err
	}
	host, _ := os.Hostname()
	spec := client.ScheduleSpec{CronExpressions: schedule.Crons(one.Schedule), TimeZoneName: one.Timezone}
	action := &client.ScheduleWorkflowAction{
		ID: one.ID, Workflow: jobs.Tick, Args: []any{request}, TaskQueue: request.Files, WorkflowTaskTimeout: jobs.TaskTimeout, StaticSummary: host + ":" + s.Root.Dir,
	}
	if !one.applied {
		// With runs that overlap skipped, all the times missed while Temporal was down make one run.
		_, err := temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
			ID: one.ID, Spec: spec, Action: action, Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP, CatchupWindow: 365 * 24 * time.Hour,
		})
		return err
	}
	return temporal.ScheduleClient().GetHandle(ctx, one.ID).Update(ctx, client.ScheduleUpdateOptions{DoUpdate: func(input client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		next := input.Description.Schedule
		next.Spec, next.Action = &spec, action
		return &client.ScheduleUpdate{Schedule: &next}, nil
	}})
}

func (s *Session) scheduleRequest(name string) (jobs.Request, error) {
	key, err := s.State.CheckoutKey()
	if err != nil {
		return jobs.Request{}, err
	}
	return jobs.ScheduleRequest(name, jobs.Queue(s.checkout), key)
}

func (s *Session) schedule(ctx context.Context, name string) (Schedule, error) {
	one, err := call(ctx, s, func(ctx context.Context, temporal client.Client) (Schedule, error) {
		return s.describe(ctx, temporal, name)
	})
	if err == nil && !one.declared && !one.applied {
		err = diag.Errorf("unknown_schedule", "%s declares no job %s.%s", content.ConfigFile, name, diag.Suggest(name, s.Root.JobNames()))
	}
	return one, err
}

// PauseSchedule pauses a schedule, or resumes it. The times that pass while it is paused never run.
func (s *Session) PauseSchedule(ctx context.Context, name string, pause bool) (Schedule, error) {
	one, err := s.schedule(ctx, name)
	if err == nil && !one.applied {
		err = diag.Errorf("not_applied", "%s has no schedule yet. Run kater schedule apply", name)
	}
	if err != nil {
		return one, err
	}
	return call(ctx, s, func(ctx context.Context, temporal client.Client) (Schedule, error) {
		if handle := temporal.ScheduleClient().GetHandle(ctx, one.ID); pause {
			err = handle.Pause(ctx, client.SchedulePauseOptions{})
		} else {
			err = handle.Unpause(ctx, client.ScheduleUnpauseOptions{})
		}
		if err != nil {
			return one, err
		}
		return s.describe(ctx, temporal, name)
	})
}

// RunSchedule prepares one run of a declared job, now.
func (s *Session) RunSchedule(ctx context.Context, name string) (*Submission, error) {
	one, err := s.schedule(ctx, name)
	if err == nil && one.Owner != "" {
		err = diag.Errorf("schedules_owned", "%s belongs to the checkout at %s, so it runs there. Here, run its command: %s", name, one.Owner, one.Command)
	}
	return &Submission{Kind: jobs.Schedule, Command: "kater schedule run " + name, content: name, schedule: name}, err
}
