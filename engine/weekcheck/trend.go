package weekcheck

import (
	"math"
	"time"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/weekcheck/periods"
)

func (s *scoring) trend(r *Result) error {
	for _, row := range s.history.Rows {
		for f, m := range s.query.History.Measures {
			if SeriesKey(s.query.Key, m.Name, row.Key) != s.Trend {
				continue
			}
			r.Trend = &Trend{Key: s.Trend, Row: row.Key, Measure: Measure{HistoryMeasure: m, Query: s.query.Address, Dimensions: s.query.History.Dimensions}}
			for i, v := range s.values(nil, row, f, len(s.history.Periods)) {
				// A period that has not ended is no part of the history yet.
				running := i == len(s.history.Periods)-1 && s.coverage[i] != periods.Whole && s.history.At(i).After(s.After)
				if (len(r.Trend.Points) > 0 || !math.IsNaN(v)) && !running && s.hasValues(i) {
					r.Trend.Points = append(r.Trend.Points, Point{s.history.At(i), v, s.coverage[i].Incomplete()})
				}
				if read := time.UnixMilli(s.history.Periods[i].ReadAt).UTC(); read.After(r.ReadAt) {
					r.ReadAt = read
				}
			}
			return nil
		}
	}
	return diag.Errorf("unknown_series", "%s has no figure with the series key %s. Its row or its measure may be gone", s.query.Address, s.Trend)
}

// Trend is one figure's stored history.
type Trend struct {
	Key     string
	Measure Measure
	Row     []warehouse.Value
	Points  []Point
}

// Point is one period of a trend.
type Point struct {
	Period  time.Time
	Value   float64
	Partial bool
}
