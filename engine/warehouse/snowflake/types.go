package snowflake

import (
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/provider"
)

var typeNames = provider.TypeNames{
	Integer: "INTEGER", BigInteger: "BIGINT", HugeInteger: "NUMBER(38,0)",
	Decimal: "NUMBER", WideDecimal: "NUMBER(38,9)", MaxScale: 37,
	Text: "VARCHAR", SizedText: "VARCHAR",
	Float: "FLOAT", Boolean: "BOOLEAN", UUID: "VARCHAR(36)", Binary: "BINARY", Nested: "VARIANT",
	Date: "DATE", Time: "TIME", Timestamp: "TIMESTAMP_NTZ", ZonedTimestamp: "TIMESTAMP_TZ", Interval: "VARCHAR",
}

type types struct{ provider.TypeNames }

// Parse implements provider.Types. Every name for a whole number means NUMBER(38,0).
func (types) Parse(written string) warehouse.Type {
	t := warehouse.ParseType(written)
	if t.Class == warehouse.ClassInteger && t.Size == 0 {
		t.Digits = 38
	}
	return t
}
