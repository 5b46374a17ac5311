package chart

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kater/kater/engine/base/numfmt"
	"github.com/kater/kater/engine/model/answer"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
)

func TestEveryValueLiesInThePlot(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, math.NaN(), math.Inf(1)})), 0, 9).Draw(t, "values")
		p := Draw(Spec{
			Labels: make([]string, len(values)), Series: []Series{{Values: values}}, Bars: rapid.Bool().Draw(t, "bars"),
			Marks: []int{0, 1, 2, 3, 4, 5, 6, 7, 8}, Format: numfmt.Format{}.Float,
		})
		if text := fmt.Sprint(p.Lines, p.Bars, p.YAxis, p.Dots); strings.Contains(text, "NaN") || strings.Contains(text, "Inf") || len(p.YAxis) == 0 {
			t.Fatal(text)
		}
		for _, dot := range p.Dots {
			if dot.Y < 0 || dot.Y > 100 {
				t.Fatalf("%v is outside the plot", dot)
			}
		}
	})
}

func TestRowsAreNeverAddedUp(t *testing.T) {
	t.Parallel()
	row := []warehouse.Value{warehouse.TextValue("a"), {Kind: warehouse.Integer, Int: 1}}
	table := &answer.Table{Columns: []compile.Column{{Name: "k"}, {Name: "v"}}, Rows: [][]warehouse.Value{row, row}}
	if _, err := OfTable("", content.ChartSpec{Kind: "bar", Category: "k", Values: []string{"v"}}, table); err == nil {
		t.Fatal("two rows made one bar")
	}
}
