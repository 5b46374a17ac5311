package weekcheck

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"slices"
	"time"

	"github.com/kater/kater/engine/base/parallel"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/weekcheck/figures"
	"github.com/kater/kater/engine/weekcheck/periods"
)

// Outcome is how one query's read ended. The zero Outcome is that of a query that needed none.
type Outcome struct {
	Restated periods.Restated
	Failure  string
	// Optional says that the stored periods can answer in spite of the failure.
	Optional bool
}

// scoring is one query's history, lined up with the two periods.
type scoring struct {
	*Check
	query         *Query
	history       *periods.History
	coverage      []periods.Coverage
	before, after int
	// first is the position of the query's first measure in the result.
	first int
	// share is the later period's, as History.Share gives it.
	share float64
}

// Score judges every figure from the stored periods.
func (c *Check) Score(ctx context.Context, job string, outcomes map[int]Outcome) (*Result, Basis, error) {
	r := &Result{Job: job, Title: c.Title, Subject: c.Subject, Connection: c.Plan.Connection, Grain: c.Grain, Zone: c.Connection.Zone.String(), Before: c.Before, After: c.After, Warnings: slices.Clone(c.Warnings)}
	basis := Basis{Method: method}
	for i := range c.Queries {
		q, outcome := &c.Queries[i], outcomes[i]
		if fault := cmp.Or(q.Fault, outcome.Failure); fault != "" {
			// An answer with a failure in it is never given again.
			if basis.FreshUntil = c.Began; !outcome.Optional {
				r.Failures = append(r.Failures, Failure{q.Address, fault})
				continue
			}
			r.Warnings = append(r.Warnings, q.Address+" uses its stored periods, which may have changed since, because it could not be read again: "+fault)
		}
		stamp, err := stampOf(ctx, c.Store, c.Folder(i))
		if err != nil {
			return nil, basis, err
		}
		h, err := c.load(ctx, i, true)
		if err != nil {
			return nil, basis, err
		}
		if until := c.need(i, h).FreshUntil; basis.FreshUntil.IsZero() || !until.IsZero() && until.Before(basis.FreshUntil) {
			basis.FreshUntil = until
		}
		basis.Stamps = append(basis.Stamps, stamp)
		s := &scoring{c, q, h, h.Coverage(c.Connection.Zone), h.Index(c.Before), h.Index(c.After), len(r.Measures), math.NaN()}
		switch {
		case c.Trend != "":
			return r, basis, s.trend(r)
		case h.Period(s.before).ReadAt == 0 || h.Period(s.after).ReadAt == 0:
			basis.FreshUntil = c.Began
			r.Failures = append(r.Failures, Failure{q.Address, "its stored periods are damaged or were replaced. Run the check with --refresh"})
		default:
			s.score(r, outcome.Restated)
		}
	}
	r.rank()
	r.forget()
	r.CheckedAt = time.Now().UTC()
	return r, basis, nil
}

// SeriesKey names a figure. It stays the same from one period to the next.
func SeriesKey(queryKey, field string, row []warehouse.Value) string {
	sum := sha256.Sum256(periods.AppendKey(append(append(make([]byte, 0, 96), field...), 0), row))
	return queryKey + "-" + hex.EncodeToString(sum[:6])
}

// values returns a row's values as they are shown. Once a row has appeared, a period without it is zero for a measure that adds up.
func (s *scoring) values(into []float64, row periods.Row, field, end int) []float64 {
	into = append(into[:0], row.Series(field)[:end]...)
	m := &s.query.History.Measures[field]
	if !m.Accumulates {
		return into
	}
	appeared := false
	for i, v := range into {
		if appeared = appeared || row.Presence[i] != periods.Absent; appeared && math.IsNaN(v) && s.hasValues(i) && (!m.Snapshot || s.history.Periods[i].Parts > 0) {
			into[i] = 0
		}
	}
	return into
}

func (s *scoring) hasValues(i int) bool {
	return s.coverage[i] == periods.Whole || s.coverage[i].Incomplete()
}

func (s *scoring) score(r *Result, restated periods.Restated) {
	h, dimensions := s.history, s.query.History.Dimensions
	s.share = h.Share(s.after, s.coverage)
	for f, m := range s.query.History.Measures {
		measure := Measure{m, s.query.Address, s.query.Key, s.query.Wanted[m.Name], dimensions, s.coverage[s.before], s.coverage[s.after], s.share, math.NaN(), math.NaN()}
		if m.Adds && len(h.Rows) > 0 {
			total := s.values(nil, h.Rows[0], f, s.after+1)
			measure.TotalBefore, measure.TotalAfter = total[s.before], total[s.after]
		}
		r.Measures = append(r.Measures, measure)
	}
	for _, value := range restated.Latest {
		r.Restated = append(r.Restated, Restatement{s.first + value.Field, value})
	}
	r.RestatedCount += restated.Count
	if read := time.UnixMilli(min(h.Periods[s.before].ReadAt, h.Periods[s.after].ReadAt)).UTC(); r.ReadAt.IsZero() || read.Before(r.ReadAt) {
		r.ReadAt = read
	}
	r.Warnings = append(r.Warnings, s.query.leaveOut(h)...)
	s.warn(r)
	watches := s.watched(r)
	const batch = 256
	batches := make([][]Figure, (len(h.Rows)+batch-1)/batch)
	parallel.Each(len(batches), func(b int) {
		scorer, buffer := figures.NewScorer(s.Grain, s.Connection.Zone), make([]float64, 0, len(h.Periods))
		for i := b * batch; i < min((b+1)*batch, len(h.Rows)); i++ {
			row := h.Rows[i]
			for f, m := range s.query.History.Measures {
				_, wanted := s.query.Wanted[m.Name]
				decisions := watches[[2]int{i, f}]
				if len(decisions) > 0 || wanted && s.shown(row) && !(m.NoTotal && len(row.Key) == 0 && len(dimensions) > 0) {
					figure := s.figure(scorer, buffer, row, f)
					figure.Decisions, figure.row = decisions, i
					batches[b] = append(batches[b], figure)
				}
			}
		}
	})
	start := len(r.Figures)
	r.Figures = slices.Concat(append([][]Figure{r.Figures}, batches...)...)
	s.remember(r, r.Figures[start:])
	r.warnOfUnchecked(r.Figures[start:])
	for i := start; i < len(r.Figures) && len(r.Figures[i].Row) == 0; i++ {
		if f := &r.Figures[i]; r.StandsOut(f) && len(dimensions) > 0 && r.Measures[f.Measure].Accumulates {
			f.Drivers = s.drivers(f)
		}
	}
}

// shown reports whether the app shows a row: the query does in either period, or did just before both.
func (s *scoring) shown(row periods.Row) bool {
	if len(row.Key) == 0 || row.Presence[s.after] == periods.Shown || row.Presence[s.before] == periods.Shown {
		return true
	}
	return s.coverage[s.before] != periods.Whole && s.before > 0 && row.Presence[s.before-1] == periods.Shown && row.Presence[s.after] == periods.Absent
}

func (s *scoring) figure(scorer *figures.Scorer, buffer []float64, row periods.Row, field int) Figure {
	values := s.values(buffer, row, field, s.after+1)
	f := Figure{
		Key: SeriesKey(s.query.Key, s.history.Fields[field], row.Key), Measure: s.first + field, Row: row.Key,
		Before: values[s.before], After: values[s.after], Vanished: row.Presence[s.after] == periods.Absent,
		UsualChange: math.NaN(), LastYear: math.NaN(), LastYearBefore: math.NaN(),
	}
	s.blank(values)
	if s.after >= scorer.Year {
		f.LastYear = values[s.after-scorer.Year]
	}
	if s.before >= scorer.Year {
		f.LastYearBefore = values[s.before-scorer.Year]
	}
	if f.Verdict = scorer.Score(values, s.After); !f.Scored {
		if s.query.History.Measures[field].Accumulates && !math.IsNaN(s.share) {
			s.judgeShort(scorer, values, &f)
		}
		return f
	}
	gap := s.after - s.before
	if usual, limit, ok := scorer.ScoreChange(values, s.After, gap, f.Verdict); ok {
		f.UsualChange, f.ChangeLimit = usual, max(limit, (f.High-f.Low)/2, math.SmallestNonzeroFloat64)
		off := math.Abs(values[s.after] - values[s.before] - usual)
		f.Shifted = gap > 1 && off > f.ChangeLimit && !(math.Abs(f.After-f.Before-(f.LastYear-f.LastYearBefore)) < off/2)
	}
	if f.Unusual() || f.Shifted {
		f.Recent = recent(values)
	}
	return f
}

// judgeShort scores a period that lacks some dates for good, but only if its dates hold less than a quarter of what as many others do.
// Days differ too much for a finer verdict, and a row with nothing may only come on the days that are missing.
func (s *scoring) judgeShort(scorer *figures.Scorer, values []float64, f *Figure) {
	values[s.after] = f.After / s.share
	if v := scorer.Score(values, s.After); v.Unusual() && values[s.after]/v.Expected < 0.25 && !f.Vanished {
		f.Verdict, values[s.after] = v, f.After
		f.Recent = recent(values)
	}
}

func recent(values []float64) []float64 {
	return slices.Clone(values[max(0, len(values)-recentPeriods):])
}

// drivers returns the few rows that make most of a total's change.
func (s *scoring) drivers(total *Figure) []Driver {
	var all []Driver
	var buffer []float64
	move := total.After - total.Before
	for _, row := range s.history.Rows[1:] {
		buffer = s.values(buffer, row, total.Measure-s.first, s.after+1)
		if change := orZero(buffer[s.after]) - orZero(buffer[s.before]); change*move > 0 {
			all = append(all, Driver{row.Key, change})
		}
	}
	slices.SortStableFunc(all, func(a, b Driver) int { return cmp.Compare(math.Abs(b.Change), math.Abs(a.Change)) })
	for i, explained := 0, 0.0; i < len(all); i++ {
		if explained += all[i].Change; explained/move >= 0.8 || i == 4 {
			return all[:i+1]
		}
	}
	return all
}

func orZero(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return v
}
