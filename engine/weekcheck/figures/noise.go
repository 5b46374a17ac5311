package figures

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// This file learns how much a series varies when nothing happens to it.

const (
	// sigmas times the noise is the largest ordinary error.
	sigmas = 3.5
	// heavyTail times the tail's error is the limit, where that is more than the noise alone gives.
	heavyTail = 1.95
	// recent is how many periods an incident lasts after its latest wild error. So long, a return to the former level is ordinary.
	recent = 4
)

// caution widens a limit for how little a short history says of its noise.
func caution(count int) float64 { return 1 + 3.2/float64(count-2) }

// growsWithLevel reports whether a positive series' changes are larger where its level is higher.
func (s *Scorer) growsWithLevel(history []float64, about summary) bool {
	if about.notPositive*20 > about.count || about.least < 0 || about.most < 1.3*about.least || about.whole && about.most < 60 {
		return false
	}
	// Even noise competes with noise that grows as the level's root, the least growth that matters. The likelier wins.
	plain, rooted := sized(&s.tmp, len(history))[:0], sized(&s.changes, len(history))[:0]
	roots, product := 0.0, 1.0
	for i := 2; i < len(history); i++ {
		a, b, c := history[i-2], history[i-1], history[i]
		if !(a > 0 && b > 0 && c > 0) {
			continue
		}
		// Medians of threes keep incidents out of the levels.
		change, root := smaller(math.Abs(c-b), math.Abs(b-a)), math.Sqrt(middle(a, b, c)/about.most)
		plain, rooted = append(plain, change), append(rooted, change/root)
		if product *= root; product < 1e-100 {
			roots, product = roots+math.Log(product), 1
		}
	}
	// Business figures mostly vary in proportion, so a near tie goes that way.
	return len(plain) >= MinHistory-2 && float64(len(plain))*math.Log(cappedSum(rooted)/cappedSum(plain))+roots+math.Log(product) < 2
}

// cappedSum adds up sizes with none counted as more than a few times their mean, so that a crash decides nothing.
func cappedSum(sizes []float64) (sum float64) {
	most := 2.5 * floats.Sum(sizes) / float64(len(sizes))
	for _, size := range sizes {
		sum += smaller(size, most)
	}
	return sum
}

// measureNoise sets noise, limit and echo from the errors. The shape was fitted to these same values, so they
// flatter it: optimism is how much larger the variance of a fresh error is.
func (m *model) measureNoise(s *Scorer, count int, optimism float64) {
	sizes := m.sizes(s, math.Inf(1))
	rough := nth(sizes, len(sizes)*2/3) / normal67
	// The tail ignores the three largest incidents and 4% of the errors.
	tail := nth(m.sizes(s, 3*rough), max(len(sizes)-4-len(sizes)/25, len(sizes)*2/3))
	// Later errors weigh more, and the latest can only widen the noise.
	var sum, weights, lately, late, echoed, echoes float64
	fade := 1 - 1/float64(s.History/3+1)
	for i := 1; i < len(m.errors); i++ {
		e := m.errors[i]
		if sum, weights = sum*fade, weights*fade; !(math.Abs(e) <= 3.5*rough) {
			continue
		}
		square := smaller(e*e, 2.5*2.5*rough*rough)
		if sum, weights = sum+square, weights+1; i >= len(m.errors)-13 {
			lately, late = lately+square, late+1
		}
		if s.YearLength > 0 && i >= s.Year && math.Abs(m.errors[i-s.Year]) <= 3.5*rough {
			echoed, echoes = echoed+e*m.errors[i-s.Year], echoes+1
		}
	}
	variance := max(sum/weights, 0.6*lately/max(late, 1))
	if share := echoed / echoes / (sum / weights); share*math.Sqrt(echoes) > 3 {
		m.echo = min(share, 0.9)
	}
	m.noise = math.Sqrt(variance * (1 - m.echo*m.echo) * optimism)
	m.limit = max(sigmas*m.noise*caution(count), heavyTail*tail)
}

// sizes lists how large the errors were. Those above wild that follow each other closely are one incident, and only the first counts.
func (m *model) sizes(s *Scorer, wild float64) []float64 {
	sizes, latest := sized(&s.tmp, len(m.errors))[:0], -recent-1
	for i, e := range m.errors[1:] {
		if !known(e) {
			continue
		}
		size := math.Abs(e)
		if size > wild {
			if i-latest <= recent {
				size = 0
			}
			latest = i
		}
		sizes = append(sizes, size)
	}
	return sizes
}
