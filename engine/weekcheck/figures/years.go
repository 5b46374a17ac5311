package figures

import (
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/base/holidays"
)

// This file pairs each period with its match of a year before.

// Match is the period of the year before that a period is compared with.
type Match struct {
	// Lag is how many periods back the match lies. It is 0 when that period held a holiday which this one lacks.
	Lag int
	// Holiday names the holiday that both periods hold, and HolidayLag is how far back it came. Only for a month or a quarter can that differ from Lag.
	Holiday    string
	HolidayLag int
	// Moved says that a holiday has entered or left the period since its match.
	Moved bool
}

// Matches pairs each of n periods, from the one that starts at first. Days and weeks that hold a holiday, or lie next to one, follow that holiday.
func Matches(grain calendar.Grain, days holidays.Calendar, first time.Time, n int) []Match {
	year := RhythmOf(grain).Year
	matches := make([]Match, n)
	for i := range matches {
		matches[i].Lag = year
	}
	if grain == calendar.Hour || grain == calendar.Year {
		return matches
	}
	position := func(date time.Time) int { return grain.Between(first, grain.StartLike(first, date)) }
	inside := func(i int) bool { return i >= 0 && i < n }
	held, lags := map[int]bool{}, map[int]int{}
	for _, day := range days.Between(grain.Add(first, -year-1), grain.Add(first, n+year/4+1)) {
		if day.Observed && grain != calendar.Day {
			continue
		}
		i := position(day.Date)
		held[i] = true
		earlier, kept := day.YearBefore()
		if !kept {
			continue
		}
		lag := i - position(earlier)
		if left := i - lag + year; lag != year && inside(left) {
			matches[left].Moved = true
		}
		// Of several holidays in a month, the one that moved is the one to follow.
		if lags[i] == 0 || grain.Months() > 0 && lag != year {
			lags[i] = lag
			if inside(i) {
				matches[i].Holiday, matches[i].HolidayLag = day.Name, lag
			}
		}
	}
	for i := range matches {
		m := &matches[i]
		switch {
		case grain.Months() > 0:
			m.Moved = m.Moved || m.Holiday != "" && m.HolidayLag != year
			continue
		case m.Holiday != "":
			m.Lag, m.Moved = m.HolidayLag, false
			continue
		case grain == calendar.Week && lags[i+1] != 0:
			m.Lag = lags[i+1]
		case grain == calendar.Week && lags[i-1] != 0:
			m.Lag = lags[i-1]
		}
		if held[i-m.Lag] {
			m.Lag = 0
		}
	}
	return matches
}

// years holds the matches of a run of periods.
type years struct {
	first   time.Time
	matches []Match
}

// widelyKept stands in for a calendar that was not given, to tell when a yearly move may have slipped to another period.
var widelyKept, _ = holidays.Of([]string{"US", "GB"})

// matchesTo returns the matches of the n periods that end with the one which starts at last.
func (s *Scorer) matchesTo(last time.Time, n int) []Match {
	end := s.grain.Between(s.years.first, last) + 1
	if end < n || end > len(s.years.matches) {
		// The margin lets nearby periods use the same run.
		margin := 2 * s.Memory
		end = max(n, s.History+1) + margin
		s.years = years{first: s.grain.Add(last, 1-end)}
		s.years.matches = s.match(s.years.first, end+margin)
	}
	return s.years.matches[end-n : end]
}

func (s *Scorer) match(first time.Time, n int) []Match {
	if len(s.Holidays) > 0 {
		return Matches(s.grain, s.Holidays, first, n)
	}
	matches := Matches(s.grain, holidays.Major, first, n)
	for i, wide := range Matches(s.grain, widelyKept, first, n) {
		matches[i].Moved = matches[i].Moved || wide.Moved && matches[i].Holiday == ""
	}
	return matches
}
