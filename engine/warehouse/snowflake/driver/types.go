package driver

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kater/kater/engine/warehouse"
)

// dataType is a type as SHOW COLUMNS describes it.
type dataType struct {
	Type, Collation                                    string
	Precision, Scale, Length, Dimension                int
	Nullable                                           *bool
	VectorElementType, ElementType, KeyType, ValueType *dataType
	Fields                                             []struct {
		FieldName string
		FieldType dataType
	}
}

// String spells the type as DESCRIBE TABLE does.
func (t *dataType) String() string {
	switch name := cmp.Or(map[string]string{"FIXED": "NUMBER", "TEXT": "VARCHAR", "REAL": "FLOAT"}[t.Type], t.Type); {
	case name == "NUMBER":
		return fmt.Sprintf("NUMBER(%d,%d)", t.Precision, t.Scale)
	case name == "VARCHAR" && t.Length > 0:
		return fmt.Sprintf("VARCHAR(%d)", t.Length)
	case name == "BINARY" && t.Length > 0:
		return fmt.Sprintf("BINARY(%d)", t.Length)
	case strings.HasPrefix(name, "TIME"):
		return fmt.Sprintf("%s(%d)", name, t.Scale)
	case t.VectorElementType != nil && t.VectorElementType.Type == "FIXED":
		return fmt.Sprintf("VECTOR(INT, %d)", t.Dimension)
	case t.VectorElementType != nil:
		return fmt.Sprintf("VECTOR(FLOAT, %d)", t.Dimension)
	case t.ElementType != nil:
		return fmt.Sprintf("ARRAY(%s)", t.ElementType)
	case t.KeyType != nil && t.ValueType != nil:
		return fmt.Sprintf("MAP(%s, %s)", t.KeyType, t.ValueType)
	case len(t.Fields) > 0:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = traits.Word(f.FieldName) + " " + f.FieldType.String()
		}
		return "OBJECT(" + strings.Join(fields, ", ") + ")"
	default:
		return name
	}
}

// column returns a column of the type.
func (t *dataType) column() warehouse.Column {
	column := warehouse.Column{Type: t.String(), NotNull: t.Nullable != nil && !*t.Nullable}
	if t.Collation != "" {
		column.Definition = column.Type + " COLLATE " + traits.String(t.Collation)
	}
	return column
}
