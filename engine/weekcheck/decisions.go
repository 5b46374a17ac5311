package weekcheck

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/rowdiff"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/weekcheck/periods"
)

// watched maps a row's and a field's positions to the decisions that watch that figure.
func (s *scoring) watched(r *Result) map[[2]int][]Watch {
	watches := map[[2]int][]Watch{}
	for _, w := range s.query.Watches {
		field := slices.Index(s.history.Fields, w.Field)
		find := func(same func(a, b warehouse.Value) bool) int {
			return slices.IndexFunc(s.history.Rows, func(row periods.Row) bool {
				for i := 0; i < len(row.Key) && len(row.Key) == len(w.Row); i++ {
					if !same(rowdiff.Expected(w.Row[i], row.Key[i].Kind), row.Key[i]) {
						return false
					}
				}
				return len(row.Key) == len(w.Row)
			})
		}
		row := find(rowdiff.Rule{}.Same)
		if row < 0 {
			row = find(func(a, b warehouse.Value) bool { return strings.EqualFold(a.String(), b.String()) })
		}
		if noTotal := s.query.History.Measures[field].NoTotal && len(s.query.History.Dimensions) > 0; row >= 0 && (len(w.Row) > 0 || !noTotal) {
			watches[[2]int{row, field}] = append(watches[[2]int{row, field}], w)
		} else if len(s.history.Rows) > 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s watches a row that %s has no %s for. A row is the values of its %s, in order.",
				w.Path, s.query.Address, w.Field, diag.Count(len(s.query.History.Dimensions), "dimension")))
		}
	}
	return watches
}

// Breached reports whether a value breaks a decision's bounds.
func (w Watch) Breached(value float64) bool { return value < w.AtLeast || value > w.AtMost }

// breaches reports whether the figure breaks a decision. In a partial period only a sum does: one that is already too high,
// or too low even if its missing dates had been like the others.
func (r *Result) breaches(f *Figure) bool {
	m := &r.Measures[f.Measure]
	for _, w := range f.Decisions {
		if m.After == periods.Whole && w.Breached(f.After) || m.After.Incomplete() && m.Accumulates && (f.After > w.AtMost || f.After/m.Share < w.AtLeast && f.After < w.AtLeast) {
			return true
		}
	}
	return false
}

// unchecked reports whether the figure has no value by which to say that it keeps to a decision or breaks it.
func (r *Result) unchecked(f *Figure) bool {
	return math.IsNaN(f.After) || r.Measures[f.Measure].After != periods.Whole && !r.breaches(f)
}
