package page

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/base/numfmt"
	"github.com/kater/kater/engine/model/chart"
	"github.com/kater/kater/engine/weekcheck"
)

// A page lists figures in folds, since a browser lays out only the open one. A live page starts with fewer, as it can be asked for the rest.
const (
	mostListed  = 10_000
	mostAtFirst = 1000
	foldRows    = 250
	mostTiles   = 12
	mostNamed   = 6
)

// Check is a week check, arranged for reading.
type Check struct {
	*weekcheck.Result
	Heading, Against string
	Count            weekcheck.Counts
	Cards            []Card
	// Ongoing are the figures that stood out earlier and have not come back.
	Ongoing []Card
	Moves   []Move
	// Tiles are the quiet totals.
	Tiles []Card
	// Loud lists the figures that stand out or are ongoing, and have no card, and Quiet the rest.
	Loud, Quiet List
	Find        string
	// Picker is set on a live page.
	Picker *Picker

	site Site
}

// Row is a figure in a few words.
type Row struct {
	Measure, Name, Query string
	// Link leads to the figure's whole history, on a live page.
	Link                        string
	Before, After, Change, Note string
	// Tone is better, worse or moved.
	Tone string
}

// Card is a figure told in full.
type Card struct {
	Row
	Arrow, Move, Appraisal string
	Findings               []weekcheck.Finding
	Plot                   *chart.Plot
	// With names some of the Followers.
	With      []string
	Followers int
	// Why is set for a figure that has been explained. On a live page, WhyLink leads to its explanation.
	Why     *Why
	WhyLink string
}

// Move is a total's change, and the rows that made it.
type Move struct {
	Card
	Parts []Part
}

// Part is one row's part in a move. Width is its bar's, out of 100.
type Part struct {
	Name, Change, Share string
	Width               int
}

// List is figures in folds. Count includes those that did not fit.
type List struct {
	Folds       []Fold
	Count, Left int
	// More leads to a longer list.
	More string

	most int
}

// Listing says which figures a page lists.
type Listing struct {
	// Find narrows them to those whose names hold it.
	Find string
	All  bool
}

// Fold is the figures from one place in a list to another.
type Fold struct {
	First, Last int
	Rows        []Row
}

func (l *List) add(row func() Row) {
	if l.Count++; l.Count > l.most {
		l.Left++
		return
	}
	if l.Count%foldRows == 1 {
		l.Folds = append(l.Folds, Fold{First: l.Count})
	}
	fold := &l.Folds[len(l.Folds)-1]
	fold.Last, fold.Rows = l.Count, append(fold.Rows, row())
}

// PeriodName names a period for people.
func PeriodName(g calendar.Grain, start time.Time) string {
	switch g {
	case calendar.Hour:
		return start.Format("2 Jan 2006, 15:04")
	case calendar.Day:
		return start.Format("Mon 2 Jan 2006")
	case calendar.Week:
		return start.Format("Week of 2 Jan 2006")
	case calendar.Month:
		return start.Format("January 2006")
	case calendar.Quarter:
		return "Q" + string('1'+rune(start.Month()-1)/3) + start.Format(" 2006")
	}
	return start.Format("2006")
}

func periodSpec(title string, g calendar.Grain, periods []time.Time, format numfmt.Format) chart.Spec {
	spec := chart.Spec{Title: title, Format: format.Float, Percent: format.Style == numfmt.Percent}
	layout := cmp.Or(map[calendar.Grain]string{calendar.Hour: "2 Jan 15:04", calendar.Day: "2 Jan", calendar.Week: "2 Jan ’06", calendar.Year: "2006"}[g], "Jan 2006")
	for _, start := range periods {
		spec.Labels, spec.Short = append(spec.Labels, PeriodName(g, start)), append(spec.Short, start.Format(layout))
	}
	return spec
}

// ForCheck arranges a check.
func ForCheck(site Site, r *weekcheck.Result, listing Listing) Page[*Check] {
	c := &Check{Result: r, Heading: PeriodName(r.Grain, r.After), Against: strings.Replace(PeriodName(r.Grain, r.Before), "Week", "the week", 1), Find: listing.Find, site: site}
	c.Count = r.Counts()
	// No list of cards outgrows its room, so a pointer into one stays good.
	c.Cards, c.Ongoing = make([]Card, 0, weekcheck.Charted), make([]Card, 0, weekcheck.Charted)
	cards := map[string]*Card{}
	find := strings.ToLower(strings.TrimSpace(listing.Find))
	if c.Quiet.most = mostListed; site.Live() && !listing.All {
		c.Quiet.most, c.Quiet.More = mostAtFirst, site.Link("/jobs/"+r.Job, "find", listing.Find, "all", "1")+"#quiet"
	}
	c.Loud = c.Quiet
	for i := range r.Figures {
		f := &r.Figures[i]
		list, loud := &c.Quiet, r.StandsOut(f) || f.Ongoing()
		if loud {
			list = &c.Loud
		}
		if len(f.Drivers) > 0 && len(c.Moves) < weekcheck.Charted {
			c.Moves = append(c.Moves, c.move(f))
		}
		m := &r.Measures[f.Measure]
		told := &c.Cards
		if !r.StandsOut(f) {
			told = &c.Ongoing
		}
		switch leader := cards[f.MovesWith]; {
		case loud && f.MovesWith == "" && len(*told) < weekcheck.Charted:
			*told = append(*told, c.card(f))
			cards[f.Key] = &(*told)[len(*told)-1]
			continue
		case leader != nil && len(leader.With) < mostNamed:
			leader.With = append(leader.With, m.Title(f.Row))
		case !loud && len(f.Row) == 0 && len(c.Tiles) < mostTiles && find == "":
			c.Tiles = append(c.Tiles, c.tile(f))
		}
		if find == "" || strings.Contains(strings.ToLower(m.Title(f.Row)+" "+m.Query), find) {
			list.add(func() Row { return c.row(f) })
		}
	}
	return Page[*Check]{site, "check", r.Title + ": " + c.Heading, "/", c}
}

func (c *Check) row(f *weekcheck.Figure) Row {
	m := &c.Measures[f.Measure]
	format := m.Format(f.Row)
	row := Row{
		Measure: cmp.Or(m.Label, m.Name), Name: weekcheck.RowName(f.Row), Query: m.Query,
		Before: format.Float(f.Before), After: format.Float(f.After), Tone: cmp.Or(c.Judgement(f), "moved"),
	}
	if share := weekcheck.Relative(f.Before, f.After); !math.IsNaN(share) {
		row.Change = weekcheck.SignedShare(share)
	}
	if c.site.Live() {
		row.Link = c.site.Link("/figure", "key", f.Key)
	}
	switch {
	case f.Ongoing():
		row.Note = "ongoing since " + c.Grain.Format(c.SincePeriod(f))
	case f.New():
		row.Note = "new"
	case !f.Scored:
		row.Note = "not scored"
	case len(f.Decisions) > 0:
		row.Note = "watched"
	}
	return row
}

func (c *Check) brief(f *weekcheck.Figure) Card {
	card := Card{Row: c.row(f), Move: weekcheck.Move(c.Measures[f.Measure].Format(f.Row), f.Before, f.After), Followers: f.Followers}
	if f.After > f.Before {
		card.Arrow = "▲"
	} else if f.After < f.Before {
		card.Arrow = "▼"
	}
	return card
}

func (c *Check) tile(f *weekcheck.Figure) Card {
	card, m := c.brief(f), &c.Measures[f.Measure]
	if h := c.History(f); len(h.Values) > 1 {
		spec := periodSpec("History of "+m.Title(f.Row), c.Grain, h.Periods, m.Format(f.Row))
		spec.Series, spec.Marks, spec.Low, spec.High = []chart.Series{{Class: "s0", Values: h.Values}}, []int{len(h.Values) - 1}, h.Low, h.High
		card.Plot = new(chart.Draw(spec))
	}
	return card
}

func (c *Check) card(f *weekcheck.Figure) Card {
	card, m, findings := c.brief(f), &c.Measures[f.Measure], c.Findings(f)
	card.Appraisal, card.Why = c.Appraisal(f), whyOf(c.Result, f)
	if c.site.Live() {
		card.WhyLink = c.site.Link("/explain", "key", f.Key, "before", c.Grain.Format(c.Before), "after", c.Grain.Format(c.After))
	}
	if c.BreaksDecision(f) {
		card.Tone, card.Note = "worse", "breaks a decision"
	}
	card.Findings = slices.DeleteFunc(findings[:], func(finding weekcheck.Finding) bool { return !finding.Applies })
	h := c.History(f)
	if len(h.Values) == 0 {
		return card
	}
	spec, last := periodSpec("History of "+m.Title(f.Row), c.Grain, h.Periods, m.Format(f.Row)), len(h.Values)-1
	spec.Series = []chart.Series{{Name: "A year before", Class: "past", Values: h.LastYear}, {Name: card.Measure, Class: "s0", Values: h.Values}}
	spec.Low, spec.High, spec.Marks = h.Low, h.High, []int{last - c.Grain.Between(c.Before, c.After), last}
	for _, w := range f.Decisions {
		for _, rule := range []chart.Rule{{Name: "Floor", Value: w.AtLeast}, {Name: "Ceiling", Value: w.AtMost}} {
			if math.Abs(rule.Value) < math.MaxFloat64 {
				spec.Rules = append(spec.Rules, rule)
			}
		}
	}
	card.Plot = new(chart.Draw(spec))
	return card
}

func (c *Check) move(f *weekcheck.Figure) Move {
	move, m, whole := Move{Card: c.brief(f)}, &c.Measures[f.Measure], math.Abs(f.After-f.Before)
	for _, d := range f.Drivers {
		size := math.Abs(d.Change)
		move.Parts = append(move.Parts, Part{
			weekcheck.RowName(d.Row), weekcheck.Signed(m.Format(d.Row), d.Change), numfmt.Format{Style: numfmt.Percent}.Float(size / whole),
			int(100 * size / max(whole, math.Abs(f.Drivers[0].Change))),
		})
	}
	return move
}
