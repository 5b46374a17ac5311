package weekcheck

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	// recentPeriods is how much history a figure that stands out carries.
	recentPeriods = 57
	// mostLeaders is how many of the strongest figures others may be counted under.
	mostLeaders = 200
	// together is the correlation of two figures' past changes from which they count as one.
	together = 0.9
)

// rank orders the figures, and counts each that only repeats a stronger one under that one.
func (r *Result) rank() {
	type key struct {
		at       int
		strength float64
	}
	order := make([]key, len(r.Figures))
	for i := range r.Figures {
		f := &r.Figures[i]
		if order[i] = (key{i, -1}); f.Scored {
			order[i].strength = f.Strength()
		}
		if r.StandsOut(f) {
			order[i].strength += 1000
		}
	}
	slices.SortFunc(order, func(a, b key) int { return cmp.Or(cmp.Compare(b.strength, a.strength), a.at-b.at) })
	ranked := make([]Figure, len(order))
	for i, k := range order {
		ranked[i] = r.Figures[k.at]
	}
	r.Figures = ranked
	var leaders []mover
	for i := 0; i < len(ranked) && r.StandsOut(&ranked[i]); i++ {
		m := moverOf(&ranked[i])
		at := slices.IndexFunc(leaders, func(leader mover) bool { return r.follows(m, leader) })
		switch {
		case at >= 0 && !r.breaches(m.Figure):
			m.MovesWith = leaders[at].Key
			leaders[at].Followers++
		case len(leaders) < mostLeaders:
			leaders = append(leaders, m)
			continue
		}
		m.Recent = nil
	}
}

// mover is a figure that stands out, with its past changes scaled to a length of one.
type mover struct {
	*Figure
	changes []float64
}

func moverOf(f *Figure) mover {
	const fewest = 12
	if len(f.Recent) < fewest+2 {
		return mover{Figure: f}
	}
	changes, seen := make([]float64, recentPeriods-2), 0
	for i, past := 1, f.Recent[:len(f.Recent)-1]; i < len(past); i++ {
		// One incident that two figures shared does not make them one figure.
		if change := past[i] - past[i-1]; !math.IsNaN(change) {
			reach := (f.High - f.Low) / 2
			changes[len(changes)-len(past)+i], seen = max(-reach, min(change, reach)), seen+1
		}
	}
	mean, spread := stat.PopMeanStdDev(changes, nil)
	if seen < fewest || spread <= 1e-6*math.Abs(f.Expected) || spread == 0 {
		return mover{Figure: f}
	}
	floats.AddConst(-mean, changes)
	floats.Scale(1/(spread*math.Sqrt(float64(len(changes)))), changes)
	return mover{f, changes}
}

// follows reports whether a figure's move is the same news as a leader's.
func (r *Result) follows(m, leader mover) bool {
	if !m.Unusual() || !leader.Unusual() {
		return false
	}
	surprise, led := m.After-m.Expected, leader.After-leader.Expected
	sameRow := slices.Equal(m.Row, leader.Row)
	if sameRow && m.After == leader.After && m.Before == leader.Before {
		return true
	}
	alike := surprise / m.Expected / (led / leader.Expected)
	if m.Measure == leader.Measure && len(m.Row) == 0 != (len(leader.Row) == 0) {
		// One of the two is the other's total: the row made most of its move, or every row moved as it did.
		share := surprise / led
		if len(m.Row) == 0 {
			share = led / surprise
		}
		if r.Measures[m.Measure].Adds && share >= 0.6 || len(m.Row) > 0 && alike > 0.67 && alike < 1.5 {
			return true
		}
	}
	if m.changes == nil || leader.changes == nil || math.Abs(alike) < 0.5 || math.Abs(alike) > 2 {
		return false
	}
	correlation := floats.Dot(m.changes, leader.changes)
	return math.Abs(correlation) >= together && correlation*surprise*led > 0
}
