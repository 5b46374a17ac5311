package figures

import (
	"cmp"
	"math"
)

const (
	// MinHistory is the fewest earlier periods that get a score. A shorter series is called new, never normal.
	MinHistory = 8
	// StandsOut is the score from which a figure stands out by default. For well-behaved noise a score is about that many standard deviations.
	StandsOut = 4.0
	// MaxScore is the score of a move that the series' noise cannot explain at all, as when a flat line moves.
	MaxScore = 99.0
)

// Reason says where a verdict's expected value comes from.
type Reason uint8

// The reasons. Stored answers hold their numbers, so a new one goes last.
const (
	// Forecast is the series' level, trend and season.
	Forecast Reason = iota
	// Recurs is a move that came at this time of an earlier year too.
	Recurs
	// Stays is the level to which the series has just moved.
	Stays
	// Returns is the level that the series had before a recent move, or one on the way back to it.
	Returns
	// Monthly is a move that came on this day of earlier months too.
	Monthly
	// Drifting is where the series would be without its drift.
	Drifting
	// Ongoing is what was expected when the series first stood out.
	Ongoing
)

// Verdict is what the scorer makes of a series' newest value.
type Verdict struct {
	// History counts the earlier periods that have a value. The rest is set only when Scored.
	History int
	Scored  bool
	// Score is how unusual the value is, below zero when it is low.
	Score float64
	// Threshold is the score from which the value is unusual. Zero means StandsOut.
	Threshold float64
	// Expected is the nearest ordinary outcome, and Low and High bound the values that would not stand out around it.
	Expected, Low, High float64
	Reason              Reason
	// MatchLag is how far back the move lies that Expected repeats, or 0.
	MatchLag int
	// Relative says that the series varies in proportion to its level.
	Relative bool
	// Pace is what the verdict took the series to grow with, and Length the period's length at that pace, in hours or days.
	Pace   Pace
	Length float64
	// Loading is how much of its siblings' move Expected includes: 1 is all of it, and 0 none.
	Loading float64
	Drift   Drift
	// Since is how many periods back the series first stood out, if it has not come back. Otherwise it is 0.
	Since int
	// Repeats says that an earlier check has told all there is, so this period does not alert.
	Repeats bool

	side float64 // the direction of the move that the period repeats
	twin int     // as in the model
}

// Unusual reports whether the value is far from what the periods before it lead one to expect.
func (v Verdict) Unusual() bool { return math.Abs(v.Score) >= cmp.Or(v.Threshold, StandsOut) }

// Alerts reports whether the period brings news: an unusual value or a drift that no earlier check told of.
func (v Verdict) Alerts() bool { return (v.Unusual() || v.Drift.Periods > 0) && !v.Repeats }

// Direction is -1 for a value or a drift that is low, and otherwise 1.
func (v Verdict) Direction() float64 {
	if v.side != 0 {
		return v.side
	}
	if !v.Unusual() && v.Drift.Periods > 0 {
		return math.Copysign(1, v.Drift.Score)
	}
	return math.Copysign(1, v.Score)
}

// Strength is the size of the score, or of the drift's. It stays under the threshold for a period that only repeats.
func (v Verdict) Strength() float64 {
	strength := max(math.Abs(v.Score), math.Abs(v.Drift.Score))
	if v.Repeats {
		return min(strength, 0.99*cmp.Or(v.Threshold, StandsOut))
	}
	return strength
}
