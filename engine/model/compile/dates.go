package compile

import (
	"regexp"
	"slices"
	"strings"
	"sync"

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
		spelled := p.spell(route, t)
		dates = stretches().MatchString(spelled) && !p.cycles(spelled)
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

// stretches matches the SQL, with its literals, of a year, a month or another stretch of a date, in the warehouses' own functions.
var stretches = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^((iso)?year|quarter|month(name)?|(year)?week|weekofyear|date|to_date|date_trunc) ?\(|` +
		`^(extract|date_part) ?\(.*\b((iso)?year|quarter|month|week)\b|^(strftime|to_char) ?\(.*(%Y|yyyy)|(::| AS) ?date\)?$`)
})

// partOfYear matches the SQL of a quarter, a month or a week that comes again each year.
var partOfYear = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:(?:extract|date_part) ?\( ?'?)?(quarter|month|week)`)
})

// cycles reports whether a stretch is such a part, and shorter than the periods that are read: then it picks some of each of them.
func (p *past) cycles(spelled string) bool {
	part := partOfYear().FindStringSubmatch(spelled)
	return part != nil && slices.Index(calendar.Grains, calendar.Grain(strings.ToLower(part[1]))) < slices.Index(calendar.Grains, p.grain)
}

// spell returns some of the warehouse's own SQL with its literals, if it has one other argument and that is a date. Otherwise it returns "".
func (p *past) spell(route string, t *term) string {
	if t.kind != termSQL {
		return ""
	}
	spelled, dated := t.text[0], 0
	for i, arg := range t.args {
		switch {
		case arg.level == 0 && arg.kind == termSQL:
			spelled += arg.text[0]
		case p.dates(route, arg):
			dated++
		default:
			return ""
		}
		spelled += t.text[i+1]
	}
	if dated != 1 {
		return ""
	}
	return spelled
}

// withinPeriods matches the SQL of a weekday, a day of the month or an hour of the day.
var withinPeriods = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^'?(iso)?dow\b|^'?(dayofweek|weekday|dayname|dayofmonth)|^(day|hour) ?\(|^(extract|date_part) ?\( ?((iso)?dow|dayofweek\w*|day|hour)\b|^'(%[aAwuH]|D[yY]?)'$`)
})

// lift marks the conditions that only choose a stretch of the comparison date. One that leaves
// out some days or hours of each period is part of what the figure means, and stays.
func (p *past) lift(lifted map[*term]bool, route string, t *term, optionalOnly bool) {
	for _, c := range t.conjuncts() {
		if c.kind == termFilter {
			p.lift(lifted, route, c.args[0], optionalOnly && c.filter.required)
			continue
		}
		only := c.level == levelRow && !optionalOnly
		c.walk(func(t *term) { only = only && (t.kind != termField || p.dates(route, t)) && !p.leavesOut(route, t) })
		lifted[c] = only
	}
}

// leavesOut reports whether a part of a condition on the date makes it pick some days or hours out of others.
func (p *past) leavesOut(route string, t *term) bool {
	switch {
	case slices.Contains([]string{"<>", "!=", "NOT IN", "NOT BETWEEN"}, t.name):
		return true
	case t.name == "NOT":
		return !slices.Contains([]string{"<", ">", "<=", ">="}, t.args[0].bare().name)
	case slices.Contains([]string{opEqual, "<", ">", "<=", ">="}, t.name):
		// The date is held against itself, as in d = last_day(d).
		return !slices.ContainsFunc(t.args, func(arg *term) bool { return arg.level != levelRow })
	case t.kind != termSQL:
		return false
	case t.leadingWord() == "DATE_PART" && len(t.args) == 2 && t.args[0].class == warehouse.ClassText && withinPeriods().MatchString(strings.Trim(t.args[0].text[0], "'")+"("):
		return true
	}
	return withinPeriods().MatchString(t.text[0]) || p.cycles(p.spell(route, t))
}
