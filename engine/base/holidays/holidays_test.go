package holidays

import (
	"fmt"
	"testing"
	"time"
)

func day(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func TestAHolidayIsFoundAndFollowedToTheYearBefore(t *testing.T) {
	for _, c := range []struct {
		country string
		date    time.Time
		want    string
	}{
		{"US", day(2013, 11, 28), "Thanksgiving Day 2012-11-22"},
		{" us", day(2025, 4, 20), "Easter 2024-03-31"},
		{"US", day(2021, 12, 31), "New Year's Day 2021-01-01"},
		{"uk", day(2025, 4, 21), "Easter Monday 2024-04-01"},
	} {
		calendar, err := Of([]string{c.country})
		days := calendar.Between(c.date, c.date.AddDate(0, 0, 1))
		if err != nil || len(days) != 1 {
			t.Fatalf("%s has %v on %s: %v", c.country, days, c.date, err)
		}
		before, _ := days[0].YearBefore()
		if got := fmt.Sprint(days[0].Name, " ", before.Format(time.DateOnly)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestEveryCountryHasNamedHolidaysInAnyYear(t *testing.T) {
	for code, rules := range byCountry {
		for _, year := range []int{1900, 2026, 2200} {
			days := Calendar(rules).Between(day(year, 1, 1), day(year+1, 1, 1))
			if year == 2026 && len(days) < 5 {
				t.Errorf("%s has %d holidays", code, len(days))
			}
			for _, d := range days {
				if before, kept := d.YearBefore(); d.Name == "" || kept && !before.Before(d.Date) {
					t.Errorf("%s: %+v follows %s", code, d, before)
				}
			}
		}
	}
}
