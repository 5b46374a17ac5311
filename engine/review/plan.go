// Package review checks a pull request. It finds what changed, builds and tests what reads that, and compares each
// affected query before and after.
package review

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/base/parallel"
	"github.com/kater/kater/engine/build"
	"github.com/kater/kater/engine/compare"
	"github.com/kater/kater/engine/gate"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/dbttarget"
	"github.com/kater/kater/engine/model/graph"
	"github.com/kater/kater/engine/model/project"
	"github.com/kater/kater/engine/warehouse"
)

// Request asks for a review of one connection.
type Request struct {
	// State names the commit, and Before holds the root's connections as they were there.
	State  string
	Before []gate.Connection
	After  gate.Connection
	// Target is nil when no dbt table differs between the two sides.
	Target           *dbttarget.Target
	Now              time.Time
	ExitOnDifference bool
}

// Plan holds all that a change may reach. Only the warehouse knows which tables the target has built, so the worker narrows it.
type Plan struct {
	State            string
	Target           *dbttarget.Target
	ExitOnDifference bool
	Changes          []gate.Change
	Build            *build.Plan
	// Edited says of each unit that it, or something that it reads, differs from the commit.
	Edited []bool
	Pairs  []compare.Pair
}

// NewPlan compiles both sides.
func NewPlan(ctx context.Context, r Request) (*Plan, error) {
	r.Before = slices.DeleteFunc(r.Before, func(c gate.Connection) bool { return c.Name != r.After.Name })
	plan := &Plan{State: r.State, Target: r.Target, ExitOnDifference: r.ExitOnDifference, Changes: gate.Diff(r.Before, []gate.Connection{r.After}).Changes}
	before := compare.Side{}
	earlier := map[string]*graph.Node{}
	for _, c := range r.Before {
		before.Compiler = c.Compiler
		for _, n := range c.Graph.Nodes {
			earlier[n.ID] = n
		}
	}
	edited := editedNodes(r.After.Graph, earlier)
	reached := r.reached(edited)
	if err := plan.addUnits(ctx, r, reached, edited); err != nil {
		return nil, err
	}
	var sides [][2]*graph.Node
	for _, n := range r.After.Graph.Nodes {
		if n.Kind == content.Query && reached[n.ID] {
			sides = append(sides, [2]*graph.Node{earlier[n.ID], n})
		}
		delete(earlier, n.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(earlier)) {
		if n := earlier[id]; n.Kind == content.Query && isShared(n) {
			sides = append(sides, [2]*graph.Node{n, nil})
		}
	}
	options := compile.Options{Now: calendar.Wall(r.Now, r.After.Graph.Connection().Zone)}
	plan.Pairs = make([]compare.Pair, len(sides))
	parallel.Each(len(sides), func(i int) {
		plan.Pairs[i] = compare.NewPair(before, compare.Side{Compiler: r.After.Compiler}, sides[i][0], sides[i][1], options)
		plan.Pairs[i].Name = cmp.Or(sides[i][1], sides[i][0]).Address()
	})
	return plan, nil
}

// isShared reports whether an object is the team's, and not one person's scratch work.
func isShared(n *graph.Node) bool {
	return n.Kind != content.Scratch && !n.InCopy() && !strings.HasPrefix(n.File.Path, n.Graph.Connection().Path("users")+"/")
}

// editedNodes returns the ids of the nodes that are new, that changed or lost a source, and of all that read one.
func editedNodes(g *graph.Graph, earlier map[string]*graph.Node) map[string]bool {
	edited := map[string]bool{}
	for _, n := range g.Nodes {
		was := earlier[n.ID]
		differs := was == nil || was.Checksum != n.Checksum || !slices.EqualFunc(was.Parents, n.Parents, func(a, b *graph.Node) bool { return a.ID == b.ID })
		edited[n.ID] = differs || slices.ContainsFunc(n.Parents, func(parent *graph.Node) bool { return edited[parent.ID] })
	}
	return edited
}

// reached returns the ids of the shared nodes that are edited, or that read a table which the target may have built.
func (r Request) reached(edited map[string]bool) map[string]bool {
	moved := map[warehouse.Relation]bool{}
	if r.Target != nil {
		for _, move := range r.Target.Moves {
			moved[move.From] = true
		}
	}
	start := slices.DeleteFunc(slices.Clone(r.After.Graph.Nodes), func(n *graph.Node) bool { return !edited[n.ID] && !moved[n.Relation()] })
	ids := map[string]bool{}
	for n := range graph.Reach(start, -1, graph.Down) {
		ids[n.ID] = isShared(n)
	}
	return ids
}

func (p *Plan) addUnits(ctx context.Context, r Request, reached, edited map[string]bool) (err error) {
	now := &project.Project{Root: r.After.Graph.Connection().Root, Compilers: []*compile.Compiler{r.After.Compiler}}
	request := build.Request{Args: project.RunArgs{Which: build.Build, Scope: r.After.Name}, Only: reached, Now: r.Now}
	if p.Build, err = build.NewPlan(ctx, now, request, build.OpenCache("", "")); err != nil {
		return err
	}
	for _, u := range p.Build.Units {
		// A file that cannot be read is a unit too, and may hold anything.
		isEdited, isNode := edited[u.ID]
		p.Edited = append(p.Edited, isEdited || !isNode)
	}
	return nil
}

// Paths lists the files that the plan comes from.
func (p *Plan) Paths() []string {
	paths := (&compare.Plan{Pairs: p.Pairs}).Paths()
	for _, u := range p.Build.Units {
		paths = append(paths, u.Path)
	}
	return paths
}

// unaffected is the result of a unit that is not run.
var unaffected = project.Result{Status: project.Success}

// Narrow points the plan at the tables that the target has built, and returns what is then left to run and to compare.
func (p *Plan) Narrow(tables *dbttarget.Tables) (*build.Execution, *compare.Plan) {
	run := &build.Execution{Plan: p.Build, Results: map[int]project.Result{}}
	for i := range p.Build.Units {
		if moved := p.Build.Units[i].Redirect(tables); !moved && !p.Edited[i] {
			run.Results[i] = unaffected
		}
	}
	comparison := &compare.Plan{Options: compare.Options{Precision: -1, IgnoresFormats: true}}
	for _, pair := range p.Pairs {
		pair.Redirect(tables, false)
		if mayDiffer(pair) {
			comparison.Pairs = append(comparison.Pairs, pair)
		}
	}
	return run, comparison
}

// mayDiffer is false for one statement over the same tables.
func mayDiffer(pair compare.Pair) bool {
	return pair.Verdict != "" || !reflect.DeepEqual(pair.Left.Statement, pair.Right.Statement)
}
