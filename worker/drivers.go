package worker

import (
	"context"
	"crypto/rand"

	"github.com/kater/kater/engine/content"
	"github.com/kater/kater/engine/state"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/duckdb"
	"github.com/kater/kater/engine/warehouse/postgres"
	"github.com/kater/kater/engine/warehouse/snowflake"
)

// scratchFolder is where, in the root's private state, large queries spill.
const scratchFolder = "scratch"

// drivers connects to each type of warehouse.
type drivers struct {
	dir state.Dir
	// confined keeps other people's queries from reading the worker's own files.
	confined bool
}

func (d drivers) open(ctx context.Context, conn *content.Connection) (warehouse.Warehouse, error) {
	access, err := conn.Credentials()
	if err != nil {
		return nil, err
	}
	switch conn.Type {
	case "snowflake":
		if access.PrivateKeyFile != "" {
			access.PrivateKeyFile = conn.Locate(access.PrivateKeyFile)
		}
		return snowflake.Open(ctx, access, conn.Zone)
	case "postgres":
		w, err := postgres.Open(ctx, access, conn.Zone)
		return w, access.Redact(err)
	}
	return duckdb.Open(ctx, duckdb.Options{Path: conn.Locate(access.Path), Zone: conn.Zone, Scratch: d.dir.Path(scratchFolder, rand.Text()), Confined: d.confined})
}
