package weekcheck

import (
	"context"
	"path"
	"slices"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/graph"
	"github.com/kater/kater/engine/model/project"
	"github.com/kater/kater/engine/runtime/store"
)

// This file notes which query each folder of stored periods belongs to, so that those of edited and deleted queries can be freed.

// Folders of the store.
const (
	PeriodsFolder = "periods"
	OwnersFolder  = "period-owners"
)

// Owner is the query that a folder of stored periods was last read for.
type Owner struct {
	// Reader names the checkout or the fleet that read it, whose files decide whether it is still of use.
	Reader            string
	Connection, Query string
	Grain             calendar.Grain
	// Meaning is the folder that the query would have with no identity. It changes with the query, and not with the destination.
	Meaning string
}

// Claim notes that the plan's query number i owns its folder, as of now.
func (c *Check) Claim(ctx context.Context, i int, reader string) error {
	q := &c.Queries[i]
	owner := Owner{Reader: reader, Connection: c.Plan.Connection, Query: q.Key, Grain: c.Grain, Meaning: q.Folder("", c.Grain)}
	return store.Save(ctx, c.Store, OwnersFolder+"/"+path.Base(c.Folder(i)), owner)
}

// InUse reports whether a project still has the query as it was. One that does not compile may be mended, and so counts as in use.
func (o Owner) InUse(p *project.Project) bool {
	for _, n := range p.Nodes(o.Connection) {
		if n.Kind != content.Query || QueryKey(n, o.Grain) != o.Query {
			continue
		}
		plan, err := NewPlan(p.CompilerOf(n), Request{Queries: []*graph.Node{n}, Grain: o.Grain, Now: time.Now()})
		if err != nil || plan.Queries[0].History == nil {
			return true
		}
		return plan.Queries[0].Folder("", o.Grain) == o.Meaning
	}
	// A file that cannot be read may hold the query.
	return slices.ContainsFunc(p.Compilers, func(c *compile.Compiler) bool { return c.Graph.Faults.Err() != nil })
}
