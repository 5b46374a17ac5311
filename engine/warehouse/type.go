package warehouse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Type is a column's type, taken apart.
type Type struct {
	// Name is in upper case, without what follows in brackets.
	Name  string
	Class Class
	// Size is a length or a precision, and 0 when none is written.
	Size, Scale int
	// Digits is how many digits a number has before its point, or how many characters a text holds.
	Digits int
	Zoned  bool
	// Nested marks an array, a struct, a map and JSON.
	Nested bool
}

// Unbounded is the Digits of a type that has no limit.
const Unbounded = 1 << 30

var usualDigits = map[string]int{
	"TINYINT": 3, "UTINYINT": 4, "SMALLINT": 5, "INT2": 5, "USMALLINT": 6, "INT": 10, "INTEGER": 10, "INT4": 10, "UINTEGER": 11,
	"BIGINT": 19, "INT8": 19, "INT64": 19, "UBIGINT": 20, "HUGEINT": 38, "UHUGEINT": 39, "UUID": 36, "REAL": 7, "FLOAT4": 7,
}

var (
	// foreignClasses holds the names that only a dbt manifest brings.
	foreignClasses = map[string]Class{"INT64": ClassInteger, "FLOAT64": ClassFloat, "BIGNUMERIC": ClassDecimal}
	nestedNames    = []string{"JSON", "JSONB", "VARIANT", "OBJECT", "ARRAY", "STRUCT", "MAP", "VECTOR"}
)

// ParseType reads a type by the meaning that most warehouses give its name. A provider corrects it where its own differs.
func ParseType(written string) Type {
	upper := strings.ToUpper(written)
	name, size, _ := strings.Cut(upper, "(")
	t := Type{Name: strings.TrimSpace(name)}
	t.Class = cmp.Or(foreignClasses[t.Name], ClassOf(upper))
	_, _ = fmt.Sscanf(strings.ReplaceAll(size, " ", ""), "%d,%d", &t.Size, &t.Scale) // either may be absent
	t.Digits = cmp.Or(usualDigits[t.Name], Unbounded)
	if t.Size > 0 {
		t.Digits = t.Size - t.Scale
	}
	zonedByName := strings.HasSuffix(t.Name, "TZ") && !strings.HasSuffix(t.Name, "NTZ")
	t.Zoned = zonedByName || strings.Contains(upper, "WITH TIME ZONE")
	t.Nested = strings.HasSuffix(written, "]") || strings.Contains(written, "<") || slices.Contains(nestedNames, t.Name)
	return t
}
