package planning

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/dbt"
	"github.com/kater/kater/engine/model/dbttarget"
	"github.com/kater/kater/engine/model/graph"
	"github.com/kater/kater/engine/model/project"
	"github.com/kater/kater/workflows/jobs"
)

// TargetChoice is what --target and --manifest say.
type TargetChoice struct{ Name, Manifest string }

func bindTarget(flags *pflag.FlagSet, name, manifest *string) {
	flags.StringVar(name, "target", "", "read dbt's tables where this target built them, and the rest from the connection's own")
	flags.StringVar(manifest, "manifest", "", "the manifest of that target's build (default: target/manifest.json in the dbt project)")
}

// target returns where a choice puts a connection's dbt tables, or nil for no other target. p may be nil.
func (pl *Planner) target(p *project.Project, choice TargetChoice, connection string) (*dbttarget.Target, error) {
	if choice == (TargetChoice{}) {
		return nil, nil
	}
	if connection == "" {
		return nil, diag.Usagef("--target works on one connection. Choose it with --scope")
	}
	if p == nil {
		var err error
		if p, err = pl.project(connection); err != nil {
			return nil, err
		}
	}
	return pl.targetOf(p.Compiler(connection).Graph, choice)
}

func (pl *Planner) targetOf(g *graph.Graph, choice TargetChoice) (*dbttarget.Target, error) {
	request, err := pl.targetRequest(choice)
	if err != nil {
		return nil, err
	}
	return request.Locate(g)
}

// targetAfter is targetOf for the later side of a comparison, which must not read a table as it was before its model changed. state may be "".
func (pl *Planner) targetAfter(ctx context.Context, g *graph.Graph, choice TargetChoice, state string) (*dbttarget.Target, error) {
	request, err := pl.targetRequest(choice)
	if err != nil {
		return nil, err
	}
	request.MustDiffer = true
	if state != "" {
		if request.Changed, err = dbt.ChangesSince(ctx, g.Connection(), strings.TrimPrefix(state, "git:")); err != nil {
			return nil, err
		}
	}
	return request.Locate(g)
}

func (pl *Planner) targetRequest(choice TargetChoice) (dbt.TargetRequest, error) {
	if choice.Name == "" && choice.Manifest != "" {
		return dbt.TargetRequest{}, diag.Usagef("--manifest needs --target: the target that it was made for")
	}
	return dbt.TargetRequest{Name: choice.Name, Manifest: pl.AbsoluteState(choice.Manifest)}, nil
}

// reach gives a job the variables that lead to another target. A fleet uses its own.
func (pl *Planner) reach(sub *Submission, target *dbttarget.Target) {
	if target.Other() == "" || len(sub.Connections) != 1 || jobs.OnFleet(pl.Root) {
		return
	}
	// Preparing the job reports a connection that cannot be read.
	if conn, err := pl.Root.Connection(sub.Connections[0]); err == nil {
		sub.variables = pl.Root.Env.Pick(conn.Reaching(target.Name).Variables()...)
	}
}
