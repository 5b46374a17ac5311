package snowflake

import (
	"strings"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/model/katersql"
	"github.com/kater/kater/engine/warehouse/dialect"
)

// Dialect is Snowflake's SQL.
type Dialect struct{ dialect.Standard }

var flavor = katersql.Flavor{BackslashEscapes: true, SlashComments: true}

var traits = dialect.Traits{
	Flavor:              flavor,
	Fold:                strings.ToUpper,
	Escapes:             strings.NewReplacer(`\`, `\\`, "'", "''"),
	Placeholder:         ":",
	Bytewise:            "COLLATE(%s, '')",
	ExactAverages:       true,
	DatesStayDates:      true,
	SubqueriesLoseOrder: true,
	ReadText:            readText,
	CrossesDatabases:    true,
	Reserved: dialect.Words(`account alter any between by cast column connect connection create current database delete drop exists following
		for grant gscluster ilike in increment insert is issue like match_condition match_recognize minus of organization pivot regexp
		revoke rlike row rows sample schema set some start table tablesample to top trigger try_cast unpivot update values view whenever with`),
	Types:     types,
	Functions: functions,
}

// Traits implements dialect.Dialect.
func (Dialect) Traits() *dialect.Traits { return &traits }

// Shift implements dialect.Dialect.
func (Dialect) Shift(value, n string, unit calendar.Grain) string {
	return "DATEADD('" + string(unit) + "', " + n + ", " + value + ")"
}

// IsDate implements dialect.Dialect.
func (Dialect) IsDate(value string) string { return "IS_DATE(TO_VARIANT(" + value + "))" }

// AsDate implements dialect.Dialect. Text would follow the account's output format.
// A VARIANT that holds a date cannot become a timestamp, nor one that holds a timestamp a date.
func (Dialect) AsDate(value string) string {
	variant := "TO_VARIANT(" + value + ")"
	moment := "TO_TIMESTAMP_LTZ(CASE WHEN NOT IS_DATE(" + variant + ") THEN " + variant + " END)"
	return "COALESCE(AS_DATE(" + variant + "), CAST(" + moment + " AS DATE))"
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

// FromZone implements dialect.Dialect. A TIMESTAMP_NTZ counts its seconds from 1970 as if it were in UTC.
func (Dialect) FromZone(timestamp, zone string) string {
	return "TO_TIMESTAMP_LTZ(DATE_PART('epoch_microsecond', CONVERT_TIMEZONE(" + zone + ", 'UTC', " + timestamp + ")), 6)"
}
