package figures

import "math"

// model is a history split into a shape that repeats, a level that moves, and noise.
// Its values are logarithms when relative is set.
type model struct {
	relative bool
	history  []float64
	// shape is the trend and the seasons at the newest period, which the smoother's levels leave out.
	shape float64
	smoother
	// errors holds the error of the forecast for each earlier period.
	errors []float64
	// noise is the standard deviation of an ordinary error, and limit the largest error that is ordinary.
	noise, limit float64
	// echo is the share of last year's small errors that comes again.
	echo float64
}

// smoothings are the ways of following a level that compete on each series, from steady to a random walk.
var smoothings = [...]smoother{{gain: 0.08}, {gain: 0.25}, {gain: 0.55}, {gain: 1}, {gain: 0.5, slopeGain: 0.12}}

func (s *Scorer) fit(history []float64, about summary) *model {
	n := len(history)
	m := &model{relative: s.growsWithLevel(history, about), history: history}
	x := sized(&s.x, n)
	if copy(x, history); m.relative {
		for i, v := range x {
			if x[i] = math.NaN(); v > 0 {
				x[i] = math.Log(v)
			}
		}
	}
	m.shape = s.removeCycle(x)
	shape, spread, parameters := s.removeSeason(x)
	m.shape += shape
	// Rounding in the values themselves is the least noise there can be.
	least := 1e-9 * max(math.Abs(about.least), math.Abs(about.most))
	if m.relative {
		least = 1e-9
	}
	best := math.Inf(1)
	for _, candidate := range smoothings {
		trial := sized(&s.trial, n)
		if loss := candidate.follow(x, max(2.7*spread, least), trial); loss < best {
			best, m.smoother, m.errors = loss, candidate, trial
			s.trial, s.errors = s.errors, s.trial
		}
	}
	m.measureNoise(s, about.count, parameters)
	if about.whole && m.noise > least && !m.relative {
		least = 0.4
	}
	m.noise = max(m.noise, least)
	m.limit = max(m.limit, StandsOut*least)
	return m
}

// growsWithLevel reports whether a positive series' changes are larger where its level is higher.
func (s *Scorer) growsWithLevel(history []float64, about summary) bool {
	if about.notPositive*20 > about.count || about.least < 0 || about.most < 1.3*about.least || about.whole && about.most < 60 {
		return false
	}
	// The scale under which the changes are likelier wins. Medians of threes keep incidents out of the levels.
	var plain, relative, levels, count float64
	product := 1.0
	for i := 2; i < len(history); i++ {
		a, b, c := history[i-2], history[i-1], history[i]
		level := middle(a, b, c)
		if !(a > 0 && b > 0 && c > 0) {
			continue
		}
		change := smaller(math.Abs(c-b), math.Abs(b-a))
		plain, relative, count = plain+change, relative+change/level, count+1
		if product *= level / about.most; product < 1e-200 {
			levels, product = levels+math.Log(product), 1
		}
	}
	levels += math.Log(product) + count*math.Log(about.most)
	// Business figures mostly vary in proportion, so a tie goes that way.
	return count >= MinHistory-2 && plain > 0 && count*math.Log(relative/plain)+levels < 0.5
}

// smoother follows a level. A value far from it moves nothing until the next one confirms it.
type smoother struct {
	gain, slopeGain float64

	level, slope float64
	// odd is the last value if it was far from the level; former is the level before a recent shift. Either may be NaN.
	odd, former float64
}

// recent is for how many periods a return to the former level is ordinary.
const recent = 4

// follow runs over x, writes each forecast's error, and returns their sum with the wild ones capped at far.
func (m *smoother) follow(x []float64, far float64, errors []float64) (loss float64) {
	level, slope, odd, former, shifted := opening(x), 0.0, math.NaN(), math.NaN(), 0
	for i, v := range x {
		level += slope
		e := v - level
		if size := math.Abs(e); size <= far {
			errors[i], loss, level, slope, odd = e, loss+size, level+m.gain*e, slope+m.slopeGain*e, math.NaN()
			continue
		}
		switch {
		case !known(v):
			errors[i] = v
			continue
		case i-shifted <= recent && math.Abs(v-former) <= far:
			e, level, former, odd = v-former, former, math.NaN(), math.NaN()
		case math.Abs(v-odd) < math.Abs(e):
			if e, former, shifted, level = v-odd, level, i, v; math.Abs(e) <= far {
				level -= (1 - m.gain) * e / 2
			}
			odd = math.NaN()
		default:
			odd = v
		}
		errors[i], loss = e, loss+far
	}
	if len(x)-shifted > recent {
		former = math.NaN()
	}
	m.level, m.slope, m.odd, m.former = level+slope, slope, odd, former
	return loss
}

// opening returns the median of the first three values.
func opening(x []float64) float64 {
	var first [3]float64
	n := 0
	for i := 0; i < len(x) && n < len(first); i++ {
		if known(x[i]) {
			first[n], n = x[i], n+1
		}
	}
	return middle(first[0], first[1], first[2])
}

// measureNoise sets noise, limit and echo from the errors.
func (m *model) measureNoise(s *Scorer, count, parameters int) {
	sizes := sized(&s.tmp, len(m.errors))[:0]
	for _, e := range m.errors[1:] {
		if known(e) {
			sizes = append(sizes, math.Abs(e))
		}
	}
	// The tail ignores the three largest errors and 4% of the rest, which leaves old incidents out.
	tailAt := max(len(sizes)-4-len(sizes)/25, len(sizes)*2/3)
	tail := nth(sizes, tailAt)
	rough := nth(sizes[:tailAt+1], len(sizes)*2/3) / normal67
	// Later errors weigh more, and the latest can only widen the noise.
	var sum, weights, lately, late, echoed, echoes float64
	fade := 1 - 1/float64(s.History/3+1)
	for i := 1; i < len(m.errors); i++ {
		e := m.errors[i]
		if sum, weights = sum*fade, weights*fade; !(math.Abs(e) <= 3.5*rough) {
			continue
		}
		if sum, weights = sum+e*e, weights+1; i >= len(m.errors)-13 {
			lately, late = lately+e*e, late+1
		}
		if s.YearLength > 0 && i >= s.Year && math.Abs(m.errors[i-s.Year]) <= 3.5*rough {
			echoed, echoes = echoed+e*m.errors[i-s.Year], echoes+1
		}
	}
	variance := max(sum/weights, 0.6*lately/max(late, 1))
	if share := echoed / echoes / (sum / weights); share*math.Sqrt(echoes) > 3 {
		m.echo = min(share, 0.9)
	}
	// The shape was fitted to these same values, so they flatter it.
	m.noise = math.Sqrt(variance * (1 - m.echo*m.echo) * (1 + float64(parameters)/float64(count)))
	m.limit = max(3.8*m.noise*caution(count), heavyTail*tail)
}

// heavyTail times the tail's error is the limit, where that is more than the noise alone gives.
const heavyTail = 1.95

// caution widens a limit for how little a short history says of its noise.
func caution(count int) float64 { return 1 + 3.2/float64(count-2) }
