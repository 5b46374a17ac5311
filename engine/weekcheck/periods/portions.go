package periods

import (
	"slices"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/model/compile"
)

// An embedded warehouse holds a whole answer in the worker's memory, so a large history is read from it in portions.

const (
	// portionRows is about how many rows one statement returns.
	portionRows = 500_000
	// sampledPeriods is how many of the newest periods are read first, to learn how many rows a period has.
	sampledPeriods = 6
)

// inPortions calls read for each portion of some ranges, the newest first. read returns its number of rows.
// rowsPerPeriod is 0 where it is not known.
func inPortions(grain calendar.Grain, ranges []compile.Range, rowsPerPeriod int, read func([]compile.Range) (int, error)) error {
	count := sampledPeriods
	for {
		if rowsPerPeriod > 0 {
			count = max(portionRows/rowsPerPeriod, 1)
		}
		earlier, portion := cutNewest(grain, ranges, count)
		rows, err := read(portion)
		if err != nil || len(earlier) == 0 {
			return err
		}
		ranges = earlier
		rowsPerPeriod = max(rowsPerPeriod, (rows+count-1)/count)
		// Periods with no rows tell nothing, so the next portion looks further.
		count *= sampledPeriods
	}
}

// cutNewest splits some ranges before their newest periods.
func cutNewest(grain calendar.Grain, ranges []compile.Range, count int) (earlier, newest []compile.Range) {
	for i, r := range slices.Backward(ranges) {
		length := grain.Between(r.From, r.To)
		switch {
		case length == count:
			return ranges[:i], ranges[i:]
		case length > count:
			cut := grain.Add(r.To, -count)
			earlier = append(slices.Clone(ranges[:i]), compile.Range{From: r.From, To: cut})
			return earlier, append([]compile.Range{{From: cut, To: r.To}}, ranges[i+1:]...)
		}
		count -= length
	}
	return nil, ranges
}
