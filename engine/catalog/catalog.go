// Package catalog writes what the files say back to the warehouse's own catalog. Compare reads the warehouse and plans
// the SQL that would close the gap, Apply runs it, and Pull goes the other way. Each warehouse's statements are in its own folder.
package catalog

import (
	"context"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/catalogplan"
)

func requestFor(conn *content.Connection, wanted *catalogplan.Wanted) catalogplan.Request {
	return catalogplan.Request{Wanted: wanted, Modes: conn.Catalog.Modes, Traits: conn.Traits()}
}

// Compare reads the warehouse's catalog and plans.
func Compare(ctx context.Context, conn *content.Connection, w warehouse.Warehouse, wanted *catalogplan.Wanted) (*catalogplan.Plan, error) {
	request := requestFor(conn, wanted)
	snapshot, err := conn.Provider.Catalog().Inspect(ctx, w, request)
	if err != nil {
		return nil, err
	}
	return snapshot.Plan(request)
}
