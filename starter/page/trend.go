package page

import (
	"math"
	"slices"
	"time"

	"github.com/kater/kater/engine/model/chart"
	"github.com/kater/kater/engine/weekcheck"
)

// Trend is one figure's whole history.
type Trend struct {
	*weekcheck.Result
	Plot chart.Plot
	Rows []TrendRow
}

// TrendRow is one period, with when it was read from the warehouse.
type TrendRow struct {
	Row
	ReadAt time.Time
}

// ForTrend arranges a trend, with its newest period first.
func ForTrend(site Site, r *weekcheck.Result) Page[Trend] {
	t, title, format := Trend{Result: r}, r.Trend.Measure.Title(r.Trend.Row), r.Trend.Measure.Format(r.Trend.Row)
	var periods []time.Time
	var values []float64
	previous := math.NaN()
	for _, p := range r.Trend.Points {
		row := Row{Name: PeriodName(r.Grain, p.Period), After: format.Float(p.Value), Change: weekcheck.Move(format, previous, p.Value)}
		if previous = p.Value; p.Partial {
			row.Note, p.Value = "partial", math.NaN()
		}
		periods, values, t.Rows = append(periods, p.Period), append(values, p.Value), append(t.Rows, TrendRow{Row: row, ReadAt: p.ReadAt})
	}
	slices.Reverse(t.Rows)
	spec := periodSpec("History of "+title, r.Grain, periods, format)
	spec.Series = []chart.Series{{Name: title, Class: "s0", Values: values}}
	t.Plot = chart.Draw(spec)
	return Page[Trend]{site, "trend", title, "/", t}
}
