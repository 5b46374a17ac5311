package gate

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
)

// sqlType is a type taken apart.
type sqlType struct {
	name  string
	class warehouse.Class
	// size is a length or a precision, and 0 when none is written.
	size, scale int
	zoned       bool
}

func typeOf(written string) sqlType {
	upper := strings.ToUpper(written)
	name, size, _ := strings.Cut(upper, "(")
	t := sqlType{name: strings.TrimSpace(name), class: warehouse.ClassOf(upper)}
	_, _ = fmt.Sscanf(strings.ReplaceAll(size, " ", ""), "%d,%d", &t.size, &t.scale)
	t.zoned = strings.HasSuffix(t.name, "TZ") && !strings.HasSuffix(t.name, "NTZ") || strings.Contains(upper, "WITH TIME ZONE")
	if class, known := map[string]warehouse.Class{"INT64": warehouse.ClassInteger, "FLOAT64": warehouse.ClassFloat, "BIGNUMERIC": warehouse.ClassDecimal}[t.name]; known {
		t.class = class
	}
	return t
}

// digits returns how many digits a whole or decimal number has before its point, or how many characters a text holds.
func (t sqlType) digits() int {
	if t.size > 0 {
		return t.size - t.scale
	}
	if n, known := map[string]int{
		"TINYINT": 3, "UTINYINT": 4, "SMALLINT": 5, "INT2": 5, "USMALLINT": 6, "INT": 10, "INTEGER": 10, "INT4": 10, "UINTEGER": 11,
		"BIGINT": 19, "INT8": 19, "INT64": 19, "UBIGINT": 20, "HUGEINT": 38, "UHUGEINT": 39, "UUID": 36, "REAL": 7, "FLOAT4": 7,
	}[t.name]; known {
		return n
	}
	return 1 << 30
}

// widens reports whether a column's new type holds every value of its old one, as the same kind of value.
// Learning a type that was unknown takes nothing back.
func widens(before, after string) bool {
	old, now := typeOf(before), typeOf(after)
	switch {
	case old.name == content.UnknownType:
		return true
	case old.class != now.class || old.class == warehouse.ClassOther || old.zoned != now.zoned:
		return false
	case old.class == warehouse.ClassDecimal && (old.size == 0 || now.size == 0):
		return now.size == 0
	case strings.HasPrefix(old.name, "U") != strings.HasPrefix(now.name, "U") && strings.HasPrefix(now.name, "U"), now.name == "ENUM":
		return false
	}
	return now.digits() >= old.digits() && now.scale >= old.scale
}

// translate returns the type of another warehouse that holds a type's values.
func translate(written, from, to string) string {
	if from == to {
		return written
	}
	t := typeOf(written)
	pick := func(duckdb, postgres, snowflake string) string {
		return map[string]string{"duckdb": duckdb, "postgres": postgres, "snowflake": snowflake}[to]
	}
	switch {
	case t.name == "UUID":
		return pick("UUID", "uuid", "VARCHAR(36)")
	case t.class == warehouse.ClassInteger && from != "snowflake" && from != "bigquery" && t.size == 0 && t.digits() <= 10:
		return pick("INTEGER", "integer", "INTEGER")
	case t.class == warehouse.ClassInteger && from != "snowflake" && t.size == 0 && (t.digits() <= 19 || from == "bigquery"):
		return pick("BIGINT", "bigint", "BIGINT")
	case t.class == warehouse.ClassInteger && t.size == 0:
		return pick("DECIMAL(38,0)", "numeric(39,0)", "NUMBER(38,0)")
	case t.class == warehouse.ClassDecimal && (t.scale < 0 || t.scale > t.size) && to != "postgres":
		// Only PostgreSQL takes a scale below zero or above the precision.
		return translate(fmt.Sprintf("numeric(%d,%d)", max(t.size-min(t.scale, 0), t.scale), max(t.scale, 0)), from, to)
	case t.class == warehouse.ClassDecimal && t.size == 38 && t.scale == 38 && to == "snowflake":
		return "NUMBER(38,37)"
	case t.class.Numeric() && t.class != warehouse.ClassFloat && (t.size == 0 || t.size > 38):
		return pick("DECIMAL(38,9)", "numeric", "NUMBER(38,9)")
	case t.class.Numeric() && t.class != warehouse.ClassFloat:
		return pick("DECIMAL", "numeric", "NUMBER") + "(" + strconv.Itoa(t.size) + "," + strconv.Itoa(t.scale) + ")"
	case t.class == warehouse.ClassFloat:
		return pick("DOUBLE", "double precision", "FLOAT")
	case t.class == warehouse.ClassText && t.size > 0 && t.size <= 10_485_760:
		return pick("VARCHAR", "varchar", "VARCHAR") + "(" + strconv.Itoa(t.size) + ")"
	case t.class == warehouse.ClassBoolean:
		return pick("BOOLEAN", "boolean", "BOOLEAN")
	case t.class == warehouse.ClassDate:
		return pick("DATE", "date", "DATE")
	case t.class == warehouse.ClassTime && (t.zoned || from == "bigquery" && t.name == "TIMESTAMP"):
		return pick("TIMESTAMPTZ", "timestamptz", "TIMESTAMP_TZ")
	case t.class == warehouse.ClassTime:
		return pick("TIMESTAMP", "timestamp", "TIMESTAMP_NTZ")
	case t.name == "TIME" || t.name == "TIME WITHOUT TIME ZONE":
		return pick("TIME", "time", "TIME")
	case t.name == "INTERVAL":
		return pick("INTERVAL", "interval", "VARCHAR")
	case t.name == "BLOB" || t.name == "BYTEA" || t.name == "BYTES" || strings.HasSuffix(t.name, "BINARY"):
		return pick("BLOB", "bytea", "BINARY")
	case strings.HasSuffix(written, "]") || strings.Contains(written, "<") || strings.Contains(" JSON JSONB VARIANT OBJECT ARRAY STRUCT MAP VECTOR ", " "+t.name+" "):
		return pick("JSON", "jsonb", "VARIANT")
	}
	return pick("VARCHAR", "text", "VARCHAR")
}
