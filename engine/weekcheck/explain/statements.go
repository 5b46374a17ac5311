package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/dialect"
)

// This file narrows a cube's queries to one figure and its periods, and pools each dimension's small values in the warehouse.

// statements writes the SQL of one figure.
type statements struct {
	traits *dialect.Traits
	grain  calendar.Grain
	cube   *compile.Cube
	row    []warehouse.Value
}

// totals returns the statement whose columns are the period and each part, for the periods from one to another.
func (s statements) totals(first, last time.Time) *compile.Query {
	columns := []string{s.column("q", compile.CubePeriod)}
	for i := range s.cube.Parts {
		columns = append(columns, s.column("q", compile.CubePart(i)))
	}
	q := s.bounded(s.cube.Totals, first, last)
	q.SQL = "SELECT " + strings.Join(columns, ", ") + s.from(q.SQL, nil)
	return q
}

// slices returns the statement whose columns are the period, each part, and for each dimension its value and a 1.
// A dimension keeps its largest values. For the others, both of its columns are NULL.
func (s statements) slices(periods []time.Time, keep int) *compile.Query {
	last := periods[len(periods)-1]
	var instants []string
	for _, start := range periods {
		instants = append(instants, s.traits.Instant(s.grain, start))
	}
	q := s.bounded(s.cube.Slices, periods[0], last)
	inPeriods := s.column("q", compile.CubePeriod) + " IN (" + strings.Join(instants, ", ") + ")"
	steps := []string{"kater_cells AS (\nSELECT *" + s.from(q.SQL, []string{inPeriods}) + "\n)"}

	period := s.column("c", compile.CubePeriod)
	var labels []string
	joins := ""
	for i := range s.cube.Dimensions {
		name, value := fmt.Sprint("kater_kept_", i), s.column("c", compile.CubeDimension(i))
		steps = append(steps, fmt.Sprintf("%s AS (SELECT %s AS kept_value, 1 AS is_kept FROM kater_cells AS c GROUP BY %[2]s ORDER BY %s DESC, 1 LIMIT %d)",
			name, value, s.size(last, len(periods)), keep))
		labels = append(labels, name+".kept_value", name+".is_kept")
		joins += "\nLEFT JOIN " + name + " ON " + s.traits.SameGroup(value, name+".kept_value")
	}
	columns := []string{period}
	for i := range s.cube.Parts {
		columns = append(columns, "SUM("+s.column("c", compile.CubePart(i))+")")
	}
	q.SQL = "WITH " + strings.Join(steps, ",\n") + "\nSELECT " + strings.Join(slices.Concat(columns, labels), ", ") +
		"\nFROM kater_cells AS c" + joins + "\nGROUP BY " + period + ", " + strings.Join(labels, ", ")
	return q
}

// size writes how large a dimension's value is. The last period counts as much as all the others, so that a new value can be kept.
func (s statements) size(last time.Time, periods int) string {
	var parts []string
	for i, part := range s.cube.Parts {
		if part.Kind != compile.ConstantPart {
			parts = append(parts, "COALESCE(ABS("+s.column("c", compile.CubePart(i))+"), 0)")
		}
	}
	isLast := s.column("c", compile.CubePeriod) + " = " + s.traits.Instant(s.grain, last)
	return fmt.Sprintf("SUM((%s) * CASE WHEN %s THEN %d ELSE 1 END)", strings.Join(parts, " + "), isLast, periods)
}

// bounded copies a cube's query for the periods from one to another.
func (s statements) bounded(q compile.Query, first, last time.Time) *compile.Query {
	q.Args, q.Columns = slices.Clone(q.Args), nil
	q.Args[0], q.Args[1] = compile.CubeBound(s.grain, first), compile.CubeBound(s.grain, s.grain.Add(last, 1))
	return &q
}

// from writes the FROM and the WHERE that keep the figure's row of a query.
func (s statements) from(sql string, conditions []string) string {
	for i, value := range s.row {
		conditions = append(conditions, s.column("q", compile.CubeRow(i))+s.equals(value))
	}
	from := "\nFROM (\n" + sql + "\n) AS q"
	if len(conditions) == 0 {
		return from
	}
	return from + "\nWHERE " + strings.Join(conditions, " AND ")
}

// equals writes the test for one of the row's values. A warehouse reads a bare string in the type of the column beside it.
func (s statements) equals(value warehouse.Value) string {
	switch value.Kind {
	case warehouse.Null:
		return " IS NULL"
	case warehouse.Date:
		return " = " + s.traits.Instant(calendar.Day, value.Time())
	case warehouse.Timestamp:
		return " = " + s.traits.Instant(calendar.Hour, value.Time())
	}
	return " = " + s.traits.String(value.String())
}

func (s statements) column(table, name string) string { return table + "." + s.traits.Quoted(name) }
