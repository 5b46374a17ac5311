package driver

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/kater/kater/engine/warehouse"
)

// Writer is a Warehouse that also writes.
type Writer struct{ *Warehouse }

// Apply implements warehouse.Writer.
func (w Writer) Apply(ctx context.Context, statements []string, done func()) error {
	conn, err := w.pool.Acquire(ctx)
	if err != nil {
		return classify(ctx, err)
	}
	// The pool closes a connection that is still in a transaction, which rolls it back.
	defer conn.Release()
	var batch pgconn.Batch
	// A statement that waits for a lock holds up every reader behind it, so it must not wait long.
	opening := []warehouse.Statement{{SQL: "BEGIN"}, w.settings(ctx), {SQL: "SET LOCAL lock_timeout = '10s'"}}
	for _, statement := range opening {
		queue(&batch, statement)
	}
	for _, sql := range statements {
		queue(&batch, warehouse.Statement{SQL: sql})
	}
	results := conn.Conn().PgConn().ExecBatch(ctx, &batch)
	for i := 0; results.NextResult(); i++ {
		if _, err := results.ResultReader().Close(); err == nil && i >= len(opening) {
			done()
		}
	}
	if err = results.Close(); err == nil {
		err = conn.Conn().PgConn().Exec(ctx, "COMMIT").Close()
	}
	return classify(ctx, err)
}
