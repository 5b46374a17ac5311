package activities

import (
	"context"
	"errors"
	"slices"

	"go.temporal.io/api/serviceerror"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/runtime/access"
	"github.com/kater/kater/engine/runtime/notify"
	"github.com/kater/kater/engine/runtime/store"
	"github.com/kater/kater/engine/schedule"
	"github.com/kater/kater/workflows/fleet"
	"github.com/kater/kater/workflows/jobs"
)

// This file holds what comes after a run's job: its record, its followers, its message and its ping.

// Ending says what is left to do once a run is recorded.
type Ending struct {
	// Followers holds the requests of the jobs that run next.
	Followers    []jobs.Request
	Tells, Pings bool
}

// EndRun stores the run's answer, and notes which jobs it holds back.
func (a *Schedule) EndRun(ctx context.Context, in RunInput) (Ending, error) {
	return attempt(ctx, a.Worker, in.Input, func(ctx context.Context, j *job) (ending Ending, err error) {
		run := in.Run
		run.Fault = j.reveal(ctx, run.Fault)
		r := running{job: j, book: schedule.Book{Dir: j.State}}
		err = errors.Join(jobs.ScheduleJob.Save(ctx, j.Store, j.folder, run), r.book.Record(run.Name, j.id, run.Outcome), j.tidy(ctx))
		if err != nil {
			return ending, err
		}
		// A job that cannot be looked up has failed its run for that reason.
		if r.Applied, r.pinned, err = r.lookUp(ctx, run.Name); err != nil {
			return ending, nil
		}
		all := r.allJobs(ctx)
		descendants := schedule.Descendants(all, run.Name)
		hasWebhook := func(name string) bool { return all[name].Notify.Webhook != "" }
		ending.Tells = run.Outcome != schedule.Cancelled && (r.Job.Notify.Webhook != "" || run.Outcome == schedule.Failed && slices.ContainsFunc(descendants, hasWebhook))
		ending.Pings = run.Outcome == schedule.Succeeded && r.Job.Ping != ""
		if run.Outcome == schedule.Succeeded {
			ending.Followers, err = r.followers(ctx, schedule.Followers(all, run.Name))
			return ending, err
		}
		for _, name := range descendants {
			err = errors.Join(err, r.book.Record(name, j.id, schedule.Skipped))
		}
		return ending, err
	})
}

// RecordUndelivered marks as failed a run whose message or ping did not arrive, so that this shows somewhere.
func (a *Schedule) RecordUndelivered(ctx context.Context, in RunInput) (Done, error) {
	return unattended(ctx, a, in.Input, func(ctx context.Context, r running) (Done, error) {
		in.Run.Fault = r.reveal(ctx, in.Run.Fault)
		return Done{}, errors.Join(jobs.ScheduleJob.Save(ctx, r.Store, r.folder, in.Run), r.book.Record(r.Name, r.id, in.Run.Outcome))
	})
}

// allJobs returns the jobs that may follow this one: those in the file for a run by hand, and otherwise those that were applied.
func (r running) allJobs(ctx context.Context) map[string]content.Job {
	names := r.book.Names()
	if r.ByHand {
		names = r.Root.JobNames()
	}
	all := map[string]content.Job{}
	for _, name := range names {
		// An applied job and one that is not have their variables from different shells, so they make no chain.
		entry, applied, err := r.lookUp(ctx, name)
		if err == nil && (!r.ByHand || applied == r.pinned) {
			all[name] = entry.Job
		}
	}
	return all
}

// followers returns the requests of those of some jobs that are not paused.
func (r running) followers(ctx context.Context, names []string) ([]jobs.Request, error) {
	var requests []jobs.Request
	for _, name := range names {
		about, err := r.Temporal.ScheduleClient().GetHandle(ctx, schedule.ID(r.Project, name)).Describe(ctx)
		if _, unapplied := errors.AsType[*serviceerror.NotFound](err); err != nil && !unapplied {
			return nil, err
		}
		if err == nil && about.Schedule.State.Paused {
			continue
		}
		request := jobs.Request{Files: r.Queue, ByHand: r.ByHand, Detached: r.ByHand}
		if r.ByHand {
			if request.Environment, err = r.handOn(ctx, name); err != nil {
				return nil, err
			}
		}
		if request, err = jobs.RunRequest(name, request, r.Key); err != nil {
			return nil, err
		}
		requests = append(requests, request)
	}
	return requests, nil
}

// handOn saves the variables that a run by hand brought along for its follower, under the id that the follower will get.
func (r running) handOn(ctx context.Context, follower string) (string, error) {
	for id := ""; ; {
		id = jobs.NextRunID(jobs.WorkflowID(r.id), follower, id)
		taken, err := jobs.Find(ctx, r.Temporal, id)
		if err != nil {
			return "", err
		}
		if taken == nil {
			return r.State.SaveEnvironment(ctx, id, r.variables)
		}
	}
}

// findings reads what the run's job has to tell. A job that has not closed has nothing.
func (r running) findings(ctx context.Context, run schedule.Run) (schedule.Findings, error) {
	timedOut := run.Fault != nil && run.Fault.Code == jobs.CodeTimeout
	if run.Job == "" || timedOut {
		return schedule.Findings{}, nil
	}
	job, err := jobs.Find(ctx, r.Temporal, run.Job)
	if err != nil || job == nil || job.State == jobs.Running {
		return schedule.Findings{}, err
	}
	fault, err := jobs.Await(ctx, r.Temporal, job.ID)
	if err != nil {
		return schedule.Findings{}, err
	}
	data, kind, err := r.dataOf(ctx, job)
	if fault != nil && fault.Code != jobs.CodeAnswered && (err == nil || fault.Kept == "") {
		return schedule.Findings{Failures: []string{jobs.Reveal(ctx, data, job.Folder(), fault).Message}}, nil
	}
	if err != nil {
		return schedule.Findings{}, err
	}
	return kind.Findings(ctx, data, job.Folder())
}

// dataOf returns the store that holds the data of the run's job, and what kind of job that is.
func (r running) dataOf(ctx context.Context, job *jobs.Info) (data store.Store, kind *jobs.Descriptor, err error) {
	data, kind = r.Store, job.Kind.Describe()
	if job.Queue != r.Queue {
		client, err := fleet.Open(r.Root)
		if err != nil {
			return nil, nil, err
		}
		described, err := client.Job(ctx, job.Folder())
		if err != nil {
			return nil, nil, err
		}
		data, kind = client, nil
		if described.Mine {
			kind = described.Kind.Describe()
		}
	}
	if kind == nil {
		return nil, nil, diag.Errorf(access.CodeDenied, "job %s is no longer the one that this run started", job.ID)
	}
	return data, kind, nil
}

// Notify posts what the run has to tell. What is not delivered counts as not told, so the next run tells it.
func (a *Schedule) Notify(ctx context.Context, in RunInput) (Done, error) {
	return unattended(ctx, a, in.Input, func(ctx context.Context, r running) (_ Done, err error) {
		news := schedule.News{Project: r.Project, Run: in.Run, Now: in.Due.In(r.Location())}
		news.Run.Fault = r.reveal(ctx, in.Run.Fault)
		if news.Findings, err = r.findings(ctx, in.Run); err != nil {
			// A store that is away must not keep the run from saying so.
			news.Run.Fail(diag.Errorf(diag.Classify(err).Code, "its answer cannot be read: %v", err))
		}
		if in.Run.Outcome == schedule.Failed {
			news.Skipped = schedule.Descendants(r.allJobs(ctx), r.Name)
		}
		before := r.book.Told(ctx, r.Name)
		message, told := news.Message(*r.Job.Notify, before)
		if err := r.post(ctx, r.Applied, message); err != nil {
			return Done{}, err
		}
		for _, name := range news.Skipped {
			follower, _, err := r.lookUp(ctx, name)
			if err == nil && follower.Job.Notify.Webhook != r.Job.Notify.Webhook {
				// The follower's own last run shows that it was skipped, should this not arrive.
				_ = r.post(ctx, follower, news.SkippedMessage(*follower.Job.Notify, name, before))
			}
		}
		return Done{}, r.book.SetTold(ctx, r.Name, told)
	})
}

func (r running) post(ctx context.Context, to schedule.Applied, message string) error {
	if message == "" || to.Job.Notify.Webhook == "" {
		return nil
	}
	webhook, err := address(to, "the webhook", to.Job.Notify.Webhook)
	if err != nil {
		return err
	}
	return notify.Post(ctx, webhook, message)
}

// address fills in the variables of a job's webhook or ping.
func address(of schedule.Applied, what, text string) (string, error) {
	filled, missing := of.Variables.Env().Or(nil).Expand(text)
	if missing != "" {
		return "", diag.Errorf("missing_variable", "%s needs %s, which %s was not given. Set it, and run kater schedule apply", what, missing, of.Name)
	}
	return filled, nil
}

// Ping tells an outside monitor that the run has succeeded.
func (a *Schedule) Ping(ctx context.Context, in RunInput) (Done, error) {
	return unattended(ctx, a, in.Input, func(ctx context.Context, r running) (Done, error) {
		monitor, err := address(r.Applied, "the ping", r.Job.Ping)
		if err != nil {
			return Done{}, err
		}
		return Done{}, notify.Ping(ctx, monitor)
	})
}
