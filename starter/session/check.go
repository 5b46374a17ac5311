package session

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kater/kater/engine/calendar"
	"github.com/kater/kater/engine/compile"
	"github.com/kater/kater/engine/content"
	"github.com/kater/kater/engine/diag"
	"github.com/kater/kater/engine/graph"
	"github.com/kater/kater/engine/periods"
	"github.com/kater/kater/engine/project"
	"github.com/kater/kater/engine/store"
	"github.com/kater/kater/engine/weekcheck"
	"github.com/kater/kater/engine/yamlfile"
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

// App is an app and its connection.
type App struct {
	*content.App
	Connection *content.Connection
}

// Apps lists the apps of the connection that --scope names, or of every connection.
func (s *Session) Apps() ([]App, error) {
	names, err := s.Root.ConnectionNames()
	if s.Scope != "" && err == nil {
		names = names[:1:1]
		names[0], err = s.ConnectionName()
	}
	if err != nil {
		return nil, err
	}
	var all []App
	for _, name := range names {
		conn, err := s.Root.Connection(name)
		if err != nil {
			return nil, err
		}
		apps, err := conn.Apps()
		if err != nil {
			return nil, err
		}
		for _, app := range apps {
			all = append(all, App{app, conn})
		}
	}
	return all, nil
}

// App returns the app with an id, or else with a name or a folder.
func (s *Session) App(wanted string) (App, error) {
	apps, err := s.Apps()
	if err != nil {
		return App{}, err
	}
	found := slices.DeleteFunc(slices.Clone(apps), func(a App) bool { return !strings.EqualFold(a.ID, wanted) })
	if len(found) == 0 {
		found = slices.DeleteFunc(slices.Clone(apps), func(a App) bool {
			return !strings.EqualFold(a.Name, wanted) && !strings.HasSuffix(path.Dir(a.Path), "/"+strings.Trim(wanted, "/")) && path.Dir(a.Path) != path.Clean(wanted)
		})
	}
	if len(found) == 1 {
		return found[0], nil
	}
	if len(found) > 1 {
		return App{}, diag.Errorf("ambiguous_app", "both %s and %s answer to %s. Give each its own id, and use that", found[0].Path, found[1].Path, wanted)
	}
	var known []string
	for _, app := range apps {
		// The app that is wanted may be one that cannot be read.
		if known = append(known, app.Name, app.ID); len(app.Faults) > 0 {
			return App{}, app.Faults
		}
	}
	return App{}, diag.Errorf("unknown_app", "no app has the id or the name %s.%s See kater app list", wanted, diag.Suggest(wanted, known))
}

// Workspace returns the queries of the workspace in a folder, or with a name.
func (s *Session) Workspace(p *project.Project, span, wanted string) (folder string, queries []*graph.Node, err error) {
	inRoot, _ := s.Root.Rel(wanted)
	var known []string
	for _, matches := range []func(*graph.Node) bool{
		func(n *graph.Node) bool {
			return slices.Contains([]string{path.Clean(wanted), path.Join(s.Here, wanted), inRoot, n.Graph.Connection().Path(wanted)}, n.Workspace)
		},
		func(n *graph.Node) bool {
			return strings.EqualFold(n.Graph.Connection().Path("workspaces", wanted), n.Workspace)
		},
		func(n *graph.Node) bool {
			return strings.EqualFold(n.Name, wanted) || strings.EqualFold(path.Base(n.Workspace), wanted)
		},
	} {
		roots := slices.DeleteFunc(p.Nodes(span), func(n *graph.Node) bool {
			if n.Kind == content.Workspace {
				known = append(known, path.Base(n.Workspace))
			}
			return n.Kind != content.Workspace || !matches(n)
		})
		if len(roots) > 1 {
			return "", nil, diag.Usagef("%s could be %s or %s. Give the workspace's full path", wanted, roots[0].Workspace, roots[1].Workspace)
		}
		if len(roots) == 1 {
			folder = roots[0].Workspace
			return folder, slices.DeleteFunc(p.Nodes(span), func(n *graph.Node) bool { return n.Kind != content.Query || n.Workspace != folder }), nil
		}
	}
	return "", nil, diag.Errorf("unknown_workspace", "no workspace is at %s.%s", wanted, diag.Suggest(path.Base(wanted), known))
}

// Query returns the query in a file, or at WORKSPACE/NAME.
func (s *Session) Query(ctx context.Context, p *project.Project, span, wanted string) (*graph.Node, error) {
	if _, queries, err := s.Workspace(p, span, path.Dir(wanted)); err == nil {
		if i := slices.IndexFunc(queries, func(n *graph.Node) bool { return strings.EqualFold(n.Name, path.Base(wanted)) }); i >= 0 {
			return queries[i], nil
		}
	}
	nodes, err := s.Pick(ctx, p, span, selection(wanted))
	if err != nil {
		return nil, err
	}
	if nodes = slices.DeleteFunc(nodes, func(n *graph.Node) bool { return n.Kind != content.Query }); len(nodes) == 0 {
		return nil, diag.Errorf("unknown_query", "%s is not a query", wanted)
	}
	return One(nodes)
}

// CheckPlan compiles a check.
func (s *Session) CheckPlan(ctx context.Context, r CheckRequest) (*weekcheck.Plan, error) {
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

// Check prepares the job that runs a check. A finished check serves again while its data is unchanged, and a refresh until it has been seen.
func (s *Session) Check(plan *weekcheck.Plan) (*Submission, error) {
	sub, err := Submit(jobs.Check, plan, plan.Connection)
	if err != nil {
		return nil, err
	}
	if sub.Paths = plan.Paths; plan.Refresh == periods.NoRefresh && plan.Trend == "" {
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
		} else if plan.Trend == "" {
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

// TrendPlan compiles the job that returns one figure's history, by its query as that is now.
func (s *Session) TrendPlan(seriesKey string, refresh bool) (*weekcheck.Plan, error) {
	seriesKey = strings.ToLower(strings.TrimSpace(seriesKey))
	p, err := project.Open(s.Root)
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
			if err == nil {
				plan.Trend = seriesKey
			}
			return plan, err
		}
	}
	return nil, diag.Errorf("unknown_series", "no query has a figure with the series key %s. kater compare --app prints each figure's key", seriesKey)
}
