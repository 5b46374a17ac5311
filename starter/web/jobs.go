package web

import (
	"net/http"
	"slices"
	"time"

	"github.com/kater/kater/engine/datasync"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/runtime/joblog"
	"github.com/kater/kater/starter/page"
	"github.com/kater/kater/starter/session"
	"github.com/kater/kater/workflows/jobs"
	"github.com/kater/kater/workflows/planning"
)

// This file starts jobs and shows them: checks and syncs.

func (v visit) toJob(job *session.Job) reply { return reply{goTo: v.Link("/jobs/" + job.ID)} }

// run starts a job. A page that only reads shows a quick answer at its own address, so loading it again asks again.
func (v visit) run(sub *planning.Submission, unprepared error) (reply, error) {
	if unprepared != nil {
		return reply{}, unprepared
	}
	o, err := v.session.StartAndAwait(v.Context(), sub, patience)
	switch {
	case err != nil:
		return reply{}, err
	case o.State == jobs.Running || v.Method == http.MethodPost:
		return v.toJob(o.Job), nil
	}
	return reply{page: page.ForOutcome(v.Site, o, nil, page.Listing{})}, nil
}

func (v visit) apps() (reply, error) {
	apps, err := v.session.Apps()
	return show(v, "apps", "Apps", "/", apps), err
}

func (v visit) check() (reply, error) {
	request := planning.CheckRequest{
		App: v.FormValue("app"), Workspace: v.FormValue("workspace"), Query: v.FormValue("query"), Grain: v.FormValue("grain"), Refresh: v.Method == http.MethodPost,
		Periods: v.periods(), Explain: v.FormValue("explain") != "",
	}
	return v.run(v.session.Check(v.Context(), request))
}

// periods returns the two periods that the address names, if it does.
func (v visit) periods() []string {
	if v.FormValue("after") == "" {
		return nil
	}
	return []string{v.FormValue("before"), v.FormValue("after")}
}

func (v visit) explain() (reply, error) {
	return v.run(v.session.Explain(planning.ExplainRequest{SeriesKey: v.FormValue("key"), Periods: v.periods(), By: v.URL.Query()["by"]}))
}

func (v visit) figure() (reply, error) { return v.run(v.session.Trend(v.FormValue("key"), false)) }

func (v visit) connections() (reply, error) {
	type connection struct {
		Name   string
		Synced time.Time
	}
	names, err := v.session.Root.ConnectionNames()
	all := make([]connection, len(names))
	for i, name := range names {
		all[i].Name = name
		all[i].Synced, _ = v.session.LastSync(name, content.DBDataset)
	}
	return show(v, "sync", "Sync", "/sync", all), err
}

// sync previews a sync, or saves the one whose revisions it is given.
func (v visit) sync() (reply, error) {
	o, command := datasync.Options{DryRun: true}, page.Preview
	if db := v.FormValue("db"); db != "" {
		o, command = datasync.Options{Revisions: &datasync.Revisions{DB: db, Kater: v.FormValue("kater")}}, "kater sync"
	}
	v.session.Scope = v.FormValue("connection")
	sub, err := v.session.Sync(o)
	if err == nil {
		sub.Command = command
	}
	return v.run(sub, err)
}

func (v visit) jobs() (reply, error) {
	all, err := v.session.Jobs(v.Context(), 100)
	return show(v, "jobs", "Jobs", "/jobs", struct {
		Jobs    []*session.Job
		Running bool
	}{all, slices.ContainsFunc(all, func(job *session.Job) bool { return job.State == jobs.Running })}), err
}

func (v visit) job() (reply, error) {
	job, err := v.session.Job(v.Context(), v.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	o, err := v.session.Await(v.Context(), job, 0)
	var log []joblog.Event
	if err == nil && o.Check == nil {
		log, err = v.session.Events(v.Context(), job)
	}
	return reply{page: page.ForOutcome(v.Site, o, log, page.Listing{Find: v.FormValue("find"), All: v.FormValue("all") != ""})}, err
}

func (v visit) cancel() (reply, error) {
	job, err := v.session.Job(v.Context(), v.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	return v.toJob(job), v.session.Cancel(v.Context(), job)
}
