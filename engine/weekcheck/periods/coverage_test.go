package periods

import (
	"slices"
	"testing"
	"time"

	"github.com/kater/kater/engine/base/calendar"
)

func date(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func weekday(day time.Time) bool {
	return day.Weekday() != time.Saturday && day.Weekday() != time.Sunday
}

// tables says on which days each kind of table has rows.
var tables = map[string]func(time.Time) bool{
	"daily":             func(time.Time) bool { return true },
	"weekdays":          weekday,
	"six days":          func(day time.Time) bool { return day.Weekday() != time.Sunday },
	"weekly":            func(day time.Time) bool { return day.Weekday() == time.Monday },
	"monthly":           func(day time.Time) bool { return day.Day() == 1 },
	"all but Christmas": func(day time.Time) bool { return day.Format("01-02") != "12-25" },
	"working days": func(day time.Time) bool {
		return weekday(day) && !slices.Contains([]string{"01-01", "05-01", "07-14", "11-11", "12-25", "12-26"}, day.Format("01-02"))
	},
}

// read returns the coverage of the periods from one day to another, in a table whose data ends before a third.
func read(grain calendar.Grain, table string, from, to, end time.Time) []Coverage {
	h := &History{Grain: grain, Start: grain.Start(from)}
	h.Periods = slices.Repeat([]Period{{ReadAt: date(2100, 1, 1).UnixMilli()}}, h.Index(to))
	for day := h.Start; day.Before(end); day = day.AddDate(0, 0, 1) {
		if tables[table](day) {
			h.Periods[h.Index(grain.Start(day))].Parts++
		}
	}
	return h.Coverage(time.UTC)
}

func TestALongPeriodWithAllOfItsDatesIsWhole(t *testing.T) {
	t.Parallel()
	for table := range tables {
		for _, grain := range []calendar.Grain{calendar.Month, calendar.Quarter, calendar.Year} {
			for back := range 30 {
				for _, count := range []int{3, 4, 6, 30} {
					if table == "all but Christmas" && count < 30 {
						continue // it takes two Christmases to tell
					}
					to := grain.Add(date(2026, 1, 1), -back)
					if got := read(grain, table, grain.Add(to, -count), to, to); slices.Max(got[1:]) != Whole { // the first may be where the data begins
						t.Fatalf("%s, by %s up to %s: got %v", table, grain, to, got)
					}
				}
			}
		}
	}
}

func TestDataThatHasNotAllComeIsNoFall(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		grain   calendar.Grain
		table   string
		to, end time.Time
		want    Coverage
	}{
		{calendar.Month, "daily", date(2025, 10, 1), date(2025, 9, 30), Partial},
		{calendar.Month, "weekdays", date(2025, 10, 1), date(2025, 9, 30), Partial},
		{calendar.Month, "working days", date(2025, 10, 1), date(2025, 9, 26), Partial},
		{calendar.Month, "six days", date(2025, 10, 1), date(2025, 9, 26), Partial},
		{calendar.Quarter, "monthly", date(2025, 10, 1), date(2025, 9, 1), Partial},
		{calendar.Week, "weekdays", date(2025, 9, 29), date(2025, 9, 26), Partial},
		{calendar.Week, "weekly", date(2025, 9, 29), date(2025, 9, 23), Whole},
		{calendar.Day, "working days", date(2025, 9, 24), date(2025, 9, 23), Awaited}, // a Tuesday
		{calendar.Day, "working days", date(2025, 9, 28), date(2025, 9, 27), Whole},   // a Saturday
	} {
		if got := read(c.grain, c.table, date(2023, 1, 1), c.to, c.end); got[len(got)-1] != c.want {
			t.Errorf("%+v: got %v", c, got[len(got)-1])
		}
	}
}
