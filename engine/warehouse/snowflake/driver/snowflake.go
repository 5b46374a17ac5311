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
	"time"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/dialect"
	"github.com/kater/kater/engine/warehouse/internal/sample"
)

var traits = dialect.Snowflake{}.Traits()

// Warehouse is a session.
type Warehouse struct {
	db      *sql.DB
	session driver.Conn
	access  content.Access
	zone    *time.Location
	// turns holds a lock for each statement that is running, since two that are the same share a note.
	turns sync.Map
}

// quieten keeps the driver from probing cloud metadata addresses, from loading a native library, and from logging.
var quieten = sync.OnceValue(func() error {
	sf.GetLogger().SetOutput(io.Discard)
	return errors.Join(os.Setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true"), os.Setenv("SF_DISABLE_MINICORE", "true"))
})

// Open signs in. The path of the private key must be absolute.
func Open(ctx context.Context, access content.Access, zone *time.Location) (*Warehouse, error) {
	if err := quieten(); err != nil {
		return nil, err
	}
	config, err := configure(access, zone)
	if err != nil {
		return nil, err
	}
	w := &Warehouse{access: access, zone: zone}
	if w.session, err = sf.NewConnector(sf.SnowflakeDriver{}, config).Connect(ctx); err != nil {
		return nil, access.Redact(refusedSignIn(ctx, access, err))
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
