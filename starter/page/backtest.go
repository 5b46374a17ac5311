package page

import "github.com/kater/kater/engine/weekcheck"

// mostInPeriod is how many of one period's items a back-test's page lists.
const mostInPeriod = 20

// Backtest is what the checks of some periods would have raised.
type Backtest struct {
	*weekcheck.Result
	Items []Raised
	// Left counts the items that did not fit.
	Left int
}

// Raised is one item of one period.
type Raised struct {
	Row
	Period, Expectation string
}

// ForBacktest arranges a back-test, with its newest period first.
func ForBacktest(site Site, r *weekcheck.Result) Page[Backtest] {
	b := Backtest{Result: r}
	for i := len(r.Backtest) - 1; i >= 0; i-- {
		one := &Check{Result: r.Backtest[i].Check, site: site}
		items := one.Items()
		for _, f := range items[:min(len(items), mostInPeriod)] {
			raised := Raised{Row: one.row(f), Period: PeriodName(r.Grain, one.After), Expectation: one.Expectation(f)}
			raised.Note = one.Remarks(f)
			b.Items = append(b.Items, raised)
		}
		b.Left += max(0, len(items)-mostInPeriod)
	}
	return Page[Backtest]{site, "backtest", r.Title + ": back-test", "/", b}
}
