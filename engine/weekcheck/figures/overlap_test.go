package figures

import (
	"testing"
	"time"

	"github.com/kater/kater/engine/base/calendar"
)

func TestPeriodsThatOverlapHaveNoTrend(t *testing.T) {
	values := make([]float64, 80)
	for i := range values {
		values[i] = 1000 + float64(i*7%5) - 40*float64(max(i-70, 0))
	}
	for _, overlaps := range []bool{false, true} {
		scorer := NewScorer(calendar.Week, time.UTC)
		v := scorer.Judge(Series{Values: values, Overlaps: overlaps}, len(values)-1, time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC))
		if isTrend := v.Drift.Periods > 0; isTrend == overlaps {
			t.Errorf("with Overlaps %t, the drift is %+v", overlaps, v.Drift)
		}
	}
}
