package dialect

import (
	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/model/katersql"
	"github.com/kater/kater/engine/warehouse"
)

// DuckDB is DuckDB's SQL.
type DuckDB struct{}

var duckdbTraits = Traits{
	Name:        "duckdb",
	Flavor:      katersql.Flavor{NestedComments: true},
	Fold:        func(name string) string { return name },
	CaseBlind:   true,
	Bytewise:    `%s COLLATE "C"`,
	Embedded:    true,
	Hashes:      true,
	Placeholder: "$",
	Filter:      true,
	Reserved: wordSet(`analyse analyze any array asc asymmetric at authorization between bigint binary bit boolean both by cast char
		character coalesce collate collation column columns concurrently create dec decimal default deferrable desc describe do
		exists extract float for freeze generated glob grouping grouping_id ilike in initially inout int integer is isnull
		lambda leading like map national nchar none notnull nullif numeric only out outer overlaps overlay pivot pivot_longer
		pivot_wider placing position positional precision real references returning row setof show similar smallint some struct
		substring summarize symmetric table tablesample time timestamp to trailing treat trim try_cast tuple unpack unpivot
		values varchar variadic verbose with xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse
		xmlpi xmlroot xmlserialize xmltable`),
	Types: map[warehouse.Kind]string{
		warehouse.Integer: "BIGINT", warehouse.Decimal: "DECIMAL", warehouse.Float: "DOUBLE", warehouse.Boolean: "BOOLEAN",
		warehouse.Text: "VARCHAR", warehouse.Date: "DATE", warehouse.Timestamp: "TIMESTAMP",
	},
}

// Traits implements Dialect.
func (DuckDB) Traits() *Traits { return &duckdbTraits }

// Shift implements Dialect.
func (DuckDB) Shift(value, n string, unit calendar.Grain) string {
	return "(" + value + " + (" + n + ") * INTERVAL '1 " + string(unit) + "')"
}

// Divide implements Dialect.
func (DuckDB) Divide(left, right string) string { return left + " / " + right }

// Median implements Dialect. DuckDB would cut the median of decimals to their scale.
func (DuckDB) Median(value string) string { return "MEDIAN(CAST(" + value + " AS DOUBLE))" }

// Seconds implements Dialect.
func (DuckDB) Seconds(timestamp string) string { return "EPOCH(" + timestamp + ")" }

// FromSeconds implements Dialect.
func (DuckDB) FromSeconds(n string) string {
	return "MAKE_TIMESTAMP(CAST(" + n + " * 1000000 AS BIGINT))"
}
