package dialect

import (
	"strings"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/model/katersql"
	"github.com/kater/kater/engine/warehouse"
)

// Snowflake is Snowflake's SQL.
type Snowflake struct{}

var snowflakeTraits = Traits{
	Name:          "snowflake",
	Flavor:        katersql.Flavor{BackslashEscapes: true, SlashComments: true},
	Fold:          strings.ToUpper,
	Placeholder:   ":",
	Bytewise:      "COLLATE(%s, '')",
	ShortAverages: true,
	SessionTime:   "TIMESTAMP_LTZ",
	Reserved: wordSet(`account alter any between by cast column connect connection create current database delete drop exists following
		for grant gscluster ilike in increment insert is issue like match_condition match_recognize minus of organization pivot regexp
		revoke rlike row rows sample schema set some start table tablesample to top trigger try_cast unpivot update values view whenever with`),
	Types: map[warehouse.Kind]string{
		warehouse.Integer: "BIGINT", warehouse.Decimal: "DECIMAL", warehouse.Float: "DOUBLE", warehouse.Boolean: "BOOLEAN",
		warehouse.Text: "VARCHAR", warehouse.Date: "DATE", warehouse.Timestamp: "TIMESTAMP_NTZ",
	},
}

// Traits implements Dialect.
func (Snowflake) Traits() *Traits { return &snowflakeTraits }

// Shift implements Dialect.
func (Snowflake) Shift(value, n string, unit calendar.Grain) string {
	return "DATEADD('" + string(unit) + "', " + n + ", " + value + ")"
}

// Divide implements Dialect. Snowflake would round the quotient of whole numbers to six places.
func (Snowflake) Divide(left, right string) string {
	return "CAST(" + left + " AS DOUBLE) / NULLIF(" + right + ", 0)"
}

// Median implements Dialect.
func (Snowflake) Median(value string) string { return DuckDB{}.Median(value) }

// Seconds implements Dialect.
func (Snowflake) Seconds(timestamp string) string {
	return "DATE_PART('epoch_microsecond', " + timestamp + ") / 1000000"
}

// FromSeconds implements Dialect.
func (Snowflake) FromSeconds(n string) string {
	return "TO_TIMESTAMP_NTZ(CAST(" + n + " * 1000000 AS BIGINT), 6)"
}
