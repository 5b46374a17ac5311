package planning

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/yamlfile"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/graph"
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
}

// Check prepares the job that runs a check.
func (pl *Planner) Check(ctx context.Context, r CheckRequest) (*Submission, error) {
	plan, err := pl.planCheck(ctx, r)
	if err != nil {
		return nil, err
	}
	return submitCheck(plan, "kater compare --"+plan.Subject.Kind+" "+plan.Title)
}

func (pl *Planner) planCheck(ctx context.Context, r CheckRequest) (*weekcheck.Plan, error) {
	request, err := r.parse(pl.now())
	if err != nil {
		return nil, err
	}
	c, err := pl.subject(ctx, r, &request)
	if err != nil {
		return nil, err
	}
	return weekcheck.NewPlan(c, request)
}

func (r CheckRequest) parse(now time.Time) (weekcheck.Request, error) {
	request := weekcheck.Request{Grain: calendar.Week, Now: now}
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
	return request, nil
}

// subject fills in what a check is of, and returns the compiler of its connection.
func (pl *Planner) subject(ctx context.Context, r CheckRequest, request *weekcheck.Request) (*compile.Compiler, error) {
	if r.App != "" {
		app, err := pl.App(r.App)
		if err != nil {
			return nil, err
		}
		tree, err := new(content.Loader).Load(app.Connection)
		if request.App, request.Title = app.App, app.Name; err != nil {
			return nil, err
		}
		return compile.New(graph.New(tree)), nil
	}
	p, span, err := pl.Project(r.Workspace, r.Query)
	if err != nil {
		return nil, err
	}
	if r.Query != "" {
		n, err := pl.Query(ctx, p, span, r.Query)
		if err != nil {
			return nil, err
		}
		request.Queries, request.Title = []*graph.Node{n}, n.Address()
		return p.CompilerOf(n), nil
	}
	folder, queries, err := pl.Workspace(p, span, r.Workspace)
	if err != nil {
		return nil, err
	}
	request.Queries, request.Title, request.Lenient = queries, path.Base(folder), true
	return p.Compiler(strings.Split(folder, "/")[1]), nil
}

func submitCheck(plan *weekcheck.Plan, command string) (*Submission, error) {
	sub, err := submit(jobs.CheckJob, plan, plan.Connection)
	if err != nil {
		return nil, err
	}
	sub.Paths = plan.Paths
	sub.Command = command
	sub.Check = plan
	return sub, nil
}

// Trend prepares the job that returns one figure's history, by its query as that is now.
func (pl *Planner) Trend(seriesKey string, refresh bool) (*Submission, error) {
	seriesKey = strings.ToLower(strings.TrimSpace(seriesKey))
	p, err := pl.project("")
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
			return submitCheck(plan, "kater figure trend "+seriesKey)
		}
	}
	return nil, diag.Errorf("unknown_series", "no query has a figure with the series key %s. kater compare --app prints each figure's key", seriesKey)
}

// TrendCommand is kater figure trend.
type TrendCommand struct {
	plain
	CSV       bool
	seriesKey string
	refresh   bool
}

// Bind implements Command.
func (c *TrendCommand) Bind(flags *pflag.FlagSet) {
	flags.BoolVar(&c.CSV, "csv", false, "print CSV")
	flags.BoolVar(&c.refresh, "refresh", false, "first read the last 13 periods from the warehouse again")
}

// TakeWords implements Command.
func (c *TrendCommand) TakeWords(words []string) error {
	if len(words) != 1 {
		return diag.Usagef("kater figure trend takes one series key")
	}
	c.seriesKey = words[0]
	return nil
}

// Submission implements Command.
func (c *TrendCommand) Submission(_ context.Context, pl *Planner) (*Submission, error) {
	return pl.Trend(c.seriesKey, c.refresh)
}
