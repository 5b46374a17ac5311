package figures

import "math"

// outcome is a value that the series' past makes ordinary, with the shape left out.
type outcome struct {
	value float64
	// doubt is the variance that the outcome adds to the noise's.
	doubt  float64
	reason Reason
}

// outcomes visits each ordinary outcome for the newest period. dates is that period's sameDates.
func (m *model) outcomes(s *Scorer, value float64, dates []repeat, visit func(outcome)) {
	n, variance := len(m.errors), m.noise*m.noise
	errorAt := func(i int) float64 {
		if i < 1 || i >= n || s.YearLength == 0 {
			return math.NaN()
		}
		return m.errors[i]
	}
	// grown returns an earlier move at today's size, since a holiday may take its share of a level that has changed.
	grown := func(i int) float64 {
		if then, now := m.history[i]-m.errors[i], m.level+m.shape; !m.relative && then > m.limit && now > 0 {
			return m.errors[i] * now / then
		}
		return m.errors[i]
	}
	marked := func(e float64) bool { return math.Abs(e) > 0.7*m.limit }
	base := m.level
	last, before := errorAt(n-s.Year), errorAt(n-2*s.Year)
	if known(last) && !marked(last) {
		base += m.echo * last
	}
	// A move that came in both earlier years is due, unless it has just come early.
	twice := marked(last) && last*before > 0 && math.Abs(before) > 0.5*m.limit || marked(before) && last*before > 0 && math.Abs(last) > 0.5*m.limit
	if twice {
		effect := (last + before) / 2
		visit(outcome{m.level + (grown(n-s.Year)+grown(n-2*s.Year))/2, variance/2 + effect*effect/400, Recurs})
		visit(outcome{m.level + effect, variance/2 + (last-before)*(last-before)/8 + effect*effect/400, Recurs})
	}
	if !twice || marked(m.errors[n-1]) {
		visit(outcome{base, 0, Forecast})
	}
	// A holiday falls a period earlier or later from year to year.
	for shift := -1; shift <= 1; shift++ {
		e := errorAt(n - s.Year + shift)
		confirmed := shift == 0 || !known(before)
		for other := -1; other <= 1; other++ {
			earlier := errorAt(n - 2*s.Year + other)
			confirmed = confirmed || marked(earlier) && earlier*e > 0
		}
		came := shift < 0 && marked(m.errors[n-1]) && m.errors[n-1]*e > 0
		if marked(e) && confirmed && !came && (!twice || shift != 0) {
			visit(outcome{m.level + e, variance/2 + e*e/400, Recurs})
			visit(outcome{m.level + grown(n-s.Year+shift), variance/2 + e*e/400, Recurs})
		}
	}
	// Billing runs and holidays keep their dates, whatever the weekday.
	for _, d := range dates {
		for _, sign := range [2]float64{-1, 1} {
			for _, i := range recurring(m.history, d.lags, func(i int) bool { return marked(m.errors[i]) && sign*m.errors[i] > 0 }) {
				e := m.errors[i]
				visit(outcome{m.level + e, variance + e*e/400, d.reason})
				visit(outcome{m.level + grown(i), variance + e*e/400, d.reason})
			}
		}
	}
	// A move that lasted one period last year is not expected to stay now.
	if e := errorAt(n - s.Year - 1); known(m.odd) && (!marked(e) || e*m.errors[n-1] < 0 || lasted(s.x, n-s.Year-1)) {
		visit(outcome{m.odd, variance / 2, Stays})
		if marked(last) {
			visit(outcome{m.odd + last, variance + last*last/400, Recurs})
		}
	}
	// A recovery may take several periods, so any point on the way back is ordinary.
	if now := m.level; known(m.former) {
		if known(m.odd) {
			now = m.odd
		}
		visit(outcome{middle(now, m.transformed(value), m.former), 0, Returns})
	}
	// A steady level lags behind a modest step.
	if a, b, c := m.errors[n-3], m.errors[n-2], m.errors[n-1]; a*b > 0 && b*c > 0 && math.Abs(middle(a, b, c)) > 1.5*m.noise && m.gain < 1 {
		visit(outcome{m.level + middle(a, b, c)*(1-m.gain), 0, Stays})
	}
}

// lasted reports whether the value after position i stayed nearer to it than to the one before.
func lasted(x []float64, i int) bool { return !(math.Abs(x[i+1]-x[i-1]) < math.Abs(x[i+1]-x[i])) }
