package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/numfmt"
	"github.com/kater/kater/engine/model/answer"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
)

// MostSeries is how many series can be told apart by colour.
const MostSeries = 8

// OfTable draws a chart block's rows. It never adds rows up, since a measure may not add: two rows for one point are an error.
func OfTable(title string, spec content.ChartSpec, t *answer.Table) (Plot, error) {
	find := func(name string) int {
		return slices.IndexFunc(t.Columns, func(c compile.Column) bool { return strings.EqualFold(c.Name, name) })
	}
	category, split := find(spec.Category), find(spec.Series)
	if category < 0 || len(spec.Values) == 0 || slices.ContainsFunc(spec.Values, func(name string) bool { return find(name) < 0 }) {
		return Plot{}, fmt.Errorf("a %s chart needs a category and values among its fields", spec.Kind)
	}
	rows := slices.Clone(t.Rows)
	if spec.Kind == "line" && !slices.ContainsFunc(rows, func(row []warehouse.Value) bool { return row[category].Kind == warehouse.Text }) {
		slices.SortStableFunc(rows, func(a, b []warehouse.Value) int {
			return cmp.Or(cmp.Compare(a[category].Int, b[category].Int), cmp.Compare(a[category].Number(), b[category].Number()))
		})
	}
	format := t.Columns[find(spec.Values[0])].Format
	if format.CodeField != "" || len(spec.Values) > 1 && slices.ContainsFunc(spec.Values, func(name string) bool { return t.Columns[find(name)].Format != format }) {
		format = numfmt.Format{} // the series are in different units
	}
	s, places := Spec{Title: title, Bars: spec.Kind == "bar", Format: format.Float, Percent: format.Style == numfmt.Percent}, map[warehouse.Value]int{}
	for _, row := range rows {
		if _, seen := places[row[category]]; !seen {
			places[row[category]], s.Labels = len(s.Labels), append(s.Labels, row[category].String())
		}
	}
	filled := map[[2]int]bool{}
	for _, row := range rows {
		for _, field := range spec.Values {
			column := find(field)
			name := cmp.Or(t.Columns[column].Label, t.Columns[column].Name)
			if split >= 0 && len(spec.Values) == 1 {
				name = row[split].String()
			} else if split >= 0 {
				name += " · " + row[split].String()
			}
			i := slices.IndexFunc(s.Series, func(series Series) bool { return series.Name == name })
			if i < 0 {
				if i = len(s.Series); i == MostSeries {
					return Plot{}, fmt.Errorf("a chart shows at most %d series. Narrow its query", MostSeries)
				}
				s.Series = append(s.Series, Series{name, fmt.Sprint("s", i), slices.Repeat([]float64{math.NaN()}, len(s.Labels))})
			}
			at := places[row[category]]
			if filled[[2]int{i, at}] {
				return Plot{}, fmt.Errorf("several rows have the %s %s. Give the chart a series, or group its query by fewer fields", spec.Category, s.Labels[at])
			}
			filled[[2]int{i, at}], s.Series[i].Values[at] = true, row[column].Number()
		}
	}
	return Draw(s), nil
}
