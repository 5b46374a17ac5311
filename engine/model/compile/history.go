package compile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/dialect"
)

// History is a query rewritten to return its figures for many periods at once.
// Its columns are those below, then the dimensions, then the measures.
type History struct {
	// Query's SQL holds RangeMarker where the condition on the comparison date goes.
	Query      Query
	Dimensions []Column
	Measures   []HistoryMeasure
	// Date is the SQL that the range condition compares.
	Date string
	// Skipped says why each measure that has no history was left out.
	Skipped []string
}

// The first columns of a History.
const (
	HistoryPeriod = iota
	// HistoryTotal is 1 in the row that holds a period's total.
	HistoryTotal
	// HistoryShown is 1 where the query's HAVING, QUALIFY and LIMIT keep the row.
	HistoryShown
	// HistoryParts counts the days that have rows, or the hours at the day grain.
	HistoryParts
	HistoryLeading
)

// RangeMarker is the condition that History.For replaces.
const RangeMarker = "TRUE /* periods */"

// HistoryMeasure is a measure with what the week check needs to know of it.
type HistoryMeasure struct {
	Column
	// Adds says that the rows' values sum to the total's.
	Adds bool
	// Accumulates says that a period with no rows counts as zero.
	Accumulates bool
	// Snapshot says that the measure does not add up across dates, as a balance does not. A period with no rows at all then has no value.
	Snapshot bool
	// NoTotal says that the measure has no value over all rows.
	NoTotal bool
}

// Range is the periods from one start up to another.
type Range struct{ From, To time.Time }

// For returns the query that reads these ranges. instant writes a period's start as SQL.
func (h *History) For(ranges []Range, instant func(time.Time) string) Query {
	conditions := make([]string, len(ranges))
	for i, r := range ranges {
		conditions[i] = h.Date + " >= " + instant(r.From) + " AND " + h.Date + " < " + instant(r.To)
	}
	q := h.Query
	at := strings.LastIndex(q.SQL, RangeMarker)
	q.SQL = q.SQL[:at] + "(" + strings.Join(conditions, " OR ") + ")" + q.SQL[at+len(RangeMarker):]
	return q
}

// Grains returns the grains that a comparison date allows.
func Grains(date *content.ComparisonDate) ([]calendar.Grain, error) {
	if date.SettleDays != nil && (*date.SettleDays < 0 || *date.SettleDays > 3650) {
		return nil, fmt.Errorf("settle_days is from 0 to 3650, not %d", *date.SettleDays)
	}
	if len(date.Grains) == 0 {
		return calendar.Grains[1:], nil
	}
	grains := make([]calendar.Grain, len(date.Grains))
	for i, text := range date.Grains {
		var ok bool
		if grains[i], ok = calendar.ParseGrain(text); !ok {
			return nil, fmt.Errorf("%q is not a grain. A grain is %s", text, calendar.Choices)
		}
	}
	return grains, nil
}

// past is what a selection needs to read history.
type past struct {
	grain calendar.Grain
	// dateID is the identity of the comparison date.
	dateID string
	// period and total are the SQL of those two columns.
	period, total string
	// repeated says that the measure being written counts rows that a join repeats.
	repeated bool
	// snapshot says that it does not add up across the comparison date.
	snapshot bool
}

// partition keeps a window within one period's rows.
func (p *past) partition(s *selection, route string, t *term) string {
	keys := []string{p.period, p.total}
	for _, arg := range t.args {
		if _, native := p.dating(route, arg); !native {
			keys = append(keys, s.value(route, arg))
		}
	}
	return "PARTITION BY " + strings.Join(keys, ", ") + " "
}

// History rewrites a query of a workspace that has a comparison date.
func (c *Compiler) History(m *Model, grain calendar.Grain, options Options) (*History, diag.List) {
	if q, faults := c.Query(m, options); q == nil {
		return nil, faults
	}
	if len(m.sources) != 1 || m.sources[0].model.Node.Kind != content.Workspace {
		return nil, diag.List{m.fault(m.src.Span.Start, CodeNoFigures, "%s reads another query, so it has no rows to compare by date. Use the query that it reads", m.Node.Address())}
	}
	// A first pass over each measure finds those that cannot be read by period.
	var measures []*Field
	var skipped []string
	for _, f := range m.Fields {
		if f.Role == Dimension {
			continue
		}
		if f.Role == Calculation || f.expr.level&levelWindow != 0 {
			skipped = append(skipped, f.Name+" is left out: it is a window over the query's rows")
			continue
		}
		if f.Class() != warehouse.ClassUnknown && !f.Class().Quantity() {
			skipped = append(skipped, NotAQuantity(f.Name, f.ValueType))
			continue
		}
		if h, faults := c.history(m, grain, options, []*Field{f}); h != nil {
			measures = append(measures, f)
		} else if first := faults.Errors()[0]; first.Code == "not_additive_across" {
			skipped = append(skipped, fmt.Sprintf("%s has no figure by %s: it does not add up across the comparison date", f.Name, grain))
		} else {
			return nil, faults
		}
	}
	if len(measures) == 0 {
		return nil, diag.List{m.fault(m.src.Span.Start, CodeNoFigures, "%s", strings.Join(append(skipped, m.Node.Address()+" has no measure to compare"), "; "))}
	}
	h, faults := c.history(m, grain, options, measures)
	if h != nil {
		h.Skipped = skipped
	}
	return h, faults
}

// NotAQuantity says why a measure of some type has no figures.
func NotAQuantity(measure string, t *warehouse.Type) string {
	return fmt.Sprintf("%s is left out: it is of type %s, and not a number, money or a duration", measure, t)
}

// CodeNoFigures marks a query that has nothing for a week check to score.
const CodeNoFigures = "no_figures"

func (c *Compiler) history(m *Model, grain calendar.Grain, options Options, measures []*Field) (*History, diag.List) {
	workspace := m.sources[0].model
	date := reference(0, workspace.Called(workspace.Node.ComparisonDate.Field), 0)
	p := &past{grain: grain, dateID: identity("", &date), total: "1"}
	g := c.generator(m, options)
	g.lifted = map[*term]bool{}
	p.lift(g.lifted, "", m.where, false)
	p.lift(g.lifted, "", m.query.having, false)
	p.lift(g.lifted, "\x00", workspace.where, true)

	s, h := g.selection(m), &History{}
	s.past, h.Date = p, g.row(m, &date)
	rows := g.rows(m)
	p.period = "r." + g.add(rows, dialect.Period(c.dialect, grain, h.Date), "period_start")
	part := calendar.Day
	if grain == calendar.Day || grain == calendar.Hour {
		part = calendar.Hour
	}
	parts := "r." + g.add(rows, dialect.Period(c.dialect, part, h.Date), "part_start")
	s.keys = []string{p.period}
	for _, t := range m.query.groupBy {
		id := identity("", t)
		if dates, native := p.dating("", t); native {
			// A year may be a number, and a month a name.
			s.groups[id] = "MIN(" + s.column("", t, "grouped") + ")"
		} else if dates {
			s.groups[id] = p.period
		} else if s.groupBy([]*term{t}); m.output(id) == nil {
			g.at = t.at
			g.errorf(CodeNoFigures, "%s groups by something that it does not return, so its rows have no names", m.Node.Address())
		}
	}
	grouping := p.period
	if len(s.keys) > 1 {
		p.total = "GROUPING(" + s.keys[1] + ")"
		grouping = "GROUPING SETS ((" + strings.Join(s.keys, ", ") + "), (" + p.period + "))"
	}
	out := &stage{head: "SELECT", columns: []string{p.period, p.total, s.shown(), "COUNT(DISTINCT " + parts + ")"}}
	for _, f := range m.Fields {
		if f.Role == Dimension && !p.dates("", own(f)) && len(s.keys) > 1 {
			out.columns, h.Dimensions = append(out.columns, s.output(f)), append(h.Dimensions, columnOf(f))
		}
	}
	for _, f := range measures {
		p.repeated, p.snapshot = false, false
		// Money, a duration and a value of unknown type cannot all be cast, so their reader converts them.
		sql := s.output(f)
		if f.Class().Numeric() {
			sql = c.traits.Cast(sql, warehouse.FloatType)
		}
		out.columns = append(out.columns, sql)
		accumulates, adds := accumulation(f.expr, 0)
		apart := len(s.apart[f]) > 0
		h.Measures = append(h.Measures, HistoryMeasure{columnOf(f), adds && !p.repeated && !apart, accumulates, p.snapshot, apart})
	}
	for i := range out.columns {
		out.columns[i] += " AS c" + strconv.Itoa(i)
	}
	// A window must see the rows of every date, so the bound then comes after it.
	bound := ""
	if rows.hasWindow {
		h.Date = s.column("", &date, "")
		bound = "\nWHERE " + RangeMarker
	} else {
		rows.where = append(rows.where, RangeMarker)
	}
	out.tail = s.source() + bound + "\nGROUP BY " + grouping
	q, faults := g.finish(&h.Query, out.sql())
	if q == nil {
		return nil, faults
	}
	return h, faults
}

// shown writes whether the query would show a row within its period.
func (s *selection) shown() string {
	q, p := s.m.query, s.past
	having, qualify := s.clause(q.having), s.clause(q.qualify)
	conditions := slices.DeleteFunc([]string{having, qualify}, func(c string) bool { return c == "" })
	// A limit on a query that lists its periods counts periods too, so it cannot choose among one period's rows.
	listsPeriods := slices.ContainsFunc(q.groupBy, func(t *term) bool { return p.dates("", t) })
	if limit, limited := s.number(q.limit); limited && !listsPeriods && len(s.keys) > 1 {
		partition, sorts := p.period+", "+p.total, []string{}
		if having != "" {
			partition += ", " + having
		}
		for _, o := range q.orderBy {
			if o.by.level&levelWindow == 0 {
				sorts = append(sorts, s.placed(o.by)+o.suffix)
			}
		}
		skip, _ := s.number(q.offset)
		conditions = append(conditions, fmt.Sprintf("ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %s) BETWEEN %d AND %d",
			partition, strings.Join(append(sorts, s.keys[1:]...), ", "), skip+1, skip+limit))
	}
	if len(conditions) == 0 {
		return "1"
	}
	return "CASE WHEN " + strings.Join(conditions, " AND ") + " THEN 1 ELSE 0 END"
}

// accumulation reports whether a measure is zero over no rows, and whether its rows sum to its total.
func accumulation(t *term, depth int) (accumulates, adds bool) {
	t = t.bare()
	var parts []*term
	switch varying := slices.DeleteFunc(slices.Clone(t.args), func(arg *term) bool { return arg.level == 0 }); {
	case depth > 8:
	case t.kind == termField && t.field.Role == Measure:
		return accumulation(t.field.expr, depth)
	case t.kind == termAggregate:
		sums := slices.Contains([]string{"SUM", "COUNT", "COUNT_IF", "COUNTIF", "FSUM"}, t.name)
		return sums || t.name == "APPROX_COUNT_DISTINCT", sums && !t.distinct
	case (t.name == "+" || t.name == "-") && len(varying) == len(t.args),
		t.name == "*" && len(varying) == 1,
		len(varying) == 1 && varying[0] == t.args[0] && (t.name == "/" || keepsSums(t)):
		parts = varying
	}
	accumulates, adds = len(parts) > 0, len(parts) > 0
	for _, part := range parts {
		a, b := accumulation(part, depth+1)
		accumulates, adds = accumulates && a, adds && b
	}
	return accumulates, adds
}

// keepsSums reports whether t is a call that only tidies its first argument.
func keepsSums(t *term) bool {
	return slices.Contains([]string{"COALESCE", "IFNULL", "NVL", "ZEROIFNULL", "ROUND"}, t.call) || t.name == opCast
}
