package compile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/katersql"
)

// This file works out an aggregate's frame: which rows it reads for a group, where those are not simply the group's own.

// frame is the same for all the aggregates of a branch.
type frame struct {
	// keys are what its rows are grouped by: the question's, or fewer for a total.
	keys    []located
	isTotal bool
	// date is what metric_time stands for. It is none when nothing reads that.
	date located
	// facts lists the routes of the sides of UNION JOINs that it reads.
	facts []string
	// lifted holds the conditions that it leaves out.
	lifted map[*term]bool

	// day is the date that a balance or a move goes by, and timeKeys holds the keys that follow from it.
	day       located
	timeKeys  []located
	isBalance bool
	moves     []*move
	// period is the finest of the time keys of a move, and grain its length. With none, the period is the last day that has rows.
	period located
	grain  calendar.Grain
	// lastDays is the frame that finds the last day with rows: in each period for a balance, and of all for a move with no period.
	lastDays *frame

	// refusal says why the frame has no meaning in this question.
	refusal *diag.Error
}

// The order in which a plan's branches are written.
const (
	plainRank = iota
	balanceRank
	movedRank
	totalRank
)

func (f *frame) rank() int {
	switch {
	case f.isTotal:
		return totalRank
	case len(f.moves) > 0:
		return movedRank
	case f.isBalance:
		return balanceRank
	}
	return plainRank
}

// CodeNeedsPeriod marks a measure that has no meaning at the period by which a query groups.
const CodeNeedsPeriod = "needs_period"

func (f *frame) refuse(code, format string, args ...any) {
	f.refusal = cmp.Or(f.refusal, diag.Errorf(code, format, args...))
}

// asksForOwnDate reports whether the question groups or narrows its rows by metric_time.
func (p *planner) asksForOwnDate() bool {
	n := newNeeds(p.Inputs)
	terms := n.applying(p.m.where)
	if workspace := p.m.workspace(); workspace != nil {
		terms = append(terms, n.applying(workspace.where)...)
	}
	for _, key := range p.keys {
		terms = append(terms, key.term)
	}
	return slices.ContainsFunc(terms, readsOwnDate)
}

// ownDateOf returns an aggregate's own date: its measure's, or else the workspace's comparison date.
func (p *planner) ownDateOf(sc scope) located {
	date := sc.date
	if compared := p.m.comparisonDate(); !date.exists() && compared.exists() && !readsOwnDate(compared.term) {
		date = compared
	}
	if !date.exists() {
		return date
	}
	// As an expression of the workspace, it also serves that workspace's filters.
	if t := date.bare(); date.route == "" && t.kind == termField && t.source != ownField && t.field.model.query == nil {
		return located{step("", t), own(t.field)}
	}
	return date
}

// frameOf returns the frame of an aggregate that adds up the rows of some datasets.
func (p *planner) frameOf(u use, homes []string) *frame {
	sc := u.scope
	f := &frame{keys: p.keys, isTotal: sc.isTotal, isBalance: sc.balance.exists(), moves: sc.moves}
	f.facts, _ = p.m.factsOf(homes)
	if sc.isTotal {
		f.keys = p.totalKeys(sc.kept)
	}
	filtersByOwnDate := slices.ContainsFunc(sc.filters, func(filter located) bool { return readsOwnDate(filter.term) })
	if p.byOwnDate || filtersByOwnDate || readsOwnDate(u.term) {
		f.date = p.ownDateOf(sc)
		if !f.date.exists() {
			f.refuse(CodeNoDate, "has no date of its own for %s to stand for. Add DATED_BY(date) to its MEASURE", MetricTime)
		}
	}
	f.lifted = p.liftedFor(f.date)
	switch {
	case len(f.moves) > 0:
		p.placeMoves(f, sc)
	case f.isBalance:
		p.placeBalance(f, sc.balance)
	}
	return p.shared(f)
}

// shared returns the one value of all the frames that are like f.
func (p *planner) shared(f *frame) *frame {
	key := fmt.Sprintf("%q %v %q %q %q %v", idsOf(f.keys), f.isTotal, f.date.id(), f.facts, f.day.id(), f.isBalance)
	for _, m := range f.moves {
		key += fmt.Sprintf(" %s %q %s", m.function, located{"", m.count}.id(), m.unit)
	}
	if f.refusal != nil {
		key += f.refusal.Message
	}
	if p.frames[key] == nil {
		p.frames[key] = f
	}
	return p.frames[key]
}

// plainFrame returns the frame that reads each group's own rows, of the same fact and by the same date as another.
func (p *planner) plainFrame(like *frame) *frame {
	return p.shared(&frame{keys: p.keys, date: like.date, facts: like.facts, lifted: p.liftedFor(like.date)})
}

// liftedFor returns the conditions that history leaves out, where metric_time stands for a date.
func (p *planner) liftedFor(date located) map[*term]bool {
	lifted := map[*term]bool{}
	if p.past != nil {
		withOwnDate(p.past.axis, date).liftAll(lifted, p.m)
	}
	return lifted
}

// withOwnDate adds to an axis along metric_time the date that this stands for.
func withOwnDate(a axis, date located) axis {
	if date.exists() && a.isDate(ownDateID) {
		a.ids = append(slices.Clone(a.ids), date.id())
	}
	return a
}

var ownDateID = identity("", &term{kind: termOwnDate})

// totalKeys returns the keys of a total for some dimensions. In history it is a total of one period.
func (p *planner) totalKeys(kept []located) []located {
	kept = slices.DeleteFunc(slices.Clone(kept), func(key located) bool {
		return !varies(key.term) || p.past != nil && p.past.dates(key.route, key.term)
	})
	if p.past != nil {
		return append([]located{p.keys[0]}, kept...)
	}
	return kept
}

// placeMoves finds the period that a frame's moves start from.
func (p *planner) placeMoves(f *frame, sc scope) {
	function := katerPrefix + f.moves[0].function
	f.day = p.dateForMoves(sc)
	if !f.day.exists() {
		f.refuse(CodeNoDate, "uses %s, and nothing says by which date. Add DATED_BY(date) to its MEASURE, or group by one date", function)
		return
	}
	along := withOwnDate(axis{ids: []string{f.day.id()}, grain: calendar.Day}, f.date)
	isTime := func(key located) bool { return along.dates(key.route, key.term) }
	allArePeriods := true
	for _, key := range f.keys {
		if !isTime(key) {
			continue
		}
		f.timeKeys = append(f.timeKeys, key)
		_, grain := periodOf(key)
		allArePeriods = allArePeriods && grain != "" && slices.Contains(idsOf(p.keys), key.id())
		if grain != "" && (f.grain == "" || slices.Index(calendar.Grains, grain) < slices.Index(calendar.Grains, f.grain)) {
			f.period, f.grain = key, grain
		}
	}

	switch {
	case f.grain == calendar.Hour:
		f.refuse(CodeNeedsPeriod, "uses %s, which counts in days, so it has no value for an hour", function)
	case !allArePeriods && (f.grain != calendar.Day || f.isTotal):
		f.refuse(CodeNeedsPeriod, "uses %s, which needs the date grouped by a period such as KATER__MONTH(date)", function)
	case len(f.timeKeys) > 0:
	case f.moves[0].function == fnPrevious, slices.ContainsFunc(p.keys, isTime):
		f.refuse(CodeNeedsPeriod, "uses %s, so it needs a period to count from. Group by one, such as KATER__MONTH(%s), and keep it in any total", function, describeTerm(f.day.term))
	default:
		f.grain = calendar.Day
		f.lastDays = &frame{date: f.date, facts: f.facts, lifted: maps.Clone(f.lifted), day: f.day}
	}
	for _, m := range f.moves {
		if m.function == fnPrevious && f.grain == calendar.Week && (m.unit == calendar.Month || m.unit == calendar.Quarter) {
			f.refuse(CodeNeedsPeriod, "looks back by the %s, which is no whole number of weeks. Group by day or by %s, or look back in weeks", m.unit, m.unit)
		}
	}
	along.liftAll(f.lifted, p.m)
}

// dateForMoves chooses the date along which an aggregate moves: the one by which the question groups, or else its own.
func (p *planner) dateForMoves(sc scope) located {
	var grouped []located
	for _, key := range p.keys {
		if date, grain := periodOf(key); grain != "" && !slices.Contains(idsOf(grouped), date.id()) {
			grouped = append(grouped, date)
		}
	}
	ids := idsOf(grouped)
	switch {
	case p.past != nil, len(grouped) == 1:
		return grouped[0]
	case slices.Contains(ids, ownDateID):
		return grouped[slices.Index(ids, ownDateID)]
	case p.byOwnDate && len(grouped) == 0:
		return located{"", ownDate(p.m, 0)}
	}
	date := p.ownDateOf(sc)
	if date.exists() {
		date, _ = periodOf(date)
	}
	if len(grouped) > 0 && !slices.Contains(ids, date.id()) {
		return located{}
	}
	return date
}

// placeBalance finds the keys that say in which periods a balance is taken.
func (p *planner) placeBalance(f *frame, date located) {
	f.day = date
	innermost, _ := periodOf(date)
	ids := []string{date.id(), innermost.id()}
	if f.date.id() == date.id() {
		ids = append(ids, ownDateID)
	}
	calendars := p.m.joinedByDate(ids)
	for _, key := range f.keys {
		datasets := datasetsOf(nil, key.route, key.term)
		inCalendar := len(datasets) > 0 && !slices.ContainsFunc(datasets, func(dataset string) bool { return !slices.Contains(calendars, dataset) })
		if inCalendar || readsOnly(key, ids, 0) || readsOnly(p.m.restatedIn(f.facts, key), ids, 0) {
			f.timeKeys = append(f.timeKeys, key)
		}
	}
	switch {
	case p.past == nil:
	case p.past.grain == calendar.Hour:
		f.refuse(CodeNeedsPeriod, "is a balance at the end of a day, so it has no value for an hour")
	case !slices.Contains(idsOf(f.timeKeys), p.keys[0].id()):
		f.refuse(CodeNeedsPeriod, "is a balance by %s, which is not the comparison date. Use comparison_date: {field: %s}", describeTerm(date.term), MetricTime)
	}
	f.lastDays = &frame{keys: f.timeKeys, date: f.date, facts: f.facts, lifted: f.lifted, day: date}
}

// restatedIn returns the date behind a key as some facts have it, where that date is a shared dimension. Otherwise it returns the key.
func (m *Model) restatedIn(facts []string, key located) located {
	for t := key; t.exists(); {
		t.term = t.bare()
		for _, fact := range facts {
			at, _ := m.follow(t.route)
			if t.kind != termField || t.source == ownField || fact[:len(fact)-1] != t.route {
				continue
			}
			if found := at.facts.standIns(t.term, int(fact[len(t.route)])); len(found) > 0 {
				return located{t.route, found[0]}
			}
		}
		if t.kind == termField {
			t = t.definition()
		} else {
			t.term = onlyInput(t.term)
		}
	}
	return key
}

// readsOnly reports whether an expression is made from some expressions and constants, and from nothing else.
func readsOnly(t located, ids []string, depth int) bool {
	t.term = t.bare()
	switch {
	case slices.Contains(ids, t.id()):
		return true
	case depth > katersql.MaxDepth || t.overRows:
		return false
	case t.kind == termField:
		inner := t.definition()
		return inner.exists() && readsOnly(inner, ids, depth+1)
	}
	inputs := slices.DeleteFunc(slices.Clone(t.args), func(arg *term) bool { return !varies(arg) })
	return len(inputs) > 0 && !slices.ContainsFunc(inputs, func(arg *term) bool { return !readsOnly(located{t.route, arg}, ids, depth+1) })
}

// joinedByDate returns the datasets that a join ties to a date and to nothing else, as it does a table of calendar days.
func (m *Model) joinedByDate(dateIDs []string) (datasets []string) {
	visited := 0
	var visit func(at *Model, route string)
	visit = func(at *Model, route string) {
		for i, s := range at.sources {
			if on := s.on.conjuncts(); len(on) == 1 && on[0].name == opEqual && len(on[0].args) == 2 {
				sides := on[0].args
				for side := range sides {
					if readsOnly(located{route, sides[side]}, dateIDs, 0) {
						datasets = append(datasets, datasetsOf(nil, route, sides[1-side])...)
					}
				}
			}
			if visited++; !s.model.leaf() && visited < mostRoutes {
				visit(s.model, route+string([]byte{byte(i)}))
			}
		}
	}
	visit(m, "")
	// Only a table with a row for each date says nothing but what the date is.
	return slices.DeleteFunc(datasets, func(route string) bool {
		dataset, _ := m.follow(route)
		return !slices.ContainsFunc(dataset.keys(), func(k key) bool { return len(k.fields) == 1 && k.fields[0].Class().Temporal() })
	})
}
