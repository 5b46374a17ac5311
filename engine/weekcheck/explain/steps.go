package explain

import "math"

// This file lists the steps that lead from a figure's expected value to its actual one. A table and a chart show the same ones.

// Step is one part of a move.
type Step struct {
	Name   string
	Effect float64
	// Slice is set for a step that is a slice. IsRest marks the step for all that the others leave.
	Slice  *Slice
	IsRest bool
	// Parts divides a cause.
	Parts []Step
}

// SliceSteps returns the causes, or the slices of an even move, and what they leave. Their effects add up to the move.
func (e *Explanation) SliceSteps() (steps []Step) {
	for i, c := range e.Causes {
		step := Step{Name: c.Name(), Effect: c.Effect, Slice: &e.Causes[i].Slice}
		if c.Overlaps {
			step.Name += " (its effect leaves out the rows above)"
		}
		for j, part := range c.Parts {
			step.Parts = append(step.Parts, Step{Name: part.Last().Field + " " + part.Last().Name(), Effect: part.Effect, Slice: &c.Parts[j]})
		}
		steps = append(steps, step)
	}
	for i, s := range e.Spread {
		steps = append(steps, Step{Name: s.Last().Name(), Effect: s.Effect, Slice: &e.Spread[i]})
	}
	rest := e.Move()
	for _, step := range steps {
		rest -= step.Effect
	}
	if len(steps) > 0 && math.Abs(rest) > 1e-6*math.Abs(e.Move()) {
		steps = append(steps, Step{Name: "everything else", Effect: rest, IsRest: true})
	}
	return steps
}

// SlicedBy says what the SliceSteps divide the move by.
func (e *Explanation) SlicedBy() string {
	if len(e.Spread) > 0 {
		return e.Spread[0].Last().Field
	}
	return "cause"
}

// FactorSteps returns some factors as steps.
func FactorSteps(factors []Factor) (steps []Step) {
	for _, f := range factors {
		steps = append(steps, Step{Name: f.Label(), Effect: f.Effect})
	}
	return steps
}
