package weekcheck

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/base/numfmt"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/weekcheck/figures"
	"github.com/kater/kater/engine/weekcheck/periods"
)

// Result is a check's answer. It holds numbers; sentences are made from them when they are shown.
type Result struct {
	Job, Title, Connection string
	Subject                Subject
	Grain                  calendar.Grain
	Zone                   string
	Before, After          time.Time
	// ReadAt is when the two periods were read from the warehouse, by the query that read them longest ago.
	CheckedAt, ReadAt time.Time
	Warnings          []string
	// NoData holds the warnings about periods whose data has not arrived.
	NoData        []string
	Failures      []Failure
	Restated      []Restatement
	RestatedCount int
	Measures      []Measure
	// Figures has those that stand out first, and the strongest first within each part.
	Figures []Figure
	// Trend is set in place of Figures when one figure's history was asked for.
	Trend *Trend
}

// Failure is a query that could not be checked.
type Failure struct {
	Query   string `json:"query"`
	Message string `json:"message"`
}

// Restatement is a stored value that a read has changed.
type Restatement struct {
	Measure int
	periods.Restatement
}

// Measure is one measure of one query.
type Measure struct {
	compile.HistoryMeasure
	Query, QueryKey, Better string
	Dimensions              []compile.Column
	// Before and After say how fully the query's data covers the two periods.
	Before, After periods.Coverage
	// Share is the share of its dates that the later period has, when it is partial for good. Otherwise it is NaN.
	Share float64
	// TotalBefore and TotalAfter are NaN unless the measure adds up across rows.
	TotalBefore, TotalAfter float64
}

// Figure is one measure at one row. NaN stands for a number that it does not have.
type Figure struct {
	Key     string
	Measure int
	// Row is empty for the total.
	Row           []warehouse.Value
	Before, After float64
	figures.Verdict
	// UsualChange is the usual change between two such periods, and ChangeLimit how far from it a change is still ordinary.
	UsualChange, ChangeLimit float64
	// Shifted says that the change between two periods that are not neighbours stands out by itself.
	Shifted bool
	// LastYear is the value a year before After, and LastYearBefore a year before Before.
	LastYear, LastYearBefore float64
	// Vanished says that the row had no data in the later period.
	Vanished  bool
	Decisions []Watch
	// MovesWith is the key of the stronger figure that this one is counted under, and Followers how many are counted under this one.
	MovesWith string
	Followers int
	// Drivers are the rows that made a total's move.
	Drivers []Driver
	// Recent holds the values up to After, for the figures that stand out most.
	Recent []float64
	// Past is Recent and the history that its usual range draws on, for the figures that get a chart.
	Past []float64

	row int // in its query's history
}

// Driver is one row's part in its total's move.
type Driver struct {
	Row    []warehouse.Value
	Change float64
}

// StandsOut reports whether any of the figure's checks stands out.
func (r *Result) StandsOut(f *Figure) bool { return f.Unusual() || f.Shifted || r.breaches(f) }

// Unscored reports whether failures, or data that has not all come, left nothing to judge. That must not read as "all is well".
func (r *Result) Unscored() bool {
	whole := func(m Measure) bool { return m.After == periods.Whole }
	return !slices.ContainsFunc(r.Measures, whole) && (len(r.Figures) == 0 || !r.StandsOut(&r.Figures[0]))
}

// New reports whether the figure has a value, but too little history for a score.
func (f *Figure) New() bool { return f.History < figures.MinHistory && !math.IsNaN(f.After) }

// Strength is the figure's score without its sign, and NaN when it has none.
func (f *Figure) Strength() float64 {
	switch {
	case !f.Scored:
		return math.NaN()
	case f.Shifted:
		return min(max(math.Abs(f.Score), figures.StandsOut*math.Abs(f.After-f.Before-f.UsualChange)/f.ChangeLimit), figures.MaxScore)
	}
	return math.Abs(f.Score)
}

// Format returns how a row of the measure shows its numbers.
func (m *Measure) Format(row []warehouse.Value) numfmt.Format {
	if i := compile.CurrencyColumn(m.Dimensions, m.Column.Format); i >= 0 && i < len(row) {
		return m.Column.Format.In(row[i].Text)
	}
	return m.Column.Format
}

// Title names a row of the measure for people.
func (m *Measure) Title(row []warehouse.Value) string {
	return cmp.Or(m.Label, m.Name) + " · " + RowName(row)
}

// RowName names a row by its values.
func RowName(row []warehouse.Value) string {
	if len(row) == 0 {
		return "total"
	}
	names := make([]string, len(row))
	for i, v := range row {
		names[i] = cmp.Or(v.String(), `""`)
	}
	return strings.Join(names, ", ")
}
