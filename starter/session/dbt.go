package session

import (
	"context"

	"github.com/kater/kater/engine/base/dbtproject"
	"github.com/kater/kater/engine/datasync"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/journal"
)

// PlanOffline plans a dbt sync that asks no warehouse, and so needs no job. The connection need not be on disk.
func PlanOffline(ctx context.Context, conn *content.Connection, o datasync.Options) (datasync.Result, journal.Plan, error) {
	var files datasync.Cache
	if saves := journal.Of(conn); o.Saves() && saves.Pending() {
		if err := saves.Finish(ctx); err != nil {
			return datasync.Result{}, journal.Plan{}, err
		}
	}
	target, err := files.Aim(ctx, conn, o)
	if err != nil {
		return datasync.Result{}, journal.Plan{}, err
	}
	checkout, err := files.Open(conn)
	if err != nil {
		return datasync.Result{}, journal.Plan{}, err
	}
	return checkout.PlanOffline(o, target)
}

// Reindex reads a dbt project's doc blocks again, and brings the descriptions that are bound to them in line.
func (s *Session) Reindex(ctx context.Context, conn *content.Connection, project *dbtproject.Project) (blocks int, changes []datasync.Change, err error) {
	docs, err := project.Docs()
	if err != nil {
		return 0, nil, err
	}
	checkout, err := new(datasync.Cache).Open(conn)
	if err != nil {
		return 0, nil, err
	}
	plan, changes, err := checkout.Reindex(docs)
	if err != nil {
		return 0, nil, err
	}
	return len(docs), changes, s.Save(ctx, conn, plan)
}
