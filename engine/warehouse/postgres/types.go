package postgres

import (
	"github.com/kater/kater/engine/warehouse/provider"
)

var typeNames = provider.TypeNames{
	Integer: "integer", BigInteger: "bigint", HugeInteger: "numeric(39,0)",
	Decimal: "numeric", WideDecimal: "numeric",
	Text: "text", SizedText: "varchar",
	Float: "double precision", Boolean: "boolean", UUID: "uuid", Binary: "bytea", Nested: "jsonb",
	Date: "date", Time: "time", Timestamp: "timestamp", ZonedTimestamp: "timestamptz", Interval: "interval",
}
