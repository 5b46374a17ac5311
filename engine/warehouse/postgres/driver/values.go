package driver

import (
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/kater/kater/engine/warehouse"
)

func (w *Warehouse) scan(types *pgtype.Map, reader *pgconn.ResultReader, visit func([]warehouse.Value) error) (outcome warehouse.Outcome, err error) {
	fields := reader.FieldDescriptions()
	for _, field := range fields {
		column := warehouse.ResultColumn{Name: field.Name, Type: "TEXT"}
		if known, ok := types.TypeForOID(field.DataTypeOID); ok {
			column.Type = strings.ToUpper(known.Name)
		}
		outcome.Columns = append(outcome.Columns, column)
	}
	row := make([]warehouse.Value, len(fields))
	for err == nil && reader.NextRow() {
		for i, text := range reader.Values() {
			if row[i] = (warehouse.Value{}); text != nil {
				row[i] = value(fields[i].DataTypeOID, string(text))
			}
		}
		err = visit(row)
	}
	return outcome, err
}

// value reads PostgreSQL's text for a type. What has no kind of its own, infinite dates among it, stays text.
func value(oid uint32, text string) warehouse.Value {
	kind, plain := warehouse.Text, text
	switch oid {
	case pgtype.BoolOID:
		return warehouse.BoolValue(text == "t")
	case pgtype.NumericOID:
		return numeric(text)
	case pgtype.BPCharOID:
		plain = strings.TrimRight(text, " ")
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID:
		kind = warehouse.Integer
	case pgtype.Float4OID, pgtype.Float8OID:
		kind = warehouse.Float
	case pgtype.DateOID:
		kind = warehouse.Date
	case pgtype.TimestampOID:
		kind = warehouse.Timestamp
	case pgtype.TimestamptzOID:
		// The text is already in the connection's zone.
		if offset := strings.LastIndexAny(text, "+-"); offset >= len(time.DateTime) && !strings.HasSuffix(text, "BC") {
			kind, plain = warehouse.Timestamp, text[:offset]
		}
	}
	if v, err := warehouse.ParseValue(kind, plain); err == nil {
		return v
	}
	return warehouse.TextValue(text)
}

func numeric(text string) warehouse.Value {
	// A quotient comes padded with zeros to 16 digits or more.
	if _, fraction, _ := strings.Cut(text, "."); len(fraction) >= 8 {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if text == "NaN" || strings.HasSuffix(text, "Infinity") {
		return value(pgtype.Float8OID, text)
	}
	if !strings.Contains(text, ".") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return warehouse.Value{Kind: warehouse.Integer, Int: n}
		}
	}
	return warehouse.Value{Kind: warehouse.Decimal, Text: text}
}
