package activities

import (
	"context"

	"github.com/kater/kater/engine/content"
	"github.com/kater/kater/engine/datasync"
	"github.com/kater/kater/engine/store"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/workflows/jobs"
)

// Probe holds the activity that tests a connection.
type Probe struct{ *Worker }

// TestConnection signs in and lists what the connection selects.
func (a *Probe) TestConnection(ctx context.Context, request jobs.Request) error {
	return do(ctx, a.Worker, request, func(j *job) error {
		j.log.Status("Testing the connection")
		return j.warehouse(ctx, func(conn *content.Connection, w warehouse.Warehouse) error {
			scope, err := conn.Scope()
			if err != nil {
				return err
			}
			listing, err := w.List(ctx, scope)
			if err == nil {
				err = datasync.CheckListing(datasync.Target{Scope: scope}, listing)
			}
			if err != nil {
				return err
			}
			schemas := map[warehouse.Relation]bool{}
			for _, table := range listing.Tables {
				schemas[table.Parent()] = true
			}
			return store.Save(ctx, j.Store, j.folder+jobs.ResultKey, jobs.ProbeResult{Tables: len(listing.Tables), Schemas: len(schemas), Role: listing.Role})
		})
	})
}
