package causes

import (
	"cmp"
	"math"
	"slices"
)

// This file drops the causes that are real, but too small to tell of.

const (
	// leastOfLargest is the share of the largest cause under which another is left out.
	leastOfLargest = 0.01
	// leastOfEven is the share of a move that all cells made, by which a cause must have gone further.
	leastOfEven = 0.1
	// leastOfOuter is the share of a cause by which a part of that cause must differ from it.
	leastOfOuter = 0.25
)

// sized is a slice with how far it lies from the background, in the quantity's own units.
type sized struct {
	Slice
	excess float64
}

// material names the causes that matter, the largest first.
func (s *search) material(found []cause) []Slice {
	var all []sized
	for i, c := range found {
		all = append(all, sized{Slice: s.slice(c.grouping, c.number), excess: s.excess(c, slices.Delete(slices.Clone(found), i, i+1))})
	}
	slices.SortStableFunc(all, func(a, b sized) int { return cmp.Compare(b.excess, a.excess) })
	even := s.evenMove(found)
	var kept []Slice
	for _, c := range all {
		isDetail := slices.ContainsFunc(all, func(outer sized) bool {
			return len(outer.Slice) < len(c.Slice) && c.Within(outer.Slice) && c.excess < leastOfOuter*outer.excess
		})
		if !isDetail && c.excess >= max(leastOfLargest*all[0].excess, leastOfEven*even) {
			kept = append(kept, c.Slice)
		}
	}
	return kept
}

// excess returns how far a cause's cells lie from what the other causes make of them.
func (s *search) excess(c cause, others []cause) float64 {
	s.fit(others)
	background := ratio(sum(s.actual)-sumOver(s.actual, c.cells), sum(s.fitted)-sumOver(s.fitted, c.cells))
	total := 0.0
	for _, cell := range c.cells {
		total += ratio(s.actual[cell]-background*s.fitted[cell], s.weight[cell])
	}
	return math.Abs(total)
}

// evenMove returns the size of the move that is left beside some causes.
func (s *search) evenMove(found []cause) float64 {
	s.fit(found)
	total := 0.0
	for cell, fitted := range s.fitted {
		total += ratio((s.background-1)*fitted, s.weight[cell])
	}
	return math.Abs(total)
}
