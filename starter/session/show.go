package session

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/graph"
	"github.com/kater/kater/engine/model/selector"
	"github.com/kater/kater/workflows/jobs"
)

// ShowRequest asks for the rows of one object, or of one statement given as text.
type ShowRequest struct {
	selector.Selection
	// Statement is the number of a statement in the selected scratch file, or else a statement's own text.
	Statement           string
	Parameters, Filters []string
	// Limit caps the rows. Zero sets no cap.
	Limit int
}

// Statement compiles what a ShowRequest asks for, and returns it with the name of its connection.
func (s *Session) Statement(ctx context.Context, r ShowRequest) (*compile.Query, string, error) {
	c, n, err := s.shown(ctx, r)
	if err != nil {
		return nil, "", err
	}
	q, err := StatementOf(c, n, r)
	return q, n.Graph.Connection().Name, err
}

// StatementOf compiles one object with a request's inputs and limit.
func StatementOf(c *compile.Compiler, n *graph.Node, r ShowRequest) (*compile.Query, error) {
	inputs, err := compile.ParseInputs(r.Parameters, r.Filters)
	if err != nil {
		return nil, err
	}
	m, conn := c.Model(n), n.Graph.Connection()
	if err := compile.CheckInputs(inputs, m); err != nil {
		return nil, diag.Usagef("%v", err)
	}
	options := compile.Options{Inputs: inputs, Now: calendar.Wall(time.Now(), conn.Zone), Limit: r.Limit}
	q, faults := c.Query(m, options)
	if n.Kind == content.Test {
		var test *compile.Test
		if test, faults = c.Test(n, options); test != nil && len(test.Forms) > 0 {
			q = test.Forms[0].Query
		}
	}
	if q == nil {
		return nil, append(faults.Errors(), c.Causes(n)...).Sorted()
	}
	return q, nil
}

// Show prepares the job that runs a compiled statement.
func (s *Session) Show(q *compile.Query, connection string) (*Submission, error) {
	sub, err := Submit(jobs.Show, jobs.ShowPlan{Query: *q}, connection)
	if err == nil {
		sub.Paths = q.Paths
	}
	return sub, err
}

func (s *Session) shown(ctx context.Context, r ShowRequest) (*compile.Compiler, *graph.Node, error) {
	number, notNumber := strconv.Atoi(r.Statement)
	if inline := r.Statement != "" && notNumber != nil; inline == (len(r.Select) > 0) {
		return nil, nil, diag.Usagef("give either --select with one query, model or scratch file, or --statement with the text of one statement")
	} else if inline {
		return s.inline(r.Statement)
	}
	p, span, err := s.Project(r.Select...)
	if err != nil {
		return nil, nil, err
	}
	nodes, err := s.Pick(ctx, p, span, r.Selection)
	if err != nil {
		return nil, nil, err
	}
	if r.Statement != "" {
		if nodes = slices.DeleteFunc(nodes, func(n *graph.Node) bool { return n.Kind != content.Scratch || n.Statement != number }); len(nodes) == 0 {
			return nil, nil, diag.Usagef("the selection has no scratch statement %d. They count from 0", number)
		}
	}
	n, err := One(nodes)
	if err != nil {
		return nil, nil, err
	}
	return p.CompilerOf(n), n, nil
}

// inline reads a statement as if it were a scratch file of the connection.
func (s *Session) inline(text string) (*compile.Compiler, *graph.Node, error) {
	conn, err := s.Connection()
	if err != nil {
		return nil, nil, err
	}
	tree, err := new(content.Loader).Load(conn)
	if err != nil {
		return nil, nil, err
	}
	path := conn.Path("brainstorm", "(statement).sql")
	g := graph.New(tree.With(map[string]string{path: text}))
	nodes := slices.DeleteFunc(slices.Clone(g.Nodes), func(n *graph.Node) bool { return n.File.Path != path })
	if len(nodes) != 1 || strings.ContainsRune(text, 0) {
		return nil, nil, diag.Errorf("not_read_only", "kater runs one read-only query at a time, and this text holds %s", diag.Count(len(nodes), "statement"))
	}
	return compile.New(g), nodes[0], nil
}
