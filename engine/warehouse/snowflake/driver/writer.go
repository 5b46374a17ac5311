package driver

import (
	"context"

	"github.com/kater/kater/engine/warehouse"
)

// Writer is a Warehouse that also writes.
type Writer struct{ *Warehouse }

// Apply implements warehouse.Writer. Snowflake commits each statement of DDL by itself.
func (w Writer) Apply(ctx context.Context, statements []string, done func()) error {
	for _, sql := range statements {
		if err := w.Show(ctx, sql, func(warehouse.Row) {}); err != nil {
			return err
		}
		done()
	}
	return nil
}
