package worker

import (
	"context"
	"crypto/rand"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/engine/warehouse"
	duckdb "github.com/kater/kater/engine/warehouse/duckdb/driver"
	postgres "github.com/kater/kater/engine/warehouse/postgres/driver"
	snowflake "github.com/kater/kater/engine/warehouse/snowflake/driver"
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
		return openSnowflake(ctx, conn, access)
	case "postgres":
		return postgres.Open(ctx, access, conn.Zone)
	}
	return duckdb.Open(ctx, d.file(conn, access))
}

// openWriter is the only way to a warehouse that takes writes.
func (d drivers) openWriter(ctx context.Context, conn *content.Connection) (warehouse.Writer, error) {
	access, err := conn.WriterCredentials()
	if err != nil {
		return nil, err
	}
	switch conn.Type {
	case "snowflake":
		w, err := openSnowflake(ctx, conn, access)
		return snowflake.Writer{Warehouse: w}, err
	case "postgres":
		w, err := postgres.Open(ctx, access, conn.Zone)
		return postgres.Writer{Warehouse: w}, err
	}
	return duckdb.OpenWriter(ctx, d.file(conn, access))
}

func (d drivers) file(conn *content.Connection, access content.Access) duckdb.Options {
	return duckdb.Options{Path: conn.Locate(access.Path), Zone: conn.Zone, Scratch: d.dir.Path(scratchFolder, rand.Text()), Confined: d.confined}
}

func openSnowflake(ctx context.Context, conn *content.Connection, access content.Access) (*snowflake.Warehouse, error) {
	if access.PrivateKeyFile != "" {
		access.PrivateKeyFile = conn.Locate(access.PrivateKeyFile)
	}
	return snowflake.Open(ctx, access, conn.Zone)
}
