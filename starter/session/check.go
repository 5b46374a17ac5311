package session

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/yamlfile"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/graph"
	"github.com/kater/kater/engine/runtime/store"
	"github.com/kater/kater/engine/weekcheck"
	"github.com/kater/kater/engine/weekcheck/periods"
	"github.com/kater/kater/workflows/jobs"
)

// CheckRequest asks which figures of an app, a workspace or a query stand out.
type CheckRequest struct {
	App, Workspace, Query string
	Grain                 string
	Periods               []string
	Refresh, FullRefresh  bool
	// Now is the moment whose last two complete periods are the default. Zero means the present.
	Now time.Time
}

// Check prepares the job that runs a check.
func (s *Session) Check(ctx context.Context, r CheckRequest) (*Submission, error) {
	plan, err := s.planCheck(ctx, r)
	if err != nil {
		return nil, err
	}
	return s.submitCheck(plan, "kater compare --"+plan.Subject.Kind+" "+plan.Title)
}

// BacktestRequest asks what the checks of the last periods would have raised.
type BacktestRequest struct {
	CheckRequest
	// Count is how many periods, or 0 for a year's. Sensitivity, when given, replaces the app's.
	Count       int
	Sensitivity string
}

// Backtest prepares the job that runs a back-test.
func (s *Session) Backtest(ctx context.Context, r BacktestRequest) (*Submission, error) {
	plan, err := s.planCheck(ctx, r.CheckRequest)
	if err == nil {
		err = plan.TestLast(r.Count, r.Sensitivity)
	}
	if err != nil {
		return nil, err
	}
	return s.submitCheck(plan, "kater backtest --"+plan.Subject.Kind+" "+plan.Title)
}

func (s *Session) planCheck(ctx context.Context, r CheckRequest) (*weekcheck.Plan, error) {
	request, err := r.parse()
	if err != nil {
		return nil, err
	}
	c, err := s.subject(ctx, r, &request)
	if err != nil {
		return nil, err
	}
	return weekcheck.NewPlan(c, request)
}

func (r CheckRequest) parse() (weekcheck.Request, error) {
	request := weekcheck.Request{Grain: calendar.Week, Now: r.Now}
	if len(slices.DeleteFunc([]string{r.App, r.Workspace, r.Query}, func(given string) bool { return given == "" })) != 1 {
		return request, diag.Usagef("give one of --app, --workspace and --query")
	}
	if r.Grain != "" {
		var known bool
		if request.Grain, known = calendar.ParseGrain(r.Grain); !known {
			return request, diag.Usagef("--grain is %s, not %q", calendar.Choices, r.Grain)
		}
	}
	for _, text := range r.Periods {
		t, err := yamlfile.ParseTime(text)
		if err != nil {
			return request, diag.Usagef("--periods: %v", err)
		}
		request.Periods = append(request.Periods, calendar.Wall(t, t.Location()))
	}
	if r.FullRefresh {
		request.Refresh = periods.Everything
	} else if r.Refresh {
		request.Refresh = periods.Recent
	}
	if request.Now.IsZero() {
		request.Now = time.Now()
	}
	return request, nil
}

// subject fills in what a check is of, and returns the compiler of its connection.
func (s *Session) subject(ctx context.Context, r CheckRequest, request *weekcheck.Request) (*compile.Compiler, error) {
	if r.App != "" {
		app, err := s.App(r.App)
		if err != nil {
			return nil, err
		}
		tree, err := new(content.Loader).Load(app.Connection)
		if request.App, request.Title = app.App, app.Name; err != nil {
			return nil, err
		}
		return compile.New(graph.New(tree)), nil
	}
	p, span, err := s.Project(r.Workspace, r.Query)
	if err != nil {
		return nil, err
	}
	if r.Query != "" {
		n, err := s.Query(ctx, p, span, r.Query)
		if err != nil {
			return nil, err
		}
		request.Queries, request.Title = []*graph.Node{n}, n.Address()
		return p.CompilerOf(n), nil
	}
	folder, queries, err := s.Workspace(p, span, r.Workspace)
	if err != nil {
		return nil, err
	}
	request.Queries, request.Title, request.Lenient = queries, path.Base(folder), true
	return p.Compiler(strings.Split(folder, "/")[1]), nil
}

// unseenFor is how long a refresh that nobody has seen still answers the same command.
const unseenFor = 24 * time.Hour

// submitCheck wraps a plan as a job. A finished check serves again while its data is unchanged, and a refresh until it has been seen.
func (s *Session) submitCheck(plan *weekcheck.Plan, command string) (*Submission, error) {
	sub, err := Submit(jobs.Check, plan, plan.Connection)
	if err != nil {
		return nil, err
	}
	if sub.Paths, sub.Command = plan.Paths, command; plan.Refresh == periods.NoRefresh && plan.Trend == "" && plan.Backtest == 0 {
		sub.Why = "Kater has not checked these 2 " + string(plan.Grain) + "s yet."
	}
	sub.Reuse = func(ctx context.Context, job *Job) (bool, error) {
		data, err := s.Store(ctx)
		if err != nil || job.State != Succeeded {
			return false, err
		}
		basis, err := store.Load[weekcheck.Basis](ctx, data, job.Folder()+jobs.BasisKey)
		if err != nil {
			return false, ignoreMissing(err)
		}
		if plan.Refresh != periods.NoRefresh {
			if _, err := data.Get(ctx, job.Folder()+jobs.SeenKey); err == nil || time.Since(job.EndedAt) > unseenFor {
				return false, nil
			}
			basis.FreshUntil = time.Time{}
		} else if plan.Trend == "" && plan.Backtest == 0 {
			sub.Why = "The data may have changed since the last check."
		}
		return basis.Holds(ctx, data, time.Now())
	}
	return sub, nil
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Seen records that a check's answer has been shown, so that the next refresh reads the warehouse again.
func (s *Session) Seen(ctx context.Context, job *Job) error {
	data, err := s.Store(ctx)
	if err != nil {
		return err
	}
	return data.Put(ctx, job.Folder()+jobs.SeenKey, []byte("seen"))
}

// Trend prepares the job that returns one figure's history, by its query as that is now.
func (s *Session) Trend(seriesKey string, refresh bool) (*Submission, error) {
	seriesKey = strings.ToLower(strings.TrimSpace(seriesKey))
	p, err := s.project("")
	if err != nil {
		return nil, err
	}
	for _, n := range p.Nodes("") {
		for _, grain := range calendar.Grains {
			if n.Kind != content.Query || !strings.HasPrefix(seriesKey, weekcheck.QueryKey(n, grain)+"-") {
				continue
			}
			request := weekcheck.Request{Queries: []*graph.Node{n}, Title: n.Address(), Grain: grain, Now: time.Now()}
			if refresh {
				request.Refresh = periods.Recent
			}
			plan, err := weekcheck.NewPlan(p.CompilerOf(n), request)
			if err != nil {
				return nil, err
			}
			plan.Trend = seriesKey
			return s.submitCheck(plan, "kater figure trend "+seriesKey)
		}
	}
	return nil, diag.Errorf("unknown_series", "no query has a figure with the series key %s. kater compare --app prints each figure's key", seriesKey)
}
