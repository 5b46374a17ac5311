// Package figures judges whether the newest value of a series is unusual.
//
// It forecasts each value from those before it, learns the series' own noise from
// how wrong those forecasts were, and scores the newest value by its distance from the
// nearest outcome that the series' past makes ordinary. docs/week-check.md gives the method.
package figures

import (
	"math"
	"time"

	"github.com/kater/kater/engine/base/calendar"
)

const (
	// MinHistory is the fewest earlier periods that get a score. A shorter series is called new, never normal.
	MinHistory = 8
	// StandsOut is the score from which a figure stands out. For well-behaved noise a score is about that many standard deviations.
	StandsOut = 4.0
	// MaxScore is the score of a move that the series' noise cannot explain at all, as when a flat line moves.
	MaxScore = 99.0
)

// Reason says which ordinary outcome a value is nearest to.
type Reason uint8

// The reasons.
const (
	// Forecast is the series' level, trend and season.
	Forecast Reason = iota
	// Recurs is a move that came at this time last year too.
	Recurs
	// Stays is the level to which the series has just moved.
	Stays
	// Returns is the level that the series had before a recent move, or one on the way back to it.
	Returns
	// Monthly is a move that came on this day of earlier months too.
	Monthly
)

// Verdict is what the scorer makes of a series' newest value.
type Verdict struct {
	// History counts the earlier periods that have a value. The rest is set only when Scored.
	History int
	Scored  bool
	// Score is how unusual the value is, below zero when it is low.
	Score float64
	// Expected is the nearest ordinary outcome, and Low and High bound the values that would not stand out around it.
	Expected, Low, High float64
	Reason              Reason
	// Relative says that the series varies in proportion to its level.
	Relative bool
	// Pace is what the verdict took the series to grow with, and Length the period's length at that pace, in hours or days.
	Pace   Pace
	Length float64
}

// Unusual reports whether the value stands out.
func (v Verdict) Unusual() bool { return math.Abs(v.Score) >= StandsOut }

// Rhythm is the cycles that a grain's series may have, in periods. Zero means none.
type Rhythm struct {
	// Year is how far back the same period of last year lies, and YearLength is a year's true length.
	Year       int
	YearLength float64
	// Cycle is the length of a week, where a week holds several periods.
	Cycle int
	// History is how many earlier periods a score draws on.
	History int
}

// Step is how far back a period's like lies: the same weekday or hour of the week, or else the period before.
func (r Rhythm) Step() int { return max(r.Cycle, 1) }

// RhythmOf returns a grain's rhythm. Last year's day or week is 364 days back, so it falls on the same weekday.
func RhythmOf(grain calendar.Grain) Rhythm {
	switch grain {
	case calendar.Hour:
		return Rhythm{Year: 364 * 24, Cycle: 7 * 24, History: 8 * 7 * 24}
	case calendar.Day:
		return Rhythm{Year: 364, YearLength: 365.25, Cycle: 7, History: 2*364 + 28}
	case calendar.Week:
		return Rhythm{Year: 52, YearLength: 365.25 / 7, History: 157}
	case calendar.Month:
		return Rhythm{Year: 12, YearLength: 12, History: 60}
	case calendar.Quarter:
		return Rhythm{Year: 4, YearLength: 4, History: 32}
	}
	return Rhythm{Year: 1, History: 15}
}

// Scorer scores series of one rhythm. It reuses its buffers, so each goroutine needs its own.
type Scorer struct {
	Rhythm
	grain                                      calendar.Grain
	zone                                       *time.Location
	bases                                      map[int]*basis
	lengths                                    lengths
	likely                                     [paces]Pace
	x, changes, errors, trial, even, open, tmp []float64
}

// NewScorer returns a scorer for a grain's periods in a time zone.
func NewScorer(grain calendar.Grain, zone *time.Location) *Scorer {
	return &Scorer{Rhythm: RhythmOf(grain), grain: grain, zone: zone, bases: map[int]*basis{}}
}

func known(v float64) bool { return v-v == 0 }

func sized(buffer *[]float64, n int) []float64 {
	if cap(*buffer) < n {
		*buffer = make([]float64, n)
	}
	return (*buffer)[:n]
}

// Score judges a series' last value, that of the period which starts at last, against those before it.
// NaN marks a period with no usable value.
func (s *Scorer) Score(series []float64, last time.Time) (mildest Verdict) {
	series = series[max(0, len(series)-1-s.History):]
	for len(series) > 1 && !known(series[0]) {
		series = series[1:]
	}
	series = s.opened(series)
	for i, pace := range s.likelyPaces(series, last) {
		if v := s.score(s.evened(series, last, pace), last); i == 0 || math.Abs(v.Score) < math.Abs(mildest.Score) {
			v.Pace, v.Length = pace, s.lengthsTo(last, 1)[0][pace]
			mildest = v
		}
	}
	return mildest
}

func (s *Scorer) score(series []float64, last time.Time) Verdict {
	history, value := series[:len(series)-1], series[len(series)-1]
	about := describe(history)
	v := Verdict{History: about.count}
	if v.Scored = about.count >= MinHistory && known(value); !v.Scored {
		return v
	}
	m := s.fit(history, about)
	v.Relative = m.relative
	nearest := math.Inf(1)
	dates := s.sameDates(last)
	m.outcomes(s, value, dates, func(o outcome) {
		judge := m.judge(o, about, value)
		if score := judge.score(value); math.Abs(score) < nearest {
			nearest = math.Abs(score)
			v.Score, v.Expected, v.Reason = max(-MaxScore, min(score, MaxScore)), judge.expected, o.reason
			v.Low, v.High = judge.bounds()
		}
	})
	// A logarithm cannot tell of the day on which a business is shut each year.
	for _, d := range dates {
		if value == 0 && v.Unusual() && len(recurring(history, d.lags, func(i int) bool { return history[i] == 0 })) > 0 {
			v.Score, v.Expected, v.Low, v.Reason = 0, 0, 0, d.reason
		}
	}
	// The noise of a series that is often zero says nothing of the size of its other values.
	if high := 1.5 * about.most; about.intermittent() && value >= 0 && v.High < high {
		v.Score, v.Low, v.High = min(max(v.Score, 0), StandsOut*value/high), 0, high
	}
	if about.least >= 0 {
		v.Expected, v.Low = max(v.Expected, 0), max(v.Low, 0)
	}
	return v
}

// summary is what one pass over a history shows.
type summary struct {
	count, notPositive int
	// starts counts the times that a value above zero followed a zero.
	starts      int
	least, most float64
	whole       bool
}

// intermittent reports whether a series keeps coming back from zero, as a rare customer's orders do.
func (s summary) intermittent() bool {
	return s.least == 0 && s.starts >= 2 && 2*s.notPositive >= s.count
}

func describe(history []float64) summary {
	about := summary{least: math.Inf(1), most: math.Inf(-1), whole: true}
	for i, v := range history {
		if !known(v) {
			continue
		}
		if i > 0 && v > 0 && history[i-1] == 0 {
			about.starts++
		}
		if about.count++; v <= 0 {
			about.notPositive++
		}
		if v < about.least {
			about.least = v
		}
		if v > about.most {
			about.most = v
		}
		about.whole = about.whole && v == float64(int64(v))
	}
	return about
}

// ScoreChange judges the change over the last gap periods against the series' earlier changes over as many.
// It follows the verdict on the series' last value: in a relative series, changes count as shares of where they began.
func (s *Scorer) ScoreChange(series []float64, last time.Time, gap int, v Verdict) (usual, limit float64, ok bool) {
	before := series[max(len(series)-1-gap, 0)]
	series = s.evened(series[max(0, len(series)-1-s.History-gap):], last, v.Pace)
	changes := sized(&s.tmp, len(series))[:0]
	// A Monday's change is held against other Mondays'.
	first, step := gap, s.Step()
	// One period's changes are summed up by the latest 52.
	if gap == 1 {
		first = max(1, len(series)-1-52*step)
	}
	start := series[max(len(series)-1-gap, 0)]
	for i := len(series) - 1 - (gap+step-1)/step*step; i >= first; i -= step {
		change := series[i] - series[i-gap]
		if v.Relative && start > 0 {
			change *= start / series[i-gap]
		}
		if known(change) {
			changes = append(changes, change)
		}
	}
	if len(changes) < MinHistory-1 {
		return 0, 0, false
	}
	usual = quantile(changes, 0.5)
	for i := range changes {
		changes[i] = math.Abs(changes[i] - usual)
	}
	// The two periods' lengths make part of the change.
	if known(start - before) {
		usual += start - before
	}
	// Changes over many periods overlap, so there are fewer independent ones than it seems.
	return usual, quantile(changes, 0.8) / normal80 * StandsOut * caution(max(len(changes)*step/max(gap, step), 4)), true
}
