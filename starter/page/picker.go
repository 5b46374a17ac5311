package page

import (
	"cmp"
	"slices"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/weekcheck"
)

// Picker chooses what a live page checks.
type Picker struct {
	weekcheck.Subject
	Grains  []calendar.Grain
	Periods []Period
	// Before and After are the chosen periods, and Earlier and Later the pairs on either side. Later is empty when it has not begun.
	Before, After  string
	Earlier, Later [2]string
}

// Between returns the address of the same check for two other periods.
func (c *Check) Between(before, after string) string {
	return c.site.Link("/check", c.Subject.Kind, c.Subject.Name, "grain", string(c.Grain), "before", before, "after", after)
}

// Period is one choice of a Picker.
type Period struct{ Value, Name string }

// NewPicker offers the periods up to now, newest first, and those around a check's own.
func NewPicker(r *weekcheck.Result, now time.Time) *Picker {
	g, current := r.Grain, r.Grain.StartLike(r.Before, now)
	pair := func(n int) [2]string { return [2]string{g.Format(g.Add(r.Before, n)), g.Format(g.Add(r.After, n))} }
	p := &Picker{Subject: r.Subject, Grains: calendar.Grains[1:], Before: g.Format(r.Before), After: g.Format(r.After), Earlier: pair(-1)}
	if r.After.Before(current) {
		p.Later = pair(1)
	}
	starts, reach := []time.Time{r.Before}, cmp.Or(map[calendar.Grain]int{calendar.Year: 10, calendar.Quarter: 20, calendar.Month: 36}[g], 105)
	for n := range reach {
		starts = append(starts, g.Add(current, -n), g.Add(r.After, -n))
	}
	slices.SortFunc(starts, func(a, b time.Time) int { return b.Compare(a) })
	for _, start := range slices.CompactFunc(starts, time.Time.Equal) {
		p.Periods = append(p.Periods, Period{g.Format(start), PeriodName(g, start)})
	}
	return p
}
