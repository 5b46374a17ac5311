package snowflaketest

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"

	duck "github.com/duckdb/duckdb-go/v2"
)

// parseJSON is the function PARSED_JSON. Snowflake keeps neither the order of a VARIANT's keys nor the spelling of its numbers.
type parseJSON struct{ text duck.TypeInfo }

func (f parseJSON) Config() duck.ScalarFuncConfig {
	return duck.ScalarFuncConfig{InputTypeInfos: []duck.TypeInfo{f.text}, ResultTypeInfo: f.text}
}

func (parseJSON) Executor() duck.ScalarFuncExecutor {
	return duck.ScalarFuncExecutor{RowExecutor: func(values []driver.Value) (any, error) {
		var document any
		if err := json.Unmarshal([]byte(values[0].(string)), &document); err != nil {
			return nil, err
		}
		text, err := json.Marshal(document)
		return string(text), err
	}}
}

func addFunctions(db *sql.DB) error {
	text, err := duck.NewTypeInfo(duck.TYPE_VARCHAR)
	if err != nil {
		return err
	}
	conn, err := db.Conn(context.Background())
	if err != nil {
		return err
	}
	if err := errors.Join(duck.RegisterScalarUDF(conn, "PARSED_JSON", parseJSON{text}), conn.Close()); err != nil {
		return err
	}
	_, err = db.Exec(macros)
	return err
}
