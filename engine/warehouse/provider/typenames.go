package provider

import (
	"fmt"
	"strings"

	"github.com/kater/kater/engine/warehouse"
)

// TypeNames implements Types from a warehouse's name for each sort of value.
type TypeNames struct {
	// Integer, BigInteger and HugeInteger hold 32, 64 and 128 bits.
	Integer, BigInteger, HugeInteger string
	// Decimal takes a precision and a scale. WideDecimal stands for a number that has none, or more than 38 digits.
	Decimal, WideDecimal string
	// MaxScale is the largest scale, or 0 where a scale may also be below zero or above the precision.
	MaxScale int
	// SizedText takes a length.
	Text, SizedText string

	Float, Boolean, UUID, Binary, Nested            string
	Date, Time, Timestamp, ZonedTimestamp, Interval string
}

const (
	maxPrecision = 38
	// maxTextLength is the longest length that every warehouse takes.
	maxTextLength = 10_485_760
)

// Parse implements Types.
func (TypeNames) Parse(written string) warehouse.Type { return warehouse.ParseType(written) }

// Write implements Types.
func (n TypeNames) Write(t warehouse.Type) string {
	switch {
	case t.Name == "UUID":
		return n.UUID
	case t.Class == warehouse.ClassInteger && t.Size == 0:
		return n.integer(t.Digits)
	case t.Class == warehouse.ClassInteger, t.Class == warehouse.ClassDecimal:
		return n.decimal(t.Size, t.Scale)
	case t.Class == warehouse.ClassFloat:
		return n.Float
	case t.Class == warehouse.ClassText && t.Size > 0 && t.Size <= maxTextLength:
		return fmt.Sprintf("%s(%d)", n.SizedText, t.Size)
	case t.Class == warehouse.ClassBoolean:
		return n.Boolean
	case t.Class == warehouse.ClassDate:
		return n.Date
	case t.Class == warehouse.ClassTime && t.Zoned:
		return n.ZonedTimestamp
	case t.Class == warehouse.ClassTime:
		return n.Timestamp
	case t.Name == "TIME", t.Name == "TIME WITHOUT TIME ZONE":
		return n.Time
	case t.Name == "INTERVAL":
		return n.Interval
	case t.Name == "BLOB", t.Name == "BYTEA", t.Name == "BYTES", strings.HasSuffix(t.Name, "BINARY"):
		return n.Binary
	case t.Nested:
		return n.Nested
	}
	return n.Text
}

func (n TypeNames) integer(digits int) string {
	switch {
	case digits <= 10:
		return n.Integer
	case digits <= 19:
		return n.BigInteger
	}
	return n.HugeInteger
}

func (n TypeNames) decimal(precision, scale int) string {
	if n.MaxScale > 0 {
		precision, scale = max(precision-min(scale, 0), scale), min(max(scale, 0), n.MaxScale)
	}
	if precision == 0 || precision > maxPrecision {
		return n.WideDecimal
	}
	return fmt.Sprintf("%s(%d,%d)", n.Decimal, precision, scale)
}
