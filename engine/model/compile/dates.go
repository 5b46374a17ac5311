package compile

import (
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/warehouse"
)

// This file tells which of a query's expressions only choose a stretch of the comparison date.

func (p *past) isDate(id string) bool { return id == p.dateID }

// dates reports whether an expression is the comparison date, or a period of it.
func (p *past) dates(route string, t *term) bool {
	dates, _ := p.dating(route, t)
	return dates
}

// dating is dates, and also says whether such an expression goes through a function of the warehouse's own.
func (p *past) dating(route string, t *term) (dates, native bool) {
	switch t = t.bare(); {
	case t.name == opPeriod:
		return p.dating(route, t.args[0])
	case t.kind != termField:
		input := onlyInput(t)
		dates = input != nil && p.namesStretch(t) && p.dates(route, input)
		return dates, dates
	case p.isDate(identity(route, t)):
		return true, false
	}
	route, f := origin(route, t)
	if f.expr == nil || f.Role != Dimension {
		return false, false
	}
	return p.dating(route, f.expr)
}

// onlyInput returns the one argument of some plain SQL that is not a constant, or nil.
func onlyInput(t *term) *term {
	varying := slices.DeleteFunc(slices.Clone(t.args), func(arg *term) bool { return arg.level == 0 })
	if t.kind != termSQL || len(varying) != 1 {
		return nil
	}
	return varying[0]
}

// extractors gives the date part that each function takes from a date.
var extractors = map[string]calendar.Grain{
	"YEAR": calendar.Year, "ISOYEAR": calendar.Year, "YEARWEEK": calendar.Year, "QUARTER": calendar.Quarter,
	"MONTH": calendar.Month, "MONTHNAME": calendar.Month, "WEEK": calendar.Week, "WEEKOFYEAR": calendar.Week,
}

// namesStretch reports whether a cast or a call gives one value for each stretch of a date, such as its day or its month.
func (p *past) namesStretch(t *term) bool {
	part := extractors[t.call]
	switch t.call {
	case "DATE", "TO_DATE", "DATE_TRUNC":
		return true
	case "STRFTIME", "TO_CHAR":
		return slices.ContainsFunc(t.args, formatsYear)
	case "EXTRACT", "DATE_PART":
		part = calendar.Grain(t.part)
	}
	// A quarter, a month or a week comes again each year, so one that is shorter than the periods picks some of each.
	length := slices.Index(calendar.Grains, part)
	wholePeriods := length >= slices.Index(calendar.Grains, calendar.Week) && length >= slices.Index(calendar.Grains, p.grain)
	return wholePeriods || t.name == opCast && t.class() == warehouse.ClassDate
}

// formatsYear reports whether a term is a date format that writes the year.
func formatsYear(t *term) bool {
	return strings.Contains(t.value, "%Y") || strings.Contains(strings.ToUpper(t.value), "YYYY")
}

// steadyFunctions never turn back as their date moves on, when their other arguments are constants.
var steadyFunctions = []string{
	"DATEADD", "DATE_ADD", "DATE_SUB", "TIMESTAMPADD", "ADD_MONTHS", "DATEDIFF", "DATE_DIFF", "TIMESTAMPDIFF", "AGE", "EPOCH",
	"LAST_DAY", "CONVERT_TIMEZONE", "TIMEZONE", "TIME_BUCKET", "DATE", "TO_DATE", "DATE_TRUNC", "COALESCE",
}

// followsDate reports whether an expression moves steadily with the comparison date, so that a range of its values is a range of dates.
func (p *past) followsDate(route string, t *term) bool {
	if t = t.bare(); p.dates(route, t) {
		return true
	}
	if t.kind == termField {
		route, f := origin(route, t)
		return f.expr != nil && f.Role == Dimension && p.followsDate(route, f.expr)
	}
	steady := slices.Contains(steadyFunctions, t.call) || slices.Contains([]string{"+", "-", "AT TIME ZONE", opPeriod}, t.name) ||
		t.name == opCast && t.class().Temporal() || t.part == "epoch" || p.namesStretch(t)
	input := onlyInput(t)
	return steady && input != nil && p.followsDate(route, input)
}

// choosesRange reports whether a condition is known to do nothing but choose ranges of the comparison date.
func (p *past) choosesRange(route string, t *term) bool {
	t = t.bare()
	varying := slices.DeleteFunc(slices.Clone(t.args), func(arg *term) bool { return arg.level == 0 })
	switch {
	case t.kind == termField:
		route, f := origin(route, t)
		return f.expr != nil && f.Role == Dimension && p.choosesRange(route, f.expr)
	case t.name == opAnd, t.name == "OR", t.kind == termFilter:
		return !slices.ContainsFunc(varying, func(arg *term) bool { return !p.choosesRange(route, arg) })
	case t.name == "NOT":
		// What is left beside a bound is a range, and what is left beside some days is not.
		return slices.Contains([]string{"<", ">", "<=", ">="}, t.args[0].bare().name) && p.choosesRange(route, t.args[0])
	case slices.Contains([]string{opEqual, "<", ">", "<=", ">=", "BETWEEN", "IN", "IS", "LIKE"}, t.name):
		return len(varying) == 1 && p.followsDate(route, varying[0])
	}
	return false
}

// lift marks the conditions that only choose a stretch of the comparison date. Any other, such as one that leaves
// out some days or hours of each period, is part of what the figure means, and stays.
func (p *past) lift(lifted map[*term]bool, route string, t *term, optionalOnly bool) {
	for _, c := range t.conjuncts() {
		if c.kind == termFilter {
			p.lift(lifted, route, c.args[0], optionalOnly && c.filter.required)
			continue
		}
		lifted[c] = c.level == levelRow && !optionalOnly && p.choosesRange(route, c)
	}
}
