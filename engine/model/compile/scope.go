package compile

import (
	"fmt"
	"slices"
)

// This file follows what stands around an aggregate on the way to it from a query: conditions, dates and moves in time.

// located is an expression of the model at a route. The zero value is none.
type located struct {
	route string
	*term
}

func (l located) exists() bool { return l.term != nil }

// id is the expression's identity, or "" for none.
func (l located) id() string {
	if !l.exists() {
		return ""
	}
	return identity(l.route, l.term)
}

// definition returns the expression behind a dimension. It is none for anything else, and for a column of a table or of a query.
func (l located) definition() located {
	t := l.bare()
	if t.kind != termField || t.field.expr == nil || t.field.Role != Dimension {
		return located{}
	}
	route := step(l.route, t)
	isOpaque := t.field.model.custom != nil || t.field.model.query != nil && route != ""
	if isOpaque {
		return located{}
	}
	return located{route, t.field.expr.bare()}
}

func locate(route string, terms []*term) []located {
	all := make([]located, len(terms))
	for i, t := range terms {
		all[i] = located{route, t}
	}
	return all
}

func idsOf(terms []located) []string {
	ids := make([]string, len(terms))
	for i, t := range terms {
		ids[i] = t.id()
	}
	return ids
}

// scope is what stands around an aggregate. The zero value is nothing.
type scope struct {
	// filters are the conditions of EVAL(...) FILTER.
	filters []located
	// date is from DATED_BY, and balance from AT_PERIOD_END. The outermost of each counts.
	date, balance located
	// balancing is how that balance is taken.
	balancing *balance
	// moves holds the outermost first.
	moves []*move
	// addedUp says that a total or a window adds the aggregate up over every dimension but those in kept.
	addedUp bool
	kept    []located
	// isTotal says that it is worked out afresh at that coarser grain.
	isTotal bool
	// path tells scopes apart.
	path string
}

func (sc scope) through(route string, t *term) scope {
	sc.path += fmt.Sprintf("%q%p", route, t)
	return sc
}

// inside returns the scope of the expression of a measure, which the model at a route declares.
func (sc scope) inside(route string, f *Field) scope {
	if f.date == nil {
		return sc
	}
	if !sc.date.exists() {
		sc.date = located{route, f.date}
	}
	if f.balance != nil && !sc.balance.exists() {
		sc.balance, sc.balancing = located{route, f.date}, f.balance
	}
	return sc.through(route, f.date)
}

// under returns the scope of the measure in a termScoped.
func (sc scope) under(route string, t *term) scope {
	switch {
	case t.condition != nil:
		sc.filters = append(slices.Clone(sc.filters), located{route, t.condition})
	case t.move != nil:
		sc.moves = append(slices.Clone(sc.moves), t.move)
	default:
		return sc.addingUp(route, t, t.args[1:], true)
	}
	return sc.through(route, t)
}

// addingUp returns the scope of a measure that t adds up over all but some dimensions.
func (sc scope) addingUp(route string, t *term, kept []*term, isTotal bool) scope {
	sc.addedUp = true
	sc.kept = locate(route, kept)
	sc.isTotal = sc.isTotal || isTotal
	return sc.through(route, t)
}

// spansDays reports whether a move gathers several periods' rows.
func (sc scope) spansDays() bool {
	return slices.ContainsFunc(sc.moves, func(m *move) bool { return m.function == fnRolling || m.function == fnToDate })
}

// needsPlan reports whether the aggregate reads other rows than those of its own group.
func (sc scope) needsPlan() bool { return sc.isTotal || sc.balance.exists() || len(sc.moves) > 0 }

// site is one term, of the model at a route, in the scope with a path.
type site struct {
	route string
	term  *term
	path  string
}
