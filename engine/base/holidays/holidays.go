// Package holidays says which public holidays fall on which days. Days are midnights in UTC, as in package calendar.
package holidays

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rickar/cal/v2"
	"github.com/rickar/cal/v2/aa"
	"github.com/rickar/cal/v2/us"
)

// Calendar is a set of holidays. The nil Calendar has none.
type Calendar []*cal.Holiday

// Day is one holiday in one year.
type Day struct {
	Name string
	Date time.Time
	// Observed says that this is the day off which stands in for a holiday at a weekend.
	Observed bool

	rule *cal.Holiday
}

// easter is in every calendar. It moves trade by weeks, but a Sunday is seldom listed as a public holiday.
var easter = &cal.Holiday{Name: "Easter", Func: cal.CalcEasterOffset}

// Major holds the few holidays that move the most figures.
var Major = Calendar{easter, us.ThanksgivingDay, aa.ChristmasDay, aa.NewYear}

// Of returns the holidays of some countries, given by ISO code in any case.
func Of(countries []string) (Calendar, error) {
	var all Calendar
	for _, country := range countries {
		code := strings.ToUpper(strings.TrimSpace(country))
		if code == "UK" {
			code = "GB"
		}
		rules, found := byCountry[code]
		if !found {
			return nil, fmt.Errorf("there are no holidays for %q. The country codes are %s", country, strings.Join(slices.Sorted(maps.Keys(byCountry)), ", "))
		}
		all = append(all, rules...)
	}
	if len(all) > 0 {
		all = append(all, easter)
	}
	return all, nil
}

// Between lists the holidays from one day up to, but not including, another, in order of date.
func (c Calendar) Between(from, to time.Time) []Day {
	var days []Day
	// A day off may fall in the year before or after its holiday.
	for year := from.AddDate(0, 0, -3).Year(); year <= to.AddDate(0, 0, 3).Year(); year++ {
		for _, rule := range c {
			actual, observed := rule.Calc(year)
			if actual.IsZero() {
				continue
			}
			days = append(days, Day{Name: rule.Name, Date: midnight(actual), rule: rule})
			if !observed.Equal(actual) {
				days = append(days, Day{Name: rule.Name, Date: midnight(observed), Observed: true, rule: rule})
			}
		}
	}
	days = slices.DeleteFunc(days, func(d Day) bool { return d.Date.Before(from) || !d.Date.Before(to) })
	slices.SortStableFunc(days, func(a, b Day) int { return a.Date.Compare(b.Date) })
	return days
}

// YearBefore returns the date of the same holiday a year earlier, if it was kept then.
func (d Day) YearBefore() (date time.Time, kept bool) {
	const slack = 60 * 24 * time.Hour
	about := d.Date.AddDate(-1, 0, 0)
	for year := about.Year() - 1; year <= about.Year()+1; year++ {
		actual, observed := d.rule.Calc(year)
		if d.Observed {
			actual = observed
		}
		if !actual.IsZero() && actual.Sub(about).Abs() < slack {
			return midnight(actual), true
		}
	}
	return time.Time{}, false
}

func midnight(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
}
