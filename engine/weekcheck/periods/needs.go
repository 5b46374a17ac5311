package periods

import (
	"maps"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/weekcheck/figures"
)

// Refresh says how much a person asked to have read again.
type Refresh uint8

// The refreshes.
const (
	NoRefresh Refresh = iota
	// Recent reads the last RecentPeriods periods, and those asked for.
	Recent
	Everything
)

const (
	// RecentPeriods is how many complete periods a refresh reads again.
	RecentPeriods = 13
	// StaleAfter is how old the copy of an unsettled period may be.
	StaleAfter = time.Hour
)

// Want is what a check asks of a history.
type Want struct {
	Before, After time.Time
	Refresh       Refresh
	// Settle is how long after its end a period's data may still change.
	Settle time.Duration
	Zone   *time.Location
	// Since is when the check began. What has been read since then is fresh, whichever check read it.
	Since, Now time.Time
	Notices    []Notice
}

// Notice says that a read at another grain found restated values from one time up to another.
type Notice struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// FoundAt is in milliseconds from 1970.
	FoundAt int64 `json:"found_at"`
}

// Outdated marks the positions of the stored periods that were read before a notice about them.
func (h *History) Outdated(notices []Notice) map[int]bool {
	outdated := map[int]bool{}
	for _, n := range notices {
		for i := max(0, h.Holding(n.From)); i < len(h.Periods) && h.At(i).Before(n.To); i++ {
			if read := h.Periods[i].ReadAt; read != 0 && read < n.FoundAt {
				outdated[i] = true
			}
		}
	}
	return outdated
}

// Need is what has to be read.
type Need struct {
	Ranges []compile.Range
	// Optional says that the stored periods can still answer if the warehouse cannot.
	Optional bool
	// FreshUntil is when the same want may next need a read. It is zero when it never will.
	FreshUntil time.Time
}

// current returns the position of the period that is running.
func (h *History) current(w Want) int { return h.Holding(calendar.Wall(w.Now, w.Zone)) }

// Needs works out which periods to read. An empty history has no Start, and is given one.
func (h *History) Needs(w Want) Need {
	depth := figures.RhythmOf(h.Grain).History
	if len(h.Periods) == 0 {
		h.Start = w.Before
	}
	before, after, current := h.Index(w.Before), h.Index(w.After), h.current(w)
	// Old periods at a fine grain are read without all the hours since, but with enough to tell a gap from the end of the data.
	last := current
	if current-after > max(3*depth, 1000) {
		last = after + depth/4
	}
	coverage, newest, need := h.Coverage(w.Zone), h.Newest(), Need{Optional: w.Refresh == NoRefresh}
	unsettled := func(i int) bool { return h.Period(i).ReadAt < Instant(h.At(i+1), w.Zone).Add(w.Settle).UnixMilli() }
	old := func(i int) bool { return h.Period(i).SavedAt <= w.Since.UnixMilli() }
	wanted := map[int]bool{}
	for i := before - depth; i <= after; i++ {
		read, asked := time.UnixMilli(h.Period(i).ReadAt), i == before || i == after
		switch {
		case h.Period(i).ReadAt == 0:
			// A history that is only a little shorter than it could be is not worth a read.
			wanted[i], need.Optional = i >= before-depth*3/4, need.Optional && !asked
		case asked && i >= newest && coverage[i] != Whole:
			wanted[i], need.FreshUntil = old(i), w.Now
		case unsettled(i):
			// A copy made while its period was still running is out of date as soon as that has ended.
			wanted[i] = old(i) && (w.Now.Sub(read) >= StaleAfter || read.Before(Instant(h.At(i+1), w.Zone)))
			if due := read.Add(StaleAfter); need.FreshUntil.IsZero() || due.Before(need.FreshUntil) {
				need.FreshUntil = due
			}
		}
	}
	outdated := h.Outdated(w.Notices)
	maps.Copy(wanted, outdated)
	reading := false
	for _, want := range wanted {
		reading = reading || want
	}
	from, to := before-depth, last
	if w.Refresh == Everything || len(outdated) > 0 {
		from, to = min(from, 0), max(to, len(h.Periods)-1)
	}
	for i := from; i <= to; i++ {
		refreshed := w.Refresh == Everything || w.Refresh == Recent && (i >= current-RecentPeriods || i == before || i == after)
		// Any read also brings the history up to today, with the periods whose data had not yet come.
		neverRead := h.Period(i).ReadAt == 0
		behind := neverRead || i > after && unsettled(i) || i >= newest && coverage[i] != Whole
		if !wanted[i] && !(old(i) && (refreshed || reading && behind)) {
			continue
		}
		need.Ranges = h.appendPeriod(need.Ranges, i)
	}
	return need
}

// Earlier returns where else to look when a history that reaches back from a period has no rows at all.
func (h *History) Earlier(period time.Time) (r compile.Range, further bool) {
	r = compile.Range{From: h.Grain.Add(period, -6*figures.RhythmOf(h.Grain).History), To: h.Start}
	return r, len(h.Rows) == 0 && r.From.Before(r.To) && h.Grain.Between(r.From, h.At(len(h.Periods))) <= MaxPeriods
}

// GoesFurther reports whether a refresh found even its oldest period with rows restated, long settled as that was. The periods before it then cannot be trusted.
func (h *History) GoesFurther(restated Restated, w Want) bool {
	current := h.current(w)
	oldest := current - RecentPeriods
	for oldest < current && h.Period(oldest).Parts == 0 {
		oldest++
	}
	return w.Refresh == Recent && restated.periods[h.At(oldest).Unix()] && Instant(h.At(oldest+1), w.Zone).Add(w.Settle).Before(w.Now)
}
