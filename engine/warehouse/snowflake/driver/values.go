package driver

import (
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/internal/sqlrows"
)

// converter reads both of the driver's result formats. Exact numbers come as text in each; JSON gives floats and booleans as text too.
func (w *Warehouse) converter(column *sql.ColumnType) (*warehouse.Type, sqlrows.Converter) {
	typeName := column.DatabaseTypeName()
	spelled := typeName
	if precision, scale, sized := column.DecimalSize(); sized && typeName == "FIXED" && precision > 0 {
		spelled = fmt.Sprintf("NUMBER(%d,%d)", precision, scale)
	}
	return traits.Types.Parse(spelled), func(value driver.Value) warehouse.Value {
		switch v := value.(type) {
		case string:
			return parse(typeName, v)
		case float64:
			return warehouse.Value{Kind: warehouse.Float, Float: v}
		case bool:
			return warehouse.BoolValue(v)
		case []byte:
			return warehouse.TextValue(`\x` + hex.EncodeToString(v))
		case time.Time:
			switch typeName {
			case "DATE":
				return warehouse.TimeValue(warehouse.Date, v)
			case "TIME":
				return warehouse.TextValue(v.Format("15:04:05.999999"))
			case "TIMESTAMP_NTZ":
				return warehouse.TimeValue(warehouse.Timestamp, v)
			}
			return warehouse.TimeValue(warehouse.Timestamp, calendar.Wall(v, w.to.Zone))
		}
		return parse(typeName, fmt.Sprint(value))
	}
}

func parse(typeName, text string) warehouse.Value {
	switch typeName {
	case "BOOLEAN":
		return warehouse.BoolValue(text == "1" || text == "true")
	case "FIXED":
		if v, err := warehouse.ParseValue(warehouse.Integer, text); err == nil {
			return v
		}
		return warehouse.Value{Kind: warehouse.Decimal, Text: text}
	case "REAL", "DECFLOAT":
		if v, err := warehouse.ParseValue(warehouse.Float, text); err == nil {
			return v
		}
	}
	return warehouse.TextValue(text)
}
