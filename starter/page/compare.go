package page

import (
	"slices"

	"github.com/kater/kater/engine/compare"
	"github.com/kater/kater/engine/model/rowdiff"
)

// Comparison is two sides' differences, arranged for reading.
type Comparison struct {
	*compare.Result
	Tables []Pair
}

// Pair is one pair's differing rows, under the columns that any of them has.
type Pair struct {
	compare.PairResult
	Columns []string
	Rows    []*PairRow
	Unshown int64
}

// PairRow is one row that differs. Counts is set for a repeated key.
type PairRow struct {
	Kind, Counts string
	Cells        map[string]Cell
}

// Cell is one value, or the two that differ.
type Cell struct {
	Text, Left, Right string
	Differs           bool
}

// ForComparison puts the cells of each differing row on one line.
func ForComparison(site Site, r *compare.Result) Page[Comparison] {
	c := Comparison{Result: r}
	for _, result := range r.Pairs {
		pair, byKey := Pair{PairResult: result, Unshown: result.Count - int64(len(result.Differences))}, map[string]*PairRow{}
		for _, d := range result.Differences {
			row := byKey[d.Key.String()]
			if row == nil || d.Kind != rowdiff.Value {
				row = &PairRow{Kind: string(d.Kind), Cells: map[string]Cell{}}
				pair.Rows, byKey[d.Key.String()] = append(pair.Rows, row), row
			}
			set := func(column string, cell Cell) {
				if row.Cells[column] = cell; !slices.Contains(pair.Columns, column) {
					pair.Columns = append(pair.Columns, column)
				}
			}
			for _, cell := range slices.Concat(d.Key, d.Row) {
				set(cell.Column, Cell{Text: cell.Value.Quoted()})
			}
			if left, right := d.Sides(); d.Kind == rowdiff.Value {
				set(d.Column, Cell{Left: left, Right: right, Differs: true})
			} else if d.Kind == rowdiff.DuplicateKey {
				row.Counts = left + " on the left, " + right + " on the right"
			}
		}
		c.Tables = append(c.Tables, pair)
	}
	// What differs comes first.
	same := func(p Pair) int { return map[compare.Verdict]int{compare.Same: 1}[p.Verdict] }
	slices.SortStableFunc(c.Tables, func(a, b Pair) int { return same(a) - same(b) })
	return Page[Comparison]{site, "comparison", "Comparison", "/jobs", c}
}
