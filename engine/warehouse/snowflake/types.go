package snowflake

import (
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/dialect"
	"strings"
	"time"
)

var types = &dialect.Types{
	Flavor:       flavor,
	MaxPrecision: 38,
	MaxScale:     37,
	WideDecimal:  "NUMBER(38,9)",
	SizedText:    "VARCHAR",
	WholeDigits:  38,
	StandIns:     map[warehouse.Class]string{warehouse.ClassUUID: "VARCHAR(36)"},
	Rows: []dialect.TypeRow{
		dialect.Sized(warehouse.ClassInteger, 10, "INTEGER, INT, SMALLINT, TINYINT, BYTEINT"),
		dialect.Sized(warehouse.ClassInteger, 19, "BIGINT"),
		dialect.Row(warehouse.ClassDecimal, "NUMBER, DECIMAL, NUMERIC, DEC, FIXED"),
		dialect.Sized(warehouse.ClassDecimal, 38, "DECFLOAT"),
		dialect.Sized(warehouse.ClassFloat, warehouse.DoubleDigits, "FLOAT, DOUBLE, REAL, FLOAT4, FLOAT8"),
		dialect.Row(warehouse.ClassText, "VARCHAR, TEXT, STRING, CHAR, CHARACTER, NCHAR, NVARCHAR, NVARCHAR2, VARCHAR2"),
		dialect.Sized(warehouse.ClassUUID, 36, "UUID"),
		dialect.Row(warehouse.ClassBoolean, "BOOLEAN"),
		dialect.Row(warehouse.ClassDate, "DATE"),
		dialect.Row(warehouse.ClassTimestamp, "TIMESTAMP_NTZ, TIMESTAMPNTZ, TIMESTAMP, DATETIME"),
		dialect.Zoned(warehouse.ClassTimestamp, "TIMESTAMP_TZ, TIMESTAMPTZ, TIMESTAMP WITH TIME ZONE"),
		dialect.Zoned(warehouse.ClassTimestamp, "TIMESTAMP_LTZ, TIMESTAMPLTZ, TIMESTAMP WITH LOCAL TIME ZONE"),
		dialect.Row(warehouse.ClassTimeOfDay, "TIME"),
		dialect.Row(warehouse.ClassBinary, "BINARY, VARBINARY"),
		dialect.Row(warehouse.ClassJSON, "VARIANT"),
		dialect.Row(warehouse.ClassArray, "ARRAY, VECTOR"),
		dialect.Row(warehouse.ClassStruct, "OBJECT"),
		dialect.Row(warehouse.ClassMap, "MAP"),
		dialect.Row(warehouse.ClassSpatial, "GEOGRAPHY, GEOMETRY"),
		// The driver cannot read an interval as one.
		dialect.Row(warehouse.ClassOther, "INTERVAL, INTERVAL_DAY_TIME, INTERVAL_YEAR_MONTH, PERIOD, IPADDRESS, FILE"),
	},
}

// moved is a date or a timestamp after DATEADD. A date stays one unless it moves by less than a day, and text is read as a timestamp.
func moved(c dialect.Call) *warehouse.Type {
	if class := warehouse.ClassOf(c.Arg(-1)); class == warehouse.ClassText || class == warehouse.ClassDate && c.WithinDay {
		return warehouse.TimestampType
	}
	return c.Arg(-1)
}

var functions = dialect.StandardFunctions.
	With(`DATE_TRUNC`, dialect.LikeArgument(-1)).
	With(`DATEADD TIMEADD TIMESTAMPADD`, moved).
	With(`ADD_MONTHS`, dialect.LikeArgument(0)).
	With(`NEXT_DAY PREVIOUS_DAY`, dialect.Always(warehouse.DateType)).
	With(`TO_TIMESTAMP TO_TIMESTAMP_NTZ TRY_TO_TIMESTAMP SYSDATE`, dialect.Always(warehouse.TimestampType)).
	With(`TO_TIMESTAMP_LTZ TO_TIMESTAMP_TZ CONVERT_TIMEZONE GETDATE`, dialect.Always(warehouse.InstantType)).
	With(`TO_NUMBER TO_DECIMAL TRY_TO_NUMBER TRY_TO_DECIMAL`, dialect.Always(warehouse.DecimalType)).
	With(`TO_JSON`, dialect.Always(warehouse.TextType))

// readText converts text where CAST will not do: CAST follows the account's input formats, and makes a VARIANT that holds the text itself.
func readText(t *warehouse.Type, text, sql string) string {
	cast := func(sql string) string { return "CAST(" + sql + " AS " + t.SQL + ")" }
	byFormat := func(function string) string { return function + "(" + sql + ", '" + formatOf(text) + "')" }
	switch {
	case t.Class == warehouse.ClassDate:
		return byFormat("TO_DATE")
	case t.Class == warehouse.ClassTimestamp && t.Zoned:
		return cast(byFormat("TO_TIMESTAMP_TZ"))
	case t.Class == warehouse.ClassTimestamp:
		return byFormat("TO_TIMESTAMP_NTZ")
	case t.Class == warehouse.ClassTimeOfDay:
		return byFormat("TO_TIME")
	case t.Class == warehouse.ClassSpatial:
		return "TO_" + t.Name + "(" + sql + ")"
	case t.Class == warehouse.ClassJSON:
		return "PARSE_JSON(" + sql + ")"
	case t.Class.Structured():
		return cast("PARSE_JSON(" + sql + ")")
	}
	return cast(sql)
}

// formats gives Snowflake's format for each of the usual layouts.
var formats = map[string]string{
	time.DateOnly:            "YYYY-MM-DD",
	time.TimeOnly:            "HH24:MI:SS",
	time.DateTime:            "YYYY-MM-DD HH24:MI:SS",
	time.DateTime + "-07:00": "YYYY-MM-DD HH24:MI:SSTZH:TZM",
}

// formatOf returns the format of a date or a time. AUTO has Snowflake work out any other, whatever the account's own format is.
func formatOf(text string) string {
	for layout, format := range formats {
		if _, err := time.Parse(layout, text); err != nil {
			continue
		}
		if strings.Contains(text, ".") {
			return strings.Replace(format, "SS", "SS.FF", 1)
		}
		return format
	}
	return "AUTO"
}

// ByValue implements dialect.Dialect. A result may describe a GEOGRAPHY as an OBJECT; both can be cast to VARIANT, but the first not to text.
func (Dialect) ByValue(t *warehouse.Type, _ bool) dialect.Comparable {
	switch {
	case t.Class == warehouse.ClassSpatial:
		return dialect.Comparable{Read: "ST_ASEWKT(%s)"}
	case t.Name == "VECTOR":
		return dialect.Comparable{Read: "TO_JSON(CAST(%s AS ARRAY))", Normalize: "PARSE_JSON(%s)"}
	case t.Class.Structured():
		return dialect.Comparable{Read: "TO_JSON(CAST(%s AS VARIANT))", Normalize: "PARSE_JSON(%s)"}
	}
	return dialect.Comparable{Read: "CAST(%s AS VARCHAR)"}
}
