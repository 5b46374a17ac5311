package weekcheck

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/weekcheck/periods"
)

// warn says when a period's data is not all there.
func (s *scoring) warn(r *Result) {
	part := "day"
	if s.Grain == calendar.Day {
		part = "hour"
	}
	// Old periods at a fine grain are read without all of those since.
	newest := "newest data"
	if end := s.history.At(len(s.history.Periods)); end.Before(s.Grain.Start(calendar.Wall(s.Began, s.Connection.Zone))) {
		newest += " before " + s.Grain.Format(end)
	}
	for _, i := range []int{s.before, s.after} {
		what, end := fmt.Sprintf("The %s of %s", s.Grain, s.Grain.Format(s.history.At(i))), " It is not scored, and is left out of every baseline."
		switch {
		case s.coverage[i] == periods.Running:
			what += " is partial: it had not ended when it was read."
		case s.coverage[i] == periods.Partial:
			what += fmt.Sprintf(" is partial: it has data for only %s.", diag.Count(s.history.Periods[i].Parts, part))
			if i == s.after && !math.IsNaN(s.share) {
				end = " It is left out of every baseline, and is scored only where a sum has collapsed."
			}
		case s.coverage[i] == periods.Whole && s.history.Periods[i].Parts == 0 && slices.ContainsFunc(s.query.History.Measures, func(m compile.HistoryMeasure) bool { return m.Snapshot }):
			what, end = what+" has no data, so what does not add up across dates has no value in it.", ""
		case s.coverage[i] == periods.Awaited && s.history.Newest() >= 0:
			what += fmt.Sprintf(" has no data. The %s is in the %s of %s.", newest, s.Grain, s.Grain.Format(s.history.At(s.history.Newest())))
		case s.coverage[i] == periods.Awaited:
			what, end = what+fmt.Sprintf(" has no data, and nor has any %s since %s.", s.Grain, s.Grain.Format(s.history.Start)), ""
		default:
			continue
		}
		warnings := &r.Warnings
		if s.coverage[i] == periods.Awaited {
			warnings = &r.NoData
		}
		// One warning names every query that it is true of.
		if at := slices.IndexFunc(*warnings, func(w string) bool { return strings.HasPrefix(w, what+end+" (") }); at < 0 {
			*warnings = append(*warnings, what+end+" ("+s.query.Address+")")
		} else if len((*warnings)[at]) < 400 {
			(*warnings)[at] = strings.TrimSuffix((*warnings)[at], ")") + ", " + s.query.Address + ")"
		}
	}
}

// warnOfUnchecked names the decisions whose figures have no value to hold against them.
func (r *Result) warnOfUnchecked(own []Figure) {
	for i := range own {
		for f, j := &own[i], 0; j < len(f.Decisions) && r.unchecked(f); j++ {
			warning := fmt.Sprintf("The decision %q could not be checked, for want of a whole value in the %s of %s.", f.Decisions[j].Title, r.Grain, r.Grain.Format(r.After))
			if !slices.Contains(r.Warnings, warning) {
				r.Warnings = append(r.Warnings, warning)
			}
		}
	}
}
