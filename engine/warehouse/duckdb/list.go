package duckdb

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/kater/kater/engine/diag"
	"github.com/kater/kater/engine/parallel"
	"github.com/kater/kater/engine/warehouse"
)

// List implements warehouse.Warehouse. Nothing can change the file while it is open, so its statements agree.
func (w *Warehouse) List(ctx context.Context, scope warehouse.Scope) (*warehouse.Listing, error) {
	listing := &warehouse.Listing{}
	here := " WHERE database_name = " + traits.String(w.name)
	index := map[int64]int{}
	_, err := w.Query(ctx, warehouse.Statement{SQL: `
		SELECT schema_name, NULL, NULL, NULL, NULL, NULL FROM duckdb_schemas()` + here + ` UNION ALL
		SELECT schema_name, table_name, table_oid, false, estimated_size, comment FROM duckdb_tables()` + here + ` UNION ALL
		SELECT schema_name, view_name, view_oid, true, 0, comment FROM duckdb_views()` + here + ` AND NOT internal`},
		func(row []warehouse.Value) error {
			r := warehouse.Relation{Database: w.name, Schema: row[0].Text, Table: row[1].Text}
			if row[1].Kind == warehouse.Null {
				listing.Schemas = append(listing.Schemas, r)
			} else if scope.Includes(r) {
				index[row[2].Int] = len(listing.Tables)
				listing.Tables = append(listing.Tables, warehouse.Table{
					Relation: r, View: row[3].Int != 0, Rows: row[4].Int, Empty: row[3].Int == 0 && row[4].Int == 0, Comment: row[5].Text,
				})
			}
			return nil
		})
	if err != nil {
		return nil, err
	}
	// With few tables selected, fetching only their columns is quicker.
	if len(index) <= 100 {
		oids := []string{"-1"}
		for oid := range index {
			oids = append(oids, strconv.FormatInt(oid, 10))
		}
		here += " AND table_oid IN (" + strings.Join(oids, ", ") + ")"
	}
	types := map[string]string{}
	_, err = w.Query(ctx, warehouse.Statement{SQL: `SELECT table_oid, column_name, data_type, is_nullable, comment FROM duckdb_columns()` + here},
		func(row []warehouse.Value) error {
			if i, listed := index[row[0].Int]; listed {
				if types[row[2].Text] == "" {
					types[row[2].Text] = strings.Clone(row[2].Text)
				}
				table := &listing.Tables[i]
				table.Columns = append(table.Columns, warehouse.Column{Name: row[1].Text, Type: types[row[2].Text], NotNull: row[3].Int == 0, Comment: row[4].Text})
			}
			return nil
		})
	if err == nil {
		err = parallel.Try(len(listing.Tables), func(i int) error { return w.describeView(ctx, &listing.Tables[i]) })
	}
	slices.SortFunc(listing.Tables, func(a, b warehouse.Table) int { return a.Compare(b.Relation) })
	return listing, err
}

// describeView gives a view the columns that it has now, since the catalog keeps those that it was made with.
// A view that no longer binds keeps the catalog's.
func (w *Warehouse) describeView(ctx context.Context, view *warehouse.Table) error {
	if !view.View {
		return nil
	}
	view.Kind = "VIEW"
	comments := map[string]string{}
	for _, c := range view.Columns {
		comments[c.Name] = c.Comment
	}
	var columns []warehouse.Column
	_, err := w.Query(ctx, warehouse.Statement{SQL: "DESCRIBE " + traits.Relation(view.Relation)}, func(row []warehouse.Value) error {
		columns = append(columns, warehouse.Column{Name: row[0].Text, Type: row[1].Text, Comment: comments[row[0].Text]})
		return nil
	})
	if err == nil {
		view.Columns = columns
	} else if diag.Classify(err).Code != warehouse.CodeQuery {
		return err
	}
	return nil
}
