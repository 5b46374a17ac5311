package weekcheck

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/kater/kater/engine/weekcheck/figures"
	"github.com/kater/kater/engine/weekcheck/periods"
)

// This file gives the figures that get a chart their history. A check only copies the values; the usual range is worked out when a chart is drawn.

const (
	// Charted is how many figures that stand out keep their history, and also how many totals.
	Charted = 50
	// chartedInQuery is how many of one query's figures keep it until all are ranked.
	chartedInQuery = 500
)

// blank takes the periods that are not whole out of a series.
func (s *scoring) blank(values []float64) []float64 {
	for i, coverage := range s.coverage[:len(values)] {
		if coverage != periods.Whole {
			values[i] = math.NaN()
		}
	}
	return values
}

// remember sets Past for a query's totals, and for its strongest figures that stand out.
func (s *scoring) remember(r *Result, own []Figure) {
	var wanted []*Figure
	for i := range own {
		if f := &own[i]; len(f.Row) == 0 || r.StandsOut(f) {
			wanted = append(wanted, f)
		}
	}
	weight := func(f *Figure) float64 {
		if len(f.Row) == 0 || len(f.Decisions) > 0 {
			return math.Inf(1)
		}
		return f.Strength()
	}
	if len(wanted) > chartedInQuery {
		slices.SortStableFunc(wanted, func(a, b *Figure) int { return cmp.Compare(weight(b), weight(a)) })
	}
	first := max(0, s.after-recentPeriods-figures.RhythmOf(s.Grain).History)
	for _, f := range wanted[:min(len(wanted), chartedInQuery)] {
		f.Past = slices.Clone(s.blank(s.values(nil, s.history.Rows[f.row], f.Measure-s.first, s.after+1))[first:])
		if f.Scored {
			f.Past[len(f.Past)-1] = f.After
		}
	}
}

// forget drops the history that no chart will show, once the figures are ranked.
func (r *Result) forget() {
	standing, totals := 0, 0
	for i := range r.Figures {
		switch f := &r.Figures[i]; {
		case f.Past == nil:
		case f.MovesWith == "" && r.StandsOut(f) && standing < Charted:
			standing++
		case len(f.Row) == 0 && totals < Charted:
			totals++
		default:
			f.Past = nil
		}
	}
}

// History is a figure's recent periods, ending with the later of the check's two. NaN stands for a number that is not known.
type History struct {
	Periods          []time.Time
	Values, LastYear []float64
	// Low and High are the usual range that a check of each period would have given.
	Low, High []float64
}

// History returns what a figure's chart shows. It is empty for a figure whose history was not kept.
func (r *Result) History(f *Figure) (h History) {
	zone, _ := time.LoadLocation(r.Zone) // the worker loaded it, and both programs hold the same zones
	past, scorer := f.Past, figures.NewScorer(r.Grain, cmp.Or(zone, time.UTC))
	if past == nil {
		past = f.Recent
	}
	first := max(0, len(past)-recentPeriods)
	for first < len(past)-1 && math.IsNaN(past[first]) {
		first++
	}
	for i := first; i < len(past); i++ {
		verdict, lastYear, start := f.Verdict, math.NaN(), r.Grain.Add(r.After, i+1-len(past))
		if i < len(past)-1 {
			verdict = scorer.Score(past[:i+1], start)
		}
		if !verdict.Scored {
			verdict.Low, verdict.High = math.NaN(), math.NaN()
		}
		if i >= scorer.Year {
			lastYear = past[i-scorer.Year]
		}
		h.Periods, h.Values, h.LastYear = append(h.Periods, start), append(h.Values, past[i]), append(h.LastYear, lastYear)
		h.Low, h.High = append(h.Low, verdict.Low), append(h.High, verdict.High)
	}
	return h
}
