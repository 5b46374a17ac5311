package weekcheck

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/numfmt"
	"github.com/kater/kater/engine/weekcheck/figures"
	"github.com/kater/kater/engine/weekcheck/periods"
)

// Finding is what one of the five checks says of a figure.
type Finding struct {
	Check     string `json:"check"`
	StandsOut bool   `json:"stands_out"`
	Sentence  string `json:"sentence"`
	// Applies is false when the sentence only says why the check has nothing to add.
	Applies bool `json:"-"`
}

// teller words one figure.
type teller struct {
	*Result
	*Figure
	measure *Measure
	format  numfmt.Format
	period  string
}

func (r *Result) teller(f *Figure) teller {
	m := &r.Measures[f.Measure]
	return teller{r, f, m, m.Format(f.Row), string(r.Grain)}
}

// Findings returns the five checks of a figure: change, value, size, last year and decisions.
func (r *Result) Findings(f *Figure) [5]Finding {
	t := r.teller(f)
	findings := [5]Finding{t.change(), t.value(), t.size(), t.lastYear(), t.decisions()}
	for i, name := range [5]string{"change", "value", "size", "last_year", "decisions"} {
		findings[i].Check = name
	}
	return findings
}

func says(standsOut bool, parts ...string) Finding {
	return Finding{StandsOut: standsOut, Sentence: strings.Join(parts, ""), Applies: true}
}

func silent(parts ...string) Finding { return Finding{Sentence: strings.Join(parts, "")} }

func percent(share float64) string {
	return numfmt.Format{Style: numfmt.Percent, Places: 1}.Float(share)
}

// Relative returns a change as a share of where it began, whatever that one's sign. It is NaN on zero.
func Relative(from, to float64) float64 {
	if from == 0 {
		return math.NaN()
	}
	return (to - from) / math.Abs(from)
}

// Signed writes a change with its sign. A percentage changes by points.
func Signed(format numfmt.Format, change float64) string {
	text := format.Float(change)
	if format.Style == numfmt.Percent {
		text = strings.Replace(text, "%", " points", 1)
	}
	if change > 0 {
		return "+" + text
	}
	return text
}

// Move writes a change and its share, such as "+$120.00 (+4.1%)". It is "" when either value is missing.
func Move(format numfmt.Format, from, to float64) string {
	switch share := Relative(from, to); {
	case math.IsNaN(to - from):
		return ""
	case math.IsNaN(share) || from == to:
		return Signed(format, to-from)
	default:
		return Signed(format, to-from) + " (" + SignedShare(share) + ")"
	}
}

// SignedShare writes a relative change as a percentage with its sign.
func SignedShare(share float64) string {
	if share > 0 {
		return "+" + percent(share)
	}
	return percent(share)
}

// moved writes a change as words, such as "up $120.00 (4.1%)".
func (t teller) moved(from, to float64) string {
	if from == to {
		return "unchanged"
	}
	text := "up "
	if to < from {
		text = "down "
	}
	text += Signed(t.format.Telling(to-from, 0), math.Abs(to-from))[1:]
	if share := Relative(from, to); !math.IsNaN(share) {
		text += " (" + percent(math.Abs(share)) + ")"
	}
	return text
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func (t teller) change() Finding {
	f := t.Figure
	switch {
	case math.IsNaN(f.After):
		return silent("It has no value in the later ", t.period, ".")
	case math.IsNaN(f.Before):
		return silent("It has no value in the earlier ", t.period, ".")
	case t.measure.Before != periods.Whole || t.measure.After != periods.Whole:
		return says(false, "One of the two ", t.period, "s is partial, so the change between them says little.")
	case math.IsNaN(f.UsualChange):
		return says(false, capital(t.moved(f.Before, f.After)), ".")
	}
	span := "from one " + t.period + " to the next"
	if gap := t.Grain.Between(t.Result.Before, t.Result.After); gap > 1 {
		span = "over " + diag.Count(gap, t.period)
	}
	// Two standard deviations cover what a person would call usual.
	usual := math.Abs(f.UsualChange) + f.ChangeLimit/2
	if usual <= 1e-7*max(math.Abs(f.Before), math.Abs(f.After)) || usual < 1e-100 {
		return says(f.Unusual() || f.Shifted, capital(t.moved(f.Before, f.After)), ". It does not usually change ", span, ".")
	}
	far := math.Abs(f.After-f.Before-f.UsualChange) > f.ChangeLimit/2
	excuse := ""
	if far && !f.Unusual() && !f.Shifted {
		excuse = movesBecause[f.Reason]
	}
	return says(f.Shifted || far && f.Unusual(), capital(t.moved(f.Before, f.After)), ". It usually moves by less than ", Signed(t.format.Telling(usual, 0), usual)[1:], " ", span, excuse, ".")
}

var movesBecause = map[figures.Reason]string{
	figures.Recurs:  ", but such a move comes at this time of year",
	figures.Monthly: ", but such a move comes on this day of the month",
	figures.Returns: ", but this only undoes a recent move",
}

var ordinaryBecause = map[figures.Reason]string{
	figures.Recurs:  " for this time of year",
	figures.Monthly: " for this day of the month",
	figures.Stays:   " at its new level",
	figures.Returns: " after its recent swing",
}

// forLength names the period's length, where the verdict allowed for it.
func (t teller) forLength() string {
	switch f := t.Figure; {
	case t.measure.After != periods.Whole:
		return " for a whole " + t.period
	case f.Pace >= figures.BySunday:
		return " for a " + t.period + " of " + diag.Count(int(f.Length), time.Weekday(f.Pace-figures.BySunday).String())
	case f.Pace == figures.ByWeekday:
		return " for a " + t.period + " of " + diag.Count(int(f.Length), "weekday")
	case f.Pace == figures.ByTime && t.Grain.Months() > 0:
		return " for a " + t.period + " of " + diag.Count(int(math.Round(f.Length/24)), "day")
	case f.Pace == figures.ByTime:
		return " when the clocks change"
	}
	return ""
}

func (t teller) value() Finding {
	f := t.Figure
	switch {
	case t.measure.After == periods.Awaited:
		return says(false, "The ", t.period, " has no data, so it is not scored.")
	case t.measure.After != periods.Whole && !f.Scored:
		return says(false, "The ", t.period, " is partial, so it is not scored.")
	case math.IsNaN(f.After):
		return silent("It has no value to score.")
	case f.History == 0:
		return says(false, "It is new: this is its first ", t.period, ".")
	case !f.Scored:
		return says(false, "It is new: it has ", diag.Count(f.History, "earlier "+t.period), ", and a score needs ", strconv.Itoa(figures.MinHistory), ".")
	}
	if f.Unusual() {
		t.format = t.format.Telling(f.After, max(f.Low, min(f.After, f.High)))
	}
	value, low, high := t.format.Float(f.After), t.format.Float(f.Low), t.format.Float(f.High)
	if f.Vanished {
		value += ", with no rows at all,"
	}
	because := ordinaryBecause[f.Reason]
	if because == "" || f.Unusual() && f.Reason != figures.Recurs {
		because = t.forLength()
	}
	place, usual := " is within", " its normal range"+because+", "+low+" to "+high+"."
	if f.Unusual() {
		if place = " is above"; f.Score < 0 {
			place = " is below"
		}
	}
	if low == high && f.Unusual() {
		usual = " its steady " + low + "."
	} else if low == high {
		place, usual = " is", " as steady as ever."
	}
	return says(f.Unusual(), value, place, usual)
}

// bigShare is the share of its total from which a figure's move is large.
const bigShare = 0.05

func (t teller) size() Finding {
	f, m := t.Figure, t.measure
	if len(f.Drivers) > 0 {
		rows, share, opening := make([]string, len(f.Drivers)), 0.0, "The move came mostly from "
		for i, d := range f.Drivers {
			rows[i], share = RowName(d.Row)+" ("+Signed(m.Format(d.Row), d.Change)+")", share+d.Change/(f.After-f.Before)
		}
		if share <= 0.5 {
			opening = "The move is spread over many rows. Its largest parts, " + percent(share) + " of it together, came from "
		}
		return says(f.Unusual() || f.Shifted, opening, strings.Join(rows, ", "), ".")
	}
	share := math.Abs(orZero(f.After)-orZero(f.Before)) / math.Abs(m.TotalAfter)
	switch {
	case len(f.Row) == 0:
		return silent("It is the total.")
	case !m.Adds:
		return silent("It does not add up across rows.")
	case math.IsNaN(share) || math.IsInf(share, 0):
		return silent("The ", t.period, " has no total to weigh it against.")
	}
	return says((f.Unusual() || f.Shifted) && share >= bigShare, "The move is ", percent(share), " of the ", t.period, "'s total, ", m.Format(nil).Float(m.TotalAfter), ".")
}

func (t teller) lastYear() Finding {
	f, same := t.Figure, "the same "+t.period+" last year"
	in := " in "
	switch t.Grain {
	case calendar.Year:
		same = "the year before"
	case calendar.Day:
		in = " on "
	}
	if math.IsNaN(f.LastYear) {
		return silent("There is no value for ", same, " to compare with.")
	}
	sentence := capital(t.moved(f.LastYear, f.After)) + " from " + t.format.Float(f.LastYear) + in + same + "."
	switch {
	case t.measure.After != periods.Whole || math.IsNaN(f.After):
		return says(false, "It was ", t.format.Float(f.LastYear), in, same, ".")
	case f.Reason == figures.Recurs && !f.Unusual():
		return says(false, sentence, " A move like this came then too, so it is expected.")
	case !math.IsNaN(f.LastYearBefore) && f.Unusual():
		return says(true, sentence, " That ", t.period, " went ", strings.Replace(t.moved(f.LastYearBefore, f.LastYear), "unchanged", "neither up nor down", 1), ".")
	}
	return says(f.Unusual(), sentence)
}

func (t teller) decisions() Finding {
	f := t.Figure
	if len(f.Decisions) == 0 && t.Subject.Kind != "app" {
		return silent("Decisions are checked with their app.")
	} else if len(f.Decisions) == 0 {
		return silent("No open decision watches it by ", t.period, ".")
	}
	var sentences []string
	for _, w := range f.Decisions {
		t.format = t.measure.Format(f.Row).Telling(f.After, max(w.AtLeast, min(f.After, w.AtMost)))
		value, where := t.format.Float(f.After), ""
		switch {
		case t.unchecked(f):
			value, where = "This "+t.period, "has no whole value to hold against"
		case f.After < w.AtLeast:
			where = "is below the floor of " + t.format.Float(w.AtLeast) + " in"
		case f.After > w.AtMost:
			where = "is above the ceiling of " + t.format.Float(w.AtMost) + " in"
		case w.AtMost == math.MaxFloat64:
			where = "keeps above the floor of " + t.format.Float(w.AtLeast) + " in"
		case w.AtLeast == -math.MaxFloat64:
			where = "keeps under the ceiling of " + t.format.Float(w.AtMost) + " in"
		default:
			where = "keeps between " + t.format.Float(w.AtLeast) + " and " + t.format.Float(w.AtMost) + " as set in"
		}
		sentences = append(sentences, value+" "+where+` the decision "`+w.Title+`".`)
	}
	return says(t.breaches(f), strings.Join(sentences, " "))
}

// Judgement says whether a figure that stands out is better or worse, when its app says which way is better.
func (r *Result) Judgement(f *Figure) string {
	better, up := r.Measures[f.Measure].Better, f.After > f.Before
	if f.Unusual() {
		up = f.Score > 0
	}
	switch {
	case better == "" || !f.Unusual() && !f.Shifted:
		return ""
	case up == (better == "higher"):
		return "better"
	}
	return "worse"
}

// RestatedSentence words one restated value.
func (r *Result) RestatedSentence(v Restatement) string {
	m := &r.Measures[v.Measure]
	return m.Title(v.Row) + " (" + m.Query + "), " + r.Grain.Format(v.Period) + ": " + m.Format(v.Row).Float(v.Was) + " is now " + m.Format(v.Row).Float(v.Now)
}

// AllWarnings returns the warnings, and a line for each failure and for the restated values.
func (r *Result) AllWarnings() []string {
	warnings := slices.Concat(r.NoData, r.Warnings)
	for _, failure := range r.Failures {
		warnings = append(warnings, failure.Query+" failed: "+failure.Message)
	}
	if r.RestatedCount > 0 {
		var examples []string
		for _, v := range r.Restated[:min(len(r.Restated), 5)] {
			examples = append(examples, r.RestatedSentence(v))
		}
		warnings = append(warnings, "The warehouse has restated "+diag.Count(r.RestatedCount, "stored value")+". "+strings.Join(examples, "; ")+".")
	}
	return warnings
}
