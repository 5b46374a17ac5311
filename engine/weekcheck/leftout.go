package weekcheck

import (
	"maps"
	"slices"

	"github.com/kater/kater/engine/weekcheck/periods"
)

// leaveOut drops the measures that only the warehouse's answer showed to be no quantities, and returns a warning for each.
func (q *Query) leaveOut(h *periods.History) (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(h.LeftOut)) {
		if _, wanted := q.Wanted[name]; wanted {
			delete(q.Wanted, name)
			warnings = append(warnings, q.Address+": "+h.LeftOut[name]+".")
		}
	}
	return warnings
}
