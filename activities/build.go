package activities

import (
	"context"
	"sync/atomic"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/jsondoc"
	"github.com/kater/kater/engine/build"
	"github.com/kater/kater/engine/model/answer"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/dbttarget"
	"github.com/kater/kater/engine/model/project"
	"github.com/kater/kater/engine/runtime/joblog"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/workflows/jobs"
)

// Build holds the activities of build, run and test.
type Build struct{ *Worker }

// ended is the log's record of one finished object.
type ended struct {
	Index  int            `json:"index"`
	Result project.Result `json:"result"`
}

// RunObjects runs a plan and stores its report. The log holds each finished object, so a retry runs only the rest.
func (a *Build) RunObjects(ctx context.Context, in Input) (jobs.Result, error) {
	return attempt(ctx, a.Worker, in, func(ctx context.Context, j *job) (jobs.Result, error) {
		plan, err := planOf(ctx, j, jobs.BuildJob)
		if err != nil {
			return jobs.Result{}, err
		}
		run := &build.Execution{Plan: plan, Runners: map[string]*answer.Runner{}}
		if run.Results, err = finishedObjects(ctx, j); err != nil {
			return jobs.Result{}, err
		}
		run.Started = func(number int, u *build.Unit) { j.log.Say("%s", plan.StartLine(number, u)) }
		run.Ended = func(number, index int, result project.Result) {
			data, _ := jsondoc.Line(ended{index, result}) // without it, a retry runs the object again
			j.log.Add(joblog.Event{Text: plan.EndLine(number, index, result), Show: true, Done: len(run.Results), Total: len(plan.Units), Data: data})
		}
		var stopping atomic.Bool
		listen := func() {
			if _, err := j.Store.Get(ctx, j.folder+jobs.StopKey); err == nil {
				stopping.Store(true)
			}
		}
		listen()
		defer every(joblog.Pace, listen)()
		run.Stopping = stopping.Load
		if err := j.runObjects(ctx, run); err != nil {
			return jobs.Result{}, err
		}
		report := run.Report(j.id, j.began)
		return failedIf(report.Failed() || report.Interrupted, "not every object passed"), jobs.BuildJob.Save(ctx, j.Store, j.folder, report)
	})
}

// runObjects opens the plan's warehouses and runs it. A plan for another dbt target has at most one.
func (j *job) runObjects(ctx context.Context, run *build.Execution) error {
	if run.Plan.Target == nil || len(j.Connections) == 0 {
		return j.withRunners(ctx, run.Runners, func() error { return run.Run(ctx) })
	}
	return j.warehouseWith(ctx, run.Plan.Target, func(conn *content.Connection, w warehouse.Warehouse, tables *dbttarget.Tables) error {
		run.Runners[conn.Name] = &answer.Runner{Warehouse: w, Zone: conn.Zone}
		for i := range run.Plan.Units {
			run.Plan.Units[i].Redirect(tables)
		}
		return run.Run(ctx)
	})
}

// withRunners opens each connection in turn, and calls use with all of them open.
func (j *job) withRunners(ctx context.Context, runners map[string]*answer.Runner, use func() error) error {
	if len(runners) == len(j.Connections) {
		return use()
	}
	conn, err := j.connectionAt(len(runners))
	if err != nil {
		return err
	}
	return j.Warehouses.with(ctx, conn, func(w warehouse.Warehouse) error {
		runners[conn.Name] = &answer.Runner{Warehouse: w, Zone: conn.Zone}
		return j.withRunners(ctx, runners, use)
	})
}

func finishedObjects(ctx context.Context, j *job) (map[int]project.Result, error) {
	events, err := (&joblog.Reader{Store: j.Store, Folder: j.folder}).Read(ctx)
	results := map[int]project.Result{}
	for _, event := range events {
		var e ended
		if len(event.Data) > 0 && jsondoc.Decode("log", event.Data, &e) == nil {
			results[e.Index] = e.Result
		}
	}
	if len(results) > 0 {
		j.log.Say("Going on after %s", diag.Count(len(results), "finished object"))
	}
	return results, err
}

// RecordRun writes target/run_results.json in the checkout.
func (a *Build) RecordRun(ctx context.Context, in Input) (Done, error) {
	return do(ctx, a.Worker, in, func(ctx context.Context, j *job) error {
		report, err := jobs.BuildJob.Load(ctx, j.Store, j.folder)
		if err != nil {
			return err
		}
		return project.WriteTarget(j.Root, project.ResultsFile, report.Run)
	})
}
