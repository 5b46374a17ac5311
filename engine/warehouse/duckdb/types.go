package duckdb

import (
	"github.com/kater/kater/engine/warehouse/provider"
)

var typeNames = provider.TypeNames{
	Integer: "INTEGER", BigInteger: "BIGINT", HugeInteger: "DECIMAL(38,0)",
	Decimal: "DECIMAL", WideDecimal: "DECIMAL(38,9)", MaxScale: 38,
	Text: "VARCHAR", SizedText: "VARCHAR",
	Float: "DOUBLE", Boolean: "BOOLEAN", UUID: "UUID", Binary: "BLOB", Nested: "JSON",
	Date: "DATE", Time: "TIME", Timestamp: "TIMESTAMP", ZonedTimestamp: "TIMESTAMPTZ", Interval: "INTERVAL",
}
