package driver

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/internal/sqlrows"
)

const noRoom = "kater: no room for the answer"

// errNeedsText stops an answer that has to be asked for again, with some columns as text.
var errNeedsText = errors.New("the driver cannot read this answer")

// Query implements warehouse.Warehouse.
func (w *Warehouse) Query(ctx context.Context, statement warehouse.Statement, visit func([]warehouse.Value) error) (warehouse.Outcome, error) {
	w.running.RLock()
	defer w.running.RUnlock()
	unreadable := false
	describe := func(column *sql.ColumnType) (*warehouse.Type, sqlrows.Converter) {
		t, convert := w.describe(column)
		unreadable = unreadable || asText(t) != ""
		return t, convert
	}
	outcome, err := w.query(ctx, statement, describe, func(row []warehouse.Value) error {
		if unreadable {
			return errNeedsText
		}
		return visit(row)
	})
	if unreadable && err != nil {
		statement.SQL = withText(statement.SQL, outcome.Columns)
		_, err = w.query(ctx, statement, w.describe, visit)
	}
	return outcome, err
}

func (w *Warehouse) query(ctx context.Context, statement warehouse.Statement, describe sqlrows.Describer, visit func([]warehouse.Value) error) (warehouse.Outcome, error) {
	if statement.Room != nil {
		statement.SQL = within(*statement.Room, statement.SQL)
	}
	outcome, err := sqlrows.Query(ctx, w.db, statement, describe, visit)
	switch {
	case err != nil && ctx.Err() != nil:
		return outcome, ctx.Err()
	case err != nil && statement.Room != nil && strings.HasSuffix(err.Error(), noRoom):
		return outcome, statement.Room.Exceeded()
	}
	return outcome, classify(err)
}

// within makes a query fail once its answer passes a size, since the driver holds a whole answer before it gives the first row.
// DuckDB streams a running sum, and keeps a subquery's order.
func within(room warehouse.Room, query string) string {
	return fmt.Sprintf(`SELECT * EXCLUDE (kater__cells, kater__bytes) FROM (
SELECT *, len([%[1]s]) AS kater__cells, strlen(concat(%[1]s)) AS kater__bytes FROM (%[2]s
)) WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)
QUALIFY CASE WHEN sum(kater__cells) OVER so_far > %[3]d OR sum(kater__bytes) OVER so_far > %[4]d THEN error(%[5]s) ELSE true END`,
		"UNPACK(COLUMNS(*)::VARCHAR)", query, room.Cells, room.Bytes, traits.String(noRoom))
}
