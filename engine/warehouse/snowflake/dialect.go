package snowflake

import (
	"strings"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/model/katersql"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/dialect"
)

// Dialect is Snowflake's SQL.
type Dialect struct{ dialect.Standard }

var traits = dialect.Traits{
	Flavor:           katersql.Flavor{BackslashEscapes: true, SlashComments: true},
	Fold:             strings.ToUpper,
	Escapes:          strings.NewReplacer(`\`, `\\`, "'", "''"),
	Placeholder:      ":",
	Bytewise:         "COLLATE(%s, '')",
	ShortAverages:    true,
	CrossesDatabases: true,
	Reserved: dialect.Words(`account alter any between by cast column connect connection create current database delete drop exists following
		for grant gscluster ilike in increment insert is issue like match_condition match_recognize minus of organization pivot regexp
		revoke rlike row rows sample schema set some start table tablesample to top trigger try_cast unpivot update values view whenever with`),
	Types: map[warehouse.Kind]string{
		warehouse.Integer: "BIGINT", warehouse.Decimal: "DECIMAL", warehouse.Float: "DOUBLE", warehouse.Boolean: "BOOLEAN",
		warehouse.Text: "VARCHAR", warehouse.Date: "DATE", warehouse.Timestamp: "TIMESTAMP_NTZ",
	},
}

// Traits implements dialect.Dialect.
func (Dialect) Traits() *dialect.Traits { return &traits }

// Shift implements dialect.Dialect.
func (Dialect) Shift(value, n string, unit calendar.Grain) string {
	return "DATEADD('" + string(unit) + "', " + n + ", " + value + ")"
}

// Divide implements dialect.Dialect. Snowflake would round the quotient of whole numbers to six places.
func (Dialect) Divide(left, right string) string {
	return "CAST(" + left + " AS DOUBLE) / NULLIF(" + right + ", 0)"
}

// Median implements dialect.Dialect.
func (Dialect) Median(value string) string { return "MEDIAN(CAST(" + value + " AS DOUBLE))" }

// Seconds implements dialect.Dialect.
func (Dialect) Seconds(timestamp string) string {
	return "DATE_PART('epoch_microsecond', " + timestamp + ") / 1000000"
}

// FromSeconds implements dialect.Dialect.
func (Dialect) FromSeconds(n string) string {
	return "TO_TIMESTAMP_NTZ(CAST(" + n + " * 1000000 AS BIGINT), 6)"
}

// InSessionZone implements dialect.Dialect. A TIMESTAMP_TZ keeps an offset of its own.
func (Dialect) InSessionZone(value string) string { return "CAST(" + value + " AS TIMESTAMP_LTZ)" }
