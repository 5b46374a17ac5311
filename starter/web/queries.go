package web

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/chart"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/graph"
	"github.com/kater/kater/starter/page"
	"github.com/kater/kater/starter/session"
	"github.com/kater/kater/workflows/jobs"
	"github.com/kater/kater/workflows/planning"
)

// mostPoints is the most rows that a chart is drawn from.
const mostPoints = 10_000

func (v visit) queries() (reply, error) {
	type workspace struct {
		Name, Folder string
		Dated        bool
		Queries      []*graph.Node
	}
	p, _, err := v.session.Project()
	if err != nil {
		return reply{}, err
	}
	var all []*workspace
	byFolder := map[string]*workspace{}
	for _, n := range p.Nodes("") {
		if n.Kind != content.Query {
			continue
		}
		if byFolder[n.Workspace] == nil {
			w := &workspace{Name: path.Base(n.Workspace), Folder: n.Workspace}
			if root := n.Graph.Root(n.Workspace); root != nil {
				w.Name, w.Dated = cmp.Or(root.Label, w.Name), root.ComparisonDate != nil
			}
			byFolder[n.Workspace], all = w, append(all, w)
		}
		byFolder[n.Workspace].Queries = append(byFolder[n.Workspace].Queries, n)
	}
	return show(v, "queries", "Queries", "/queries", all), nil
}

// queryPage is a query with its charts, each of which is a job of its own.
type queryPage struct {
	Node                *graph.Node
	SQL                 string
	Parameters, Filters []input
	Running             *session.Outcome
	Parts               []part
}

type input struct{ Name, Label, Value, Default string }

type part struct {
	Title, Fault string
	Plot         *chart.Plot
	Rows         *page.Rows
}

// inputs reads the form that sets a query's parameters and filters.
func (v visit) inputs(q *queryPage, m *compile.Model) (r planning.ShowRequest) {
	parameters, filters := m.Options()
	for _, p := range parameters {
		in := input{Name: p.Name, Label: cmp.Or(p.Label, p.Name), Value: strings.TrimSpace(v.FormValue("set." + p.Name))}
		for _, value := range p.Default {
			in.Default = strings.TrimPrefix(in.Default+","+value.Text, ",")
		}
		if q.Parameters = append(q.Parameters, in); in.Value != "" {
			r.Parameters = append(r.Parameters, p.Name+"="+in.Value)
		}
	}
	for _, name := range filters {
		in := input{Name: name, Label: "Filter: " + name}
		if slices.Contains(v.Form["filter"], name) {
			in.Value, r.Filters = "on", append(r.Filters, name)
		}
		q.Filters = append(q.Filters, in)
	}
	return r
}

func (v visit) query() (reply, error) {
	p, _, err := v.session.Project()
	if err != nil {
		return reply{}, err
	}
	nodes := p.Nodes("")
	i := slices.IndexFunc(nodes, func(n *graph.Node) bool { return n.Kind == content.Query && n.ID == v.FormValue("id") })
	if i < 0 {
		return reply{}, diag.Errorf("unknown_query", "there is no query %s", v.FormValue("id"))
	}
	q, c := &queryPage{Node: nodes[i]}, p.CompilerOf(nodes[i])
	request := v.inputs(q, c.Model(q.Node))
	nodes = append(slices.DeleteFunc(slices.Clone(q.Node.Children), func(n *graph.Node) bool { return n.Kind != content.Chart }), q.Node)
	q.Parts = make([]part, len(nodes))
	// The address names the jobs once they have outlasted a request, so that looking again starts none.
	known, started, running := v.URL.Query(), v.URL.Query(), make([]*session.Job, len(nodes))
	for i, n := range nodes {
		if q.Parts[i].Title, request.Limit = cmp.Or(n.Label, n.Name), mostPoints+1; n == q.Node {
			q.Parts[i].Title, request.Limit = "Rows", page.MostRows+1
		}
		statement, err := planning.StatementOf(c, n, request)
		if err != nil {
			q.Parts[i].Fault = err.Error()
			continue
		}
		if n == q.Node {
			q.SQL = statement.SQL
		}
		if running[i], err = v.show(n, statement, known.Get("job."+n.ID)); err != nil {
			return reply{}, err
		}
		started.Set("job."+n.ID, running[i].ID)
	}
	deadline := time.Now().Add(patience)
	for i, job := range running {
		if job == nil {
			continue
		}
		o, err := v.session.Await(v.Context(), job, time.Until(deadline))
		if err != nil {
			return reply{}, err
		}
		if q.Parts[i].fill(nodes[i], o); o.State == jobs.Running {
			q.Running = &o
		}
	}
	if q.Running != nil && started.Encode() != known.Encode() {
		return reply{goTo: "/query?" + started.Encode()}, nil
	}
	return show(v, "query", cmp.Or(q.Node.Label, q.Node.Name), "/queries", q), nil
}

// show returns the job with an id, or else starts one that runs a statement.
func (v visit) show(n *graph.Node, statement *compile.Query, id string) (*session.Job, error) {
	if id != "" {
		return v.session.Job(v.Context(), id)
	}
	sub, err := v.session.Show(statement, n.Graph.Connection().Name)
	if err != nil {
		return nil, err
	}
	sub.Command = "kater show " + n.FullAddress()
	return v.session.Start(v.Context(), sub)
}

func (p *part) fill(n *graph.Node, o session.Outcome) {
	switch {
	case o.Fault != nil:
		p.Fault = o.Fault.Message
	case o.Table == nil:
	case n.Chart == nil || n.Chart.Kind == "table" || len(o.Table.Rows) == 0:
		p.Rows = page.RowsOf(o.Table)
	case len(o.Table.Rows) > mostPoints:
		p.Fault = fmt.Sprintf("a chart is drawn from at most %d rows. Narrow its query", mostPoints)
	default:
		if plot, err := chart.OfTable(p.Title, *n.Chart, o.Table); err != nil {
			p.Fault = err.Error()
		} else {
			p.Plot = &plot
		}
	}
}
