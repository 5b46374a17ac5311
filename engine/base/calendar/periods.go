package calendar

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Periods says where a business starts its weeks and its years. The zero value starts them on Monday and in January.
type Periods struct {
	// DaysEarly is how many days before Monday a week starts, from 0 to 6.
	DaysEarly int
	// MonthsLate is how many months after January a year starts, from 0 to 11. Quarters start with it.
	MonthsLate int
}

// Start returns the start of the period that holds t.
func (p Periods) Start(g Grain, t time.Time) time.Time {
	// The first of January 2001 was a Monday.
	known := time.Date(2001, time.January+time.Month(p.MonthsLate), 1, 0, 0, 0, 0, time.UTC)
	if g == Week {
		known = time.Date(2001, time.January, 1-p.DaysEarly, 0, 0, 0, 0, time.UTC)
	}
	return g.StartLike(known, t)
}

// StartLike returns the start of the period that holds t, where another period is known to start at some time.
func (g Grain) StartLike(known, t time.Time) time.Time {
	start := g.Add(known, g.Between(known, t))
	if start.After(t) {
		return g.Add(start, -1)
	}
	return start
}

// ParsePeriods reads the name of the day that starts a week, and of the month that starts a year. Either may be empty, or cut to three letters.
func ParsePeriods(weekStart, yearStart string) (Periods, error) {
	day, isDay := position(cmp.Or(weekStart, "monday"), 7, func(i int) string { return time.Weekday(i).String() })
	if !isDay {
		return Periods{}, fmt.Errorf("week_start is a day of the week, such as sunday, not %q", weekStart)
	}
	month, isMonth := position(cmp.Or(yearStart, "january"), 12, func(i int) string { return time.Month(i + 1).String() })
	if !isMonth {
		return Periods{}, fmt.Errorf("fiscal_year_start is a month, such as february, not %q", yearStart)
	}
	return Periods{DaysEarly: (int(time.Monday) - day + 7) % 7, MonthsLate: month}, nil
}

func position(word string, count int, name func(int) string) (int, bool) {
	for i := range count {
		if strings.EqualFold(word, name(i)) || strings.EqualFold(word, name(i)[:3]) {
			return i, true
		}
	}
	return 0, false
}
