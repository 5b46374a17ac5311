package session

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/parallel"
	"github.com/kater/kater/engine/build"
	"github.com/kater/kater/engine/model/project"
	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/workflows/jobs"
)

// Project loads the root's models, and returns the connection that the words are about, or "" for all.
func (s *Session) Project(words ...string) (p *project.Project, span string, err error) {
	if span, err = s.Span(words...); err != nil {
		return nil, "", err
	}
	p, err = s.project(span)
	return p, span, err
}

func (s *Session) project(span string) (*project.Project, error) { return project.Open(s.Root, span) }

// Request completes a command's flags with the session's scope and folder.
func (s *Session) Request(args project.RunArgs) (build.Request, error) {
	if args.Threads < 0 || args.Threads > build.MaxThreads {
		return build.Request{}, diag.Usagef("--threads is from 1 to %d", build.MaxThreads)
	}
	var err error
	args.State = AbsoluteState(args.State)
	if !strings.Contains(strings.Join(args.Select, " "), "users/") {
		args.Exclude = append(args.Exclude, s.othersFolders()...)
	}
	args.Scope, err = s.Span(args.Select...)
	return build.Request{Args: args, Here: s.Here, Now: time.Now()}, err
}

// Retry returns the request that runs again whatever the last run did not pass. Its Only is empty when all passed.
func (s *Session) Retry() (build.Request, error) {
	var last project.Run
	if err := project.StateFile(s.Root.Abs("target"), "run_results.json", &last); err != nil {
		return build.Request{}, err
	}
	if !slices.Contains([]string{build.Build, build.Compile, build.Run, build.Test}, last.Args.Which) {
		return build.Request{}, diag.Errorf("nothing_to_retry", "the last run was kater %s, which retry does not repeat. Run it again yourself", last.Args.Which)
	}
	r := build.Request{Args: last.Args, Only: map[string]bool{}, Now: time.Now()}
	for _, result := range last.Results {
		if result.Status.Bad() || result.Status == project.Skipped {
			r.Only[result.ID] = true
		}
	}
	return r, nil
}

// Plan compiles a request through the compile cache, and writes target/manifest.json.
func (s *Session) Plan(ctx context.Context, r build.Request) (plan *build.Plan, err error) {
	var p *project.Project
	var cache *build.Cache
	err = parallel.Both(
		func() (err error) { p, err = s.project(r.Args.Scope); return err },
		func() error {
			program, err := os.Executable()
			cache = build.OpenCache(s.State.Path("compile-cache"), state.FileStamp(program))
			return err
		})
	if err != nil {
		return nil, err
	}
	if plan, err = build.NewPlan(ctx, p, r, cache); err != nil {
		return nil, err
	}
	// The manifest is written only now, since --state may have read the one before it.
	return plan, parallel.Both(p.WriteManifest, func() error {
		_ = cache.Save(p) // the next run is only slower without it
		return nil
	})
}

// Compile reports a plan's faults without running it, and writes target/run_results.json.
func (s *Session) Compile(ctx context.Context, plan *build.Plan, began time.Time) (*build.Report, error) {
	run := &build.Execution{Plan: plan}
	if err := run.Run(ctx); err != nil {
		return nil, err
	}
	report := run.Report(jobs.NextID(began.String(), ""), began)
	return report, project.WriteTarget(s.Root, project.ResultsFile, report.Run)
}

// Build prepares the job that runs a plan.
func (s *Session) Build(plan *build.Plan) (*Submission, error) {
	sub, err := Submit(jobs.Build, plan, plan.Connections()...)
	if err != nil {
		return nil, err
	}
	for _, u := range plan.Units {
		sub.Paths = append(sub.Paths, u.Path)
	}
	return sub, nil
}
