package driver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	duck "github.com/duckdb/duckdb-go/v2"

	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/duckdb"
)

// needsJSON reports whether the driver would spoil a type's values: it reads the numbers in JSON as floats,
// and gives no usable form to most types inside a list or a struct.
func needsJSON(t *warehouse.Type) bool {
	plain := []warehouse.Class{warehouse.ClassArray, warehouse.ClassStruct, warehouse.ClassText, warehouse.ClassInteger, warehouse.ClassBoolean}
	return t.Class.Structured() && t.Holds(func(inner *warehouse.Type) bool { return !slices.Contains(plain, inner.Class) || inner.Name == "UNION" })
}

// withJSON has DuckDB write such columns of a query as JSON. It keeps a subquery's order.
func withJSON(query string, columns []warehouse.ResultColumn) string {
	list := make([]string, len(columns))
	for i, column := range columns {
		if list[i] = fmt.Sprint("#", i+1); needsJSON(column.Type) {
			list[i] = "CAST(CAST(" + list[i] + " AS JSON) AS VARCHAR)"
		}
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM (\n" + query + "\n)"
}

// canonicalJSON is the function duckdb.CanonicalJSON.
type canonicalJSON struct{ text duck.TypeInfo }

func (f canonicalJSON) Config() duck.ScalarFuncConfig {
	return duck.ScalarFuncConfig{InputTypeInfos: []duck.TypeInfo{f.text}, ResultTypeInfo: f.text}
}

func (canonicalJSON) Executor() duck.ScalarFuncExecutor {
	return duck.ScalarFuncExecutor{RowExecutor: func(values []driver.Value) (any, error) {
		text, _ := values[0].(string)
		return warehouse.CanonicalJSON(text), nil
	}}
}

func addFunctions(ctx context.Context, db *sql.DB) error {
	text, err := duck.NewTypeInfo(duck.TYPE_VARCHAR)
	if err != nil {
		return err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	return errors.Join(duck.RegisterScalarUDF(conn, duckdb.CanonicalJSON, canonicalJSON{text}), conn.Close())
}
