package manifestonly

import (
	"slices"

	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/dialect"
	"github.com/kater/kater/engine/warehouse/duckdb"
)

// manifestDialect is DuckDB's, which keeps the case of every name, with the types that other adapters add.
type manifestDialect struct {
	duckdb.Dialect
	traits *dialect.Traits
}

// Traits implements dialect.Dialect.
func (d manifestDialect) Traits() *dialect.Traits { return d.traits }

func withTypes(wholeDigits int, rows ...dialect.TypeRow) manifestDialect {
	traits := *duckdb.Dialect{}.Traits()
	base := traits.Types
	traits.Types = &dialect.Types{
		Flavor: base.Flavor, Rows: slices.Concat(rows, base.Rows), WholeDigits: wholeDigits,
		MaxPrecision: base.MaxPrecision, MaxScale: base.MaxScale, WideDecimal: base.WideDecimal, SizedText: base.SizedText,
	}
	return manifestDialect{traits: &traits}
}

var (
	// In BigQuery every whole number has 64 bits, and a TIMESTAMP is an instant.
	bigQueryDialect = withTypes(19,
		dialect.Row(warehouse.ClassDecimal, "NUMERIC, BIGNUMERIC, BIGDECIMAL"),
		dialect.Sized(warehouse.ClassFloat, warehouse.DoubleDigits, "FLOAT64, FLOAT"),
		dialect.Zoned(warehouse.ClassTimestamp, "TIMESTAMP"),
		dialect.Row(warehouse.ClassBinary, "BYTES"),
		dialect.Row(warehouse.ClassStruct, "RECORD"),
		dialect.Row(warehouse.ClassSpatial, "GEOGRAPHY"))
	otherDialect = withTypes(0,
		dialect.Row(warehouse.ClassTimestamp, "TIMESTAMP, TIMESTAMP_NTZ, DATETIME2"),
		dialect.Row(warehouse.ClassJSON, "JSON, JSONB, SUPER"))
)
