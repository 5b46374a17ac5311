package dialect

import (
	"strings"

	"github.com/kater/kater/engine/base/calendar"
)

// Standard writes expressions as standard SQL has them. A warehouse's dialect embeds it, and overrides what differs.
type Standard struct{}

// Shift implements Dialect.
func (Standard) Shift(value, n string, unit calendar.Grain) string {
	return "(" + value + " + (" + n + ") * INTERVAL '1 " + string(unit) + "')"
}

// Truncate implements Dialect.
func (Standard) Truncate(grain calendar.Grain, value string) string {
	return "DATE_TRUNC('" + string(grain) + "', " + value + ")"
}

// InSessionZone implements Dialect. A timestamp keeps no offset of its own, so it is there already.
func (Standard) InSessionZone(value string) string { return value }

// AsDate implements Dialect.
func (Standard) AsDate(value string) string { return "CAST(CAST(" + value + " AS VARCHAR) AS DATE)" }

// Median implements Dialect.
func (Standard) Median(value string) string {
	return "PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY CAST(" + value + " AS DOUBLE PRECISION))"
}

// Seconds implements Dialect.
func (Standard) Seconds(timestamp string) string { return "EXTRACT(EPOCH FROM " + timestamp + ")" }

// StandardEscapes writes text for a literal by doubling its quotes.
var StandardEscapes = strings.NewReplacer("'", "''")

// FromZone implements Dialect.
func (Standard) FromZone(timestamp, zone string) string {
	return "(" + timestamp + " AT TIME ZONE " + zone + ")"
}
