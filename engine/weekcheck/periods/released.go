package periods

import (
	"slices"

	"github.com/kater/kater/engine/model/compile"
)

// This file makes use of a history that an earlier version read with other SQL.

// LastRead returns when a period was last read, in milliseconds from 1970.
func (h *History) LastRead() (latest int64) {
	for _, period := range h.Periods {
		latest = max(latest, period.ReadAt)
	}
	return latest
}

// Fit gives a history some fields, of which those that it lacked have no values. It reports whether its rows have that many dimensions.
func (h *History) Fit(fields []string, dimensions int) bool {
	had := h.Fields
	h.Fields = fields
	for i, old := range h.Rows {
		if len(old.Key) != 0 && len(old.Key) != dimensions {
			return false
		}
		h.Rows[i].Values = h.newRow(nil).Values
		for f, name := range fields {
			if was := slices.Index(had, name); was >= 0 {
				copy(h.Rows[i].Series(f), old.Series(was))
			}
		}
	}
	return true
}

// Extend gives a history that has just been read the earlier one's periods from before the warehouse's data begins.
// It does so only if the two agree on every settled period that both have. The earlier one is used up.
func (h *History) Extend(earlier *History, query *compile.History, w Want) {
	first := slices.IndexFunc(h.Periods, func(p Period) bool { return p.Parts > 0 })
	if first < 0 {
		return
	}
	// The warehouse may have dropped the start of its first period.
	if earlier.Period(earlier.Index(h.At(first))).Parts > h.Periods[first].Parts {
		first++
	}
	hasOlder := slices.ContainsFunc(earlier.Periods[:min(max(earlier.Index(h.At(first)), 0), len(earlier.Periods))], func(p Period) bool { return p.Parts > 0 })
	if first == 0 || !hasOlder || h.Index(earlier.Start) < len(h.Periods)-MaxPeriods {
		return
	}

	recent := *h
	recent.Periods = slices.Clone(h.Periods)
	var settled []int64
	for i := range recent.Periods {
		was := earlier.Period(earlier.Index(h.At(i)))
		switch {
		case i < first && was.ReadAt != 0:
			recent.Periods[i] = Period{}
		case was.Parts > 0 && was.ReadAt >= Instant(h.At(i+1), w.Zone).Add(w.Settle).UnixMilli():
			settled = append(settled, h.At(i).Unix())
		}
	}
	restated := earlier.merge(&recent, query, w.Zone)
	if len(settled) > 0 && !slices.ContainsFunc(settled, func(period int64) bool { return restated.periods[period] }) {
		*h = *earlier
	}
}
