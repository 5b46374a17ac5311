// Package driver reads a Snowflake account through one session.
package driver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/kater/kater/engine/warehouse/snowflake"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/internal/sample"
)

var traits = snowflake.Dialect{}.Traits()

// Warehouse is a session.
type Warehouse struct {
	db      *sql.DB
	session driver.Conn
	to      snowflake.Destination
	// turns holds a lock for each statement that is running, since two that are the same share a note.
	turns sync.Map
}

// quieten keeps the driver from probing cloud metadata addresses, from loading a native library, and from logging.
var quieten = sync.OnceValue(func() error {
	sf.GetLogger().SetOutput(io.Discard)
	return errors.Join(os.Setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true"), os.Setenv("SF_DISABLE_MINICORE", "true"))
})

// Open signs in.
func Open(ctx context.Context, to snowflake.Destination) (*Warehouse, error) {
	if err := quieten(); err != nil {
		return nil, err
	}
	config, err := configure(to)
	if err != nil {
		return nil, err
	}
	w := &Warehouse{to: to}
	if w.session, err = sf.NewConnector(sf.SnowflakeDriver{}, config).Connect(ctx); err != nil {
		return nil, to.Redact(refusedSignIn(ctx, to, err))
	}
	w.db = sql.OpenDB(shared{w.session, w.session.(driver.QueryerContext)})
	return w, nil
}

// shared hands database/sql the one session as often as it asks. A session runs statements side by side,
// and each further one would cost a sign-in, which for some people is a browser window or a push to their phone.
type shared struct {
	driver.Conn
	driver.QueryerContext
}

func (s shared) Connect(context.Context) (driver.Conn, error) { return s, nil }
func (shared) Driver() driver.Driver                          { return sf.SnowflakeDriver{} }
func (shared) Close() error                                   { return nil }

// Close signs out.
func (w *Warehouse) Close() error { return errors.Join(w.db.Close(), w.session.Close()) }

// Sample implements warehouse.Warehouse. A block is a micro-partition, which may hold a million rows.
func (w *Warehouse) Sample(ctx context.Context, table warehouse.Table, columns []warehouse.Column) (warehouse.Counts, error) {
	return sample.Count(ctx, w, traits, "SAMPLE SYSTEM (%.8f) SEED (1)", 100*warehouse.SampleRows, table, columns)
}
