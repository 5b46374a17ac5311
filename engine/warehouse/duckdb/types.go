package duckdb

import (
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/dialect"
)

func unsigned(digits int, names string) dialect.TypeRow {
	return dialect.TypeRow{Names: names, Type: warehouse.Type{Class: warehouse.ClassInteger, Digits: digits, Unsigned: true}}
}

var types = &dialect.Types{
	Flavor:       flavor,
	MaxPrecision: 38,
	MaxScale:     38,
	WideDecimal:  "DECIMAL(38,9)",
	SizedText:    "VARCHAR",
	Rows: []dialect.TypeRow{
		dialect.Sized(warehouse.ClassInteger, 10, "INTEGER, INT, INT4, INT32, SIGNED"),
		dialect.Sized(warehouse.ClassInteger, 19, "BIGINT, INT8, INT64, LONG"),
		dialect.Sized(warehouse.ClassInteger, 39, "HUGEINT, INT128"),
		dialect.Sized(warehouse.ClassInteger, warehouse.Unbounded, "BIGNUM, VARINT"),
		dialect.Sized(warehouse.ClassInteger, 5, "SMALLINT, INT2, INT16, SHORT"),
		dialect.Sized(warehouse.ClassInteger, 3, "TINYINT, INT1"),
		unsigned(4, "UTINYINT, UINT8"),
		unsigned(6, "USMALLINT, UINT16"),
		unsigned(11, "UINTEGER, UINT32"),
		unsigned(20, "UBIGINT, UINT64"),
		unsigned(40, "UHUGEINT, UINT128"),
		dialect.Row(warehouse.ClassDecimal, "DECIMAL, NUMERIC, DEC, NUMBER"),
		dialect.Sized(warehouse.ClassFloat, warehouse.DoubleDigits, "DOUBLE, FLOAT8"),
		dialect.Sized(warehouse.ClassFloat, 7, "FLOAT, REAL, FLOAT4"),
		dialect.Row(warehouse.ClassText, "VARCHAR, TEXT, STRING, CHAR, CHARACTER, BPCHAR, NVARCHAR"),
		dialect.Sized(warehouse.ClassUUID, 36, "UUID"),
		dialect.Row(warehouse.ClassEnum, "ENUM"),
		dialect.Row(warehouse.ClassBoolean, "BOOLEAN, BOOL, LOGICAL"),
		dialect.Row(warehouse.ClassDate, "DATE"),
		dialect.Row(warehouse.ClassTimestamp, "TIMESTAMP, DATETIME, TIMESTAMP_S, TIMESTAMP_MS, TIMESTAMP_US"),
		{Names: "TIMESTAMP_NS", Type: warehouse.Type{Class: warehouse.ClassTimestamp, Size: 9}},
		dialect.Zoned(warehouse.ClassTimestamp, "TIMESTAMPTZ, TIMESTAMP WITH TIME ZONE, TIMESTAMPTZ_NS"),
		dialect.Row(warehouse.ClassTimeOfDay, "TIME, TIME_NS"),
		dialect.Zoned(warehouse.ClassTimeOfDay, "TIMETZ, TIME WITH TIME ZONE"),
		dialect.Row(warehouse.ClassInterval, "INTERVAL"),
		dialect.Row(warehouse.ClassBinary, "BLOB, BYTEA, BINARY, VARBINARY"),
		dialect.Row(warehouse.ClassJSON, "JSON, VARIANT"),
		dialect.Row(warehouse.ClassArray, "ARRAY, LIST"),
		dialect.Row(warehouse.ClassStruct, "STRUCT, ROW, UNION"),
		dialect.Row(warehouse.ClassMap, "MAP"),
		dialect.Row(warehouse.ClassSpatial, "GEOMETRY"),
		dialect.Row(warehouse.ClassOther, "BIT, BITSTRING"),
	},
}

var functions = dialect.StandardFunctions.
	With(`TO_JSON`, dialect.Always(warehouse.JSONType)).
	With(`TO_DAYS TO_HOURS TO_MINUTES TO_SECONDS TO_MONTHS TO_YEARS`, dialect.Always(warehouse.IntervalType))

// CanonicalJSON is the function, which the driver gives to DuckDB, that does what warehouse.CanonicalJSON does.
const CanonicalJSON = "kater_canonical_json"

// ByValue implements dialect.Dialect. DuckDB compares JSON as text, and a map in the order of its entries.
func (Dialect) ByValue(t *warehouse.Type, alike bool) dialect.Comparable {
	unordered := func(t *warehouse.Type) bool { return t.Class == warehouse.ClassJSON || t.Class == warehouse.ClassMap }
	// An answer does not tell the collation of the text inside a value, and JSON sheds it. But JSON holds a duration as text.
	mayBeCollated := t.HoldsClass(warehouse.ClassText) && !t.HoldsClass(warehouse.ClassInterval)
	switch {
	case !t.Class.Structured():
		return dialect.Comparable{Read: "CAST(%s AS VARCHAR)"}
	case alike && !t.Holds(unordered) && !mayBeCollated:
		return dialect.Comparable{Read: "%s"}
	}
	return dialect.Comparable{Read: "CAST(CAST(%s AS JSON) AS VARCHAR)", Normalize: CanonicalJSON + "(%s)"}
}
