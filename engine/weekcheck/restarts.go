package weekcheck

import (
	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/model/compile"
)

// A month's total so far holds 3 days at the end of one week and 24 at the end of another. Such periods are no baseline for each other.

// restarts finds a query's measures that start again out of step with a grain's periods.
func restarts(m *compile.Model, grain calendar.Grain) map[string]calendar.Grain {
	found := map[string]calendar.Grain{}
	for _, f := range m.Fields {
		for _, unit := range f.Restarts() {
			if !endsWith(grain, unit) {
				found[f.Name] = unit
			}
		}
	}
	return found
}

// endsWith reports whether each period of a grain ends when some unit does.
func endsWith(grain, unit calendar.Grain) bool {
	switch {
	case unit == calendar.Day:
		return grain != calendar.Hour
	case unit.Months() > 0:
		return grain.Months() >= unit.Months()
	}
	return grain == unit
}
