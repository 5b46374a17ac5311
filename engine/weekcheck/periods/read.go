package periods

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/answer"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/rowdiff"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/dialect"
)

// Restatement is a stored value that the warehouse now gives differently. NaN stands for no value.
type Restatement struct {
	Field    int
	Row      []warehouse.Value
	Period   time.Time
	Was, Now float64
}

// Restated counts the restated values of a read, and holds the latest few.
type Restated struct {
	Count  int
	Latest []Restatement
	// First and Last are the starts of the earliest and the latest period that had one.
	First, Last time.Time
	// periods holds the start of each period that had one, in the latest read.
	periods map[int64]bool
}

// Merge adds those of a further read.
func (r *Restated) Merge(more Restated) {
	if more.Count > 0 {
		r.cover(more.First)
		r.cover(more.Last)
	}
	r.Count, r.Latest, r.periods = r.Count+more.Count, append(r.Latest, more.Latest...), more.periods
	r.trim()
}

const keptRestatements = 100

// Read reads some ranges of periods with one statement, and puts them into the history.
// After a failure the history is as it was.
func (h *History) Read(ctx context.Context, runner *answer.Runner, traits *dialect.Traits, query *compile.History, ranges []compile.Range, zone *time.Location) (Restated, error) {
	from, to := ranges[0].From, ranges[len(ranges)-1].To
	fresh := &History{Grain: h.Grain, Start: from, Fields: h.Fields}
	if fresh.Periods = make([]Period, min(fresh.Index(to), MaxPeriods)); fresh.Index(to) > MaxPeriods {
		return Restated{}, diag.Errorf("limit", "this would read more than %d %ss. Choose periods closer together, or a coarser grain", MaxPeriods, h.Grain)
	}
	began := time.Now().UnixMilli()
	statement := query.For(ranges, func(t time.Time) string { return traits.Instant(h.Grain, t) })
	statement.RefusedAbove = MaxValues / max(len(h.Fields), 1)
	outcome, err := runner.Stream(ctx, &statement, fresh.collector(len(query.Dimensions)))
	if errors.Is(err, warehouse.ErrTooManyRows) {
		err = diag.Errorf("limit", "the query has over %d values of history. Group by fewer dimensions", MaxValues)
	}
	if err != nil {
		return Restated{}, err
	}
	groups := grouping{warehouse: runner.Warehouse, traits: traits, statement: statement.Statement, columns: outcome.Columns}
	if err := groups.unify(ctx, len(query.Dimensions), h, fresh); err != nil {
		return Restated{}, err
	}
	fresh.leaveOut(outcome.Columns[compile.HistoryLeading+len(query.Dimensions):])
	h.LeftOut = fresh.LeftOut
	now := time.Now().UnixMilli()
	for _, r := range ranges {
		for i := fresh.Index(r.From); i < fresh.Index(r.To); i++ {
			fresh.Periods[i].ReadAt, fresh.Periods[i].SavedAt = began, now
		}
	}
	if len(h.Periods) == 0 || max(h.Index(to), len(h.Periods))-min(h.Index(from), 0) > MaxPeriods {
		*h = *fresh
		h.sortRows()
		return Restated{}, nil
	}
	return h.merge(fresh, query, zone), nil
}

// collector returns the visitor that files each row of the statement under its key and period.
func (h *History) collector(dimensions int) func([]warehouse.Value) error {
	rows := map[string]int{}
	positions := map[int64]int{}
	var key []byte
	return func(cells []warehouse.Value) error {
		period, found := positions[cells[compile.HistoryPeriod].Int]
		if !found {
			period = h.Index(cells[compile.HistoryPeriod].Time())
			positions[cells[compile.HistoryPeriod].Int] = period
		}
		if period < 0 || period >= len(h.Periods) {
			return diag.Errorf(warehouse.CodeQuery, "the comparison date gave %s, outside the periods that were asked for", cells[compile.HistoryPeriod])
		}
		labels, values := cells[compile.HistoryLeading:][:dimensions], cells[compile.HistoryLeading+dimensions:]
		if cells[compile.HistoryTotal].Number() != 0 {
			labels, h.Periods[period].Parts = nil, int(cells[compile.HistoryParts].Number())
		}
		key = AppendKey(key[:0], labels)
		i, found := rows[string(key)]
		if !found {
			if i = len(h.Rows); (i+1)*len(h.Periods)*len(h.Fields) > MaxValues {
				return diag.Errorf("limit", "the query has more than %d rows, which is over %d values of history. Group by fewer dimensions", i, MaxValues)
			}
			rows[string(key)], h.Rows = i, append(h.Rows, h.newRow(slices.Clone(labels)))
		}
		row := &h.Rows[i]
		row.Parts[period] = uint16(cells[compile.HistoryParts].Number())
		if row.Presence[period] = Shown; labels != nil && cells[compile.HistoryShown].Number() == 0 {
			row.Presence[period] = Hidden
		}
		for f, value := range values {
			row.Values[f*len(h.Periods)+period] = figureOf(value)
		}
		return nil
	}
}

// figureOf returns a number, money, or the seconds of a duration. Any other value gives NaN.
func figureOf(v warehouse.Value) float64 {
	if v.Kind == warehouse.Text {
		if seconds, isDuration := warehouse.Seconds(v.Text); isDuration {
			return seconds.InexactFloat64()
		}
	}
	return v.Number()
}

// leaveOut empties the fields whose columns are no quantities.
func (h *History) leaveOut(measures []warehouse.ResultColumn) {
	h.LeftOut = map[string]string{}
	for f, column := range measures {
		if warehouse.ClassOf(column.Type).Quantity() {
			continue
		}
		h.LeftOut[h.Fields[f]] = compile.NotAQuantity(h.Fields[f], column.Type)
		for _, row := range h.Rows {
			copy(row.Series(f), slices.Repeat([]float64{math.NaN()}, len(h.Periods)))
		}
	}
}

func (h *History) sortRows() {
	slices.SortFunc(h.Rows, func(a, b Row) int { return slices.CompareFunc(a.Key, b.Key, rowdiff.Compare) })
}

// merge replaces the periods that fresh has read.
func (h *History) merge(fresh *History, query *compile.History, zone *time.Location) (restated Restated) {
	h.widen(h.Index(fresh.Start), h.Index(fresh.At(len(fresh.Periods))))
	restated.periods = map[int64]bool{}
	shift, rows := h.Index(fresh.Start), make(map[string]Row, len(fresh.Rows))
	for _, row := range fresh.Rows {
		rows[string(AppendKey(nil, row.Key))] = row
	}
	// A period that was still running has not been restated, only finished.
	complete := make([]bool, len(fresh.Periods))
	for p := range complete {
		complete[p] = h.Periods[shift+p].ReadAt >= Instant(fresh.At(p+1), zone).UnixMilli()
	}
	none := fresh.newRow(nil)
	update := func(row, from Row) {
		for p, period := range fresh.Periods {
			if period.ReadAt == 0 {
				continue
			}
			row.Presence[shift+p], row.Parts[shift+p] = from.Presence[p], from.Parts[p]
			for f, measure := range query.Measures {
				was, now := row.Series(f)[shift+p], from.Series(f)[p]
				if row.Series(f)[shift+p] = now; complete[p] && differ(was, now) && (len(row.Key) > 0 || !measure.NoTotal || len(query.Dimensions) == 0) {
					restated.add(Restatement{f, row.Key, fresh.At(p), was, now})
				}
			}
		}
	}
	for _, row := range h.Rows {
		key := string(AppendKey(nil, row.Key))
		from, present := rows[key]
		if delete(rows, key); !present {
			from = none
		}
		update(row, from)
	}
	for _, from := range fresh.Rows {
		if _, added := rows[string(AppendKey(nil, from.Key))]; added {
			h.Rows = append(h.Rows, h.newRow(from.Key))
			update(h.Rows[len(h.Rows)-1], from)
		}
	}
	for p, period := range fresh.Periods {
		if period.ReadAt != 0 {
			h.Periods[shift+p] = period
		}
	}
	h.Rows = slices.DeleteFunc(h.Rows, func(row Row) bool { return slices.Max(row.Presence) == Absent })
	h.sortRows()
	restated.trim()
	return restated
}

// differ allows for a warehouse adding floats up in another order.
func differ(was, now float64) bool {
	if was == now || math.IsNaN(was) && math.IsNaN(now) {
		return false
	}
	return !rowdiff.Rule{}.Same(warehouse.Value{Kind: warehouse.Float, Float: was}, warehouse.Value{Kind: warehouse.Float, Float: now})
}

func (r *Restated) add(value Restatement) {
	r.periods[value.Period.Unix()] = true
	r.cover(value.Period)
	if r.Count, r.Latest = r.Count+1, append(r.Latest, value); len(r.Latest) > 8*keptRestatements {
		r.trim()
	}
}

func (r *Restated) cover(period time.Time) {
	if r.First.IsZero() || period.Before(r.First) {
		r.First = period
	}
	if period.After(r.Last) {
		r.Last = period
	}
}

func (r *Restated) trim() {
	slices.SortStableFunc(r.Latest, func(a, b Restatement) int { return b.Period.Compare(a.Period) })
	r.Latest = r.Latest[:min(len(r.Latest), keptRestatements)]
}
