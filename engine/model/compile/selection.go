package compile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/warehouse"
)

// selection writes the SELECT that turns a query's rows into its answer. It calls those rows r.
type selection struct {
	*generator
	m *Model
	// groups maps the identity of each GROUP BY key to its SQL, and keys lists that SQL once.
	groups map[string]string
	keys   []string
	// counters is the stage that numbers repeated rows, when some measure needs that.
	counters *stage
	// distinctRows says that the rows are DISTINCT, and so hold each that is added up once.
	distinctRows bool
	// parts holds a selection for each branch, when the plan has several, and partOf says which has each aggregate.
	parts  []*selection
	partOf map[use]*selection
	// past is set when the selection reads history.
	past *past
	// field is the output being written, for messages.
	field *Field
	// apart lists, for each output, the dimensions that it must not be added across.
	apart map[*Field][]need

	// stage and columns are set for a query that another query reads.
	stage   *stage
	columns map[*Field]string
}

// need is a dimension that a measure does not add up across.
type need struct {
	id, measure, dimension string
}

func (g *generator) selection(m *Model) *selection {
	g.rows(m)
	return &selection{generator: g, m: m, groups: map[string]string{}}
}

func (s *selection) groupBy(terms []*term) {
	if s.parts != nil {
		s.groupParts(terms)
		return
	}
	for _, t := range terms {
		sql := s.column("", t, "grouped")
		if s.groups[identity("", t)] = sql; !slices.Contains(s.keys, sql) {
			s.keys = append(s.keys, sql)
		}
	}
}

// column returns the SQL that reads a row-level expression of the model at a route.
func (s *selection) column(route string, t *term, hint string) string {
	return "r." + s.carry(s.m, route, t, hint)
}

// answer returns a query that another reads, as a WITH item.
func (g *generator) answer(m *Model) *selection {
	if s := g.answers[m]; s != nil {
		return s
	}
	s := g.planned(m)
	s.stage, s.columns = g.newStage(nil, "query__"+m.Node.Name), map[*Field]string{}
	s.fill(s.stage, func(f *Field, sql string) { s.columns[f] = g.append(s.stage, sql, f.Name) }, 0)
	if g.answers == nil {
		g.answers = map[*Model]*selection{}
	}
	g.answers[m], g.order = s, append(g.order, s.stage)
	return s
}

func (s *selection) columnOf(f *Field) string { return s.columns[f] }

// fill writes the query's SELECT into out. emit adds each output to it.
func (s *selection) fill(out *stage, emit func(f *Field, sql string), limit int) {
	q := s.m.query
	grouped := map[string]bool{}
	for _, t := range q.groupBy {
		grouped[identity("", t)] = true
	}
	// Outputs go first, so that the rows' columns take their names.
	for _, f := range s.m.Fields {
		if f.Role == Dimension && len(grouped) > 0 && s.spend(0) && grouped[identity("", own(f))] {
			for _, reader := range s.readers() {
				reader.column("", own(f), "")
			}
		}
	}
	s.groupBy(q.groupBy)
	outputs := make([]string, len(s.m.Fields))
	for i, f := range s.m.Fields {
		outputs[i] = s.output(f)
	}
	having, keep := s.clause(q.having), s.clause(q.qualify)
	sorts := make([]string, len(q.orderBy))
	for i, o := range q.orderBy {
		sorts[i] = s.placed(o.by)
	}
	tail, keepsGroups := "", "\nHAVING "
	if s.parts != nil {
		tail, keepsGroups = s.joinedParts(), "\nWHERE "
	} else {
		tail = s.grouped()
	}
	if having != "" {
		tail += keepsGroups + having
	}
	if keep != "" {
		// QUALIFY is written as a step of its own, which every warehouse can run.
		ranked := s.newStage(nil, s.m.Node.Name+"__ranked")
		for i, f := range s.m.Fields {
			outputs[i] = "r." + s.add(ranked, outputs[i], f.Name)
		}
		for i := range sorts {
			sorts[i] = "r." + s.add(ranked, sorts[i], "sort_key")
		}
		ranked.tail, tail = tail, "\nFROM "+ranked.name+" AS r\nWHERE r."+s.add(ranked, keep, "kept")
		s.order = append(s.order, ranked)
	}
	for i, f := range s.m.Fields {
		emit(f, outputs[i])
	}
	for i, o := range q.orderBy {
		if position := slices.Index(outputs, sorts[i]); position >= 0 {
			sorts[i] = strconv.Itoa(position + 1)
		}
		sorts[i] += o.suffix
	}
	if len(sorts) > 0 {
		tail += "\nORDER BY " + strings.Join(sorts, ", ")
	}
	if out.tail = tail + s.window(limit); q.distinct {
		out.head += " DISTINCT"
	}
}

// readers returns the selections that read the query's rows: its branches, or itself.
func (s *selection) readers() []*selection {
	if s.parts != nil {
		return s.parts
	}
	return []*selection{s}
}

// grouped returns the FROM over the query's rows, with its GROUP BY.
func (s *selection) grouped() string {
	if len(s.keys) == 0 {
		return s.source()
	}
	return s.source() + "\nGROUP BY " + strings.Join(s.keys, ", ")
}

// source returns the FROM over the query's rows. Nothing may ask for a counter after it.
func (s *selection) source() string {
	rows := s.rows(s.m)
	if s.counters == nil {
		return "\nFROM " + rows.name + " AS r"
	}
	s.counters.columns = append([]string{"r.*"}, s.counters.columns...)
	s.counters.tail = "\nFROM " + rows.name + " AS r"
	s.order = append(s.order, s.counters)
	return "\nFROM " + s.counters.name + " AS r"
}

// window writes LIMIT and OFFSET. Not every warehouse binds a value there, so they are written as numbers.
func (s *selection) window(limit int) string {
	var out string
	most, limited := s.number(s.m.query.limit)
	if limit > 0 && (!limited || int64(limit) < most) {
		most, limited = int64(limit), true
	}
	skip, skips := s.number(s.m.query.offset)
	if skips && !limited {
		most, limited = 1<<53, true
	}
	if limited {
		out = "\nLIMIT " + strconv.FormatInt(most, 10)
	}
	if skips {
		out += " OFFSET " + strconv.FormatInt(skip, 10)
	}
	return out
}

func (s *selection) number(t *term) (int64, bool) {
	if t == nil {
		return 0, false
	}
	if t = t.bare(); t.kind == termParameter {
		value := s.values(t.parameter)[0]
		return value.Int, value.Kind == warehouse.Integer
	}
	n, err := strconv.ParseInt(strings.ReplaceAll(t.text[0], "_", ""), 10, 64)
	return n, err == nil
}

func (s *selection) output(f *Field) string {
	s.field = f
	defer func() { s.field = nil }()
	return s.placed(own(f))
}

// placed writes an expression of the query itself, and reports faults at its place.
func (s *selection) placed(t *term) string {
	if s.m.whole() == s.top {
		s.at = t.at
	}
	return s.value("", t)
}

func (s *selection) clause(t *term) string { return strings.Join(s.conditions(t, s.placed), " AND ") }

// value writes an expression of the model at a route, for one row of the answer.
func (s *selection) value(route string, t *term) string {
	if t.level == levelRow && s.spend(0) {
		if sql, grouped := s.groups[identity(route, t)]; grouped {
			return sql
		}
	}
	switch t.kind {
	case termField:
		return s.fieldValue(route, t)
	case termAggregate:
		return s.aggregate(route, t)
	case termPartition:
		if s.past != nil {
			return s.past.partition(s, route, t)
		}
	}
	return s.write(t, func(arg *term) string { return s.value(route, arg) })
}

func (s *selection) fieldValue(route string, t *term) string {
	f, next, expr := t.field, step(route, t), t.field.expr
	if f != s.field {
		expr = operand(expr)
	}
	switch {
	case !s.spend(len(f.Name)):
		return ""
	case t.level != levelRow:
		for _, dimension := range f.across {
			s.keepApart(next, need{identity(next, dimension), f.Name, describeTerm(dimension)}, dimension)
		}
		return s.value(next, expr)
	case !s.m.query.grouped:
		s.carryNeeds(t, func(n need) { s.noteApart(n) })
		return s.column(route, t, "")
	case next == "":
		return s.value(next, expr)
	}
	s.carryNeeds(t, func(n need) { s.noteApart(n) })
	if route == "" && s.m.whole() == s.top {
		s.at = t.at
	}
	if f.summary && f.model.query != nil || f.Role != Dimension {
		s.errorf("not_grouped", "%q is already worked out by its query. Add it to GROUP BY, or aggregate it again, as in MEASURE('total', SUM(%s))", f.Name, f.Name)
	} else {
		s.errorf("not_grouped", "%q is missing from GROUP BY. Add it there, or use it only inside a measure", f.Name)
	}
	return "NULL"
}

func describeTerm(t *term) string {
	name := "its dimension"
	t.walk(func(t *term) {
		if t.kind == termField {
			name = t.field.Name
		}
	})
	return name
}

// keepApart refuses a query that would add a measure across a dimension.
func (s *selection) keepApart(route string, n need, dimension *term) {
	if fixes(s.m, s.Inputs, route, n.id) && (s.past == nil || !s.past.isDate(n.id)) {
		return
	}
	_, grouped := s.groups[n.id]
	// Each day of a date holds one value of it.
	daily := dimension != nil && dimension.class() == warehouse.ClassDate
	if s.past != nil && s.past.isDate(n.id) {
		if daily && (s.past.grain == calendar.Day || s.past.grain == calendar.Hour) {
			s.past.snapshot = true
			return
		}
		grouped, daily = false, false
	}
	if daily && slices.ContainsFunc(s.m.query.groupBy, func(t *term) bool { return isDayOf(t, n.id) }) {
		grouped = true
	}
	if !grouped {
		s.errorf("not_additive_across", "%q does not add up across %s. Group by %s, or fix it to one value in WHERE", n.measure, n.dimension, n.dimension)
	}
	s.noteApart(n)
}

func isDayOf(t *term, id string) bool {
	for t = t.bare(); t.kind == termField && t.source == ownField; {
		t = t.field.expr.bare()
	}
	return t.name == opPeriod && t.grain == calendar.Day && identity("", t.args[0]) == id
}

func (s *selection) noteApart(n need) {
	if s.apart == nil {
		s.apart = map[*Field][]need{}
	}
	s.apart[s.field] = append(s.apart[s.field], n)
}

// carryNeeds visits the dimensions across which the values that t reads from inner queries do not add up.
func (s *selection) carryNeeds(t *term, visit func(need)) {
	if len(s.answers) == 0 {
		return
	}
	t.walk(func(t *term) {
		switch {
		case t.kind != termField || !s.spend(1):
		case t.source == ownField:
			s.carryNeeds(t.field.expr, visit)
		case t.field.model.query != nil:
			for _, n := range s.answer(t.field.model).apart[t.field] {
				// A dimension that the inner query does not return can never be grouped by.
				f := t.field.model.output(n.id)
				if n.id = ""; f != nil {
					outer := reference(t.source, f, t.at)
					n.id = identity("", &outer)
				}
				visit(n)
			}
		}
	})
}
