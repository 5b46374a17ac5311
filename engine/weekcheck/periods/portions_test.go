package periods

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/model/compile"
)

func TestPortionsCoverEachPeriodOnceAndStaySmall(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2026, 1, 1+n, 0, 0, 0, 0, time.UTC) }
	ranges := []compile.Range{{From: day(0), To: day(50)}, {From: day(60), To: day(61)}, {From: day(70), To: day(100)}}
	for _, c := range []struct{ perPeriod, known, statements int }{{10, 0, 2}, {10, 10, 1}, {portionRows / 20, 0, 5}, {0, 0, 3}} {
		seen, statements := map[time.Time]int{}, 0
		err := inPortions(calendar.Day, ranges, c.known, func(portion []compile.Range) (rows int, err error) {
			statements++
			for _, r := range portion {
				for d := r.From; d.Before(r.To); d = d.AddDate(0, 0, 1) {
					seen[d]++
					rows += c.perPeriod
				}
			}
			if rows > portionRows {
				t.Errorf("%+v: one statement has %d rows", c, rows)
			}
			return rows, nil
		})
		if err != nil || len(seen) != 81 || slices.Max(slices.Collect(maps.Values(seen))) != 1 || statements != c.statements {
			t.Errorf("%+v: %d statements read %d days: %v", c, statements, len(seen), err)
		}
	}
}
