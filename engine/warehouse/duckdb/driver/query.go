package driver

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/internal/sqlrows"
)

const noRoom = "kater: no room for the answer"

// Query implements warehouse.Warehouse.
func (w *Warehouse) Query(ctx context.Context, statement warehouse.Statement, visit func([]warehouse.Value) error) (warehouse.Outcome, error) {
	if statement.Room != nil {
		statement.SQL = within(*statement.Room, statement.SQL)
	}
	w.running.RLock()
	defer w.running.RUnlock()
	outcome, err := sqlrows.Query(ctx, w.db, statement, w.converter, visit)
	switch {
	case err != nil && ctx.Err() != nil:
		return outcome, ctx.Err()
	case err != nil && statement.Room != nil && strings.HasSuffix(err.Error(), noRoom):
		return outcome, statement.Room.Exceeded()
	case err != nil:
		return outcome, cmp.Or(unreadable(err, outcome.Columns), classify(err))
	}
	return outcome, nil
}

// unreadableColumn matches the driver's words for a column of a type that it cannot give, which has no error value of its own.
var unreadableColumn = regexp.MustCompile(`^database/sql/driver: unsupported data type: .*index: (\d+)$`)

// unreadable returns the fault of such a column, or nil for any other error.
func unreadable(err error, columns []warehouse.ResultColumn) error {
	match := unreadableColumn.FindStringSubmatch(err.Error())
	if match == nil {
		return nil
	}
	i, _ := strconv.Atoi(match[1])
	return diag.Errorf(warehouse.CodeQuery, "the column %s is of type %s, which DuckDB's driver cannot read. Cast it to JSON or VARCHAR", columns[i].Name, columns[i].Type)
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
