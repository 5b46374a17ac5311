package periods

import (
	"slices"

	"github.com/kater/kater/engine/model/compile"
)

// probed is how many periods are read again to tell whether a history is of the same data.
const probed = 4

// Probe returns the newest periods that have rows and had settled when they were read. If they still have the same values,
// the history is of the same data. There may be none.
func (h *History) Probe(w Want) []compile.Range {
	var ranges []compile.Range
	for i := len(h.Periods) - 1; i >= 0 && len(ranges) < probed; i-- {
		settled := h.Periods[i].ReadAt >= Instant(h.At(i+1), w.Zone).Add(w.Settle).UnixMilli()
		if settled && h.Periods[i].Parts > 0 {
			ranges = append(ranges, compile.Range{From: h.At(i), To: h.At(i + 1)})
		}
	}
	slices.Reverse(ranges)
	return ranges
}
