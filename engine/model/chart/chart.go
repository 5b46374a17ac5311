// Package chart lays out line and bar charts. Every place is a percentage of the plot, from its top left,
// so a page can stretch a chart to any width and keep its text the same size.
package chart

import (
	"math"
	"strconv"
	"strings"
)

// Series is one line, or one colour of bars. NaN is a gap.
type Series struct {
	Name string
	// Class names the series' look in the page's style sheet.
	Class  string
	Values []float64
}

// Rule is a level line across a chart.
type Rule struct {
	Name  string
	Value float64
}

// Spec is what a chart shows. Every series has one value for each label.
type Spec struct {
	Title  string
	Labels []string
	// Short holds the labels for the axis. It may be nil.
	Short  []string
	Series []Series
	Bars   bool
	// Low and High bound a band behind the lines. Only its end is sure to be in view.
	Low, High []float64
	Rules     []Rule
	// Marks lists the points of the last series that get a dot.
	Marks []int
	// Format writes a value in full, and Percent says that the values are shares.
	Format  func(float64) string
	Percent bool
}

// Plot is a chart, laid out.
type Plot struct {
	Title string
	Band  string
	Lines []Line
	Bars  []Box
	Rules []Point
	Dots  []Point
	XAxis []Point
	YAxis []Point
	// Tips are the strips that tell a label's values when pointed at.
	Tips   []Box
	Legend []Series
}

// Line is a series as SVG path data.
type Line struct{ Class, Path string }

// Point is a place, with the text and the look that go there.
type Point struct {
	X, Y        float64
	Text, Class string
}

// Box is a rectangle whose top left is the Point.
type Box struct {
	Point
	Width, Height float64
}

func finite(v float64) bool { return v-v == 0 }

func round(v float64) float64 { return math.Round(v*100) / 100 }

type layout struct {
	Spec
	low, high, step float64
}

func (l *layout) x(i int) float64 {
	if l.Bars || len(l.Labels) == 1 {
		return round((float64(i) + 0.5) * 100 / float64(len(l.Labels)))
	}
	return round(float64(i) * 100 / float64(len(l.Labels)-1))
}

// y halves its numbers so that the largest floats do not overflow.
func (l *layout) y(v float64) float64 {
	return round(max(-50, min(100-100*((v/2-l.low/2)/(l.high/2-l.low/2)), 150)))
}

// scale picks round limits that hold every value. Bars start from zero.
func (l *layout) scale() {
	l.low, l.high = math.Inf(1), math.Inf(-1)
	cover := func(values ...float64) {
		for _, v := range values {
			if finite(v) {
				l.low, l.high = min(l.low, v), max(l.high, v)
			}
		}
	}
	for _, s := range l.Series {
		cover(s.Values...)
	}
	for _, rule := range l.Rules {
		cover(rule.Value)
	}
	if len(l.Low) > 0 {
		cover(l.Low[len(l.Low)-1], l.High[len(l.High)-1])
	}
	if l.Bars || l.low > l.high {
		cover(0)
	}
	if size := max(math.Abs(l.low), math.Abs(l.high)); size < 1e-300 {
		cover(1)
	} else if l.high-l.low < size*1e-9 {
		cover(l.low-size/10, l.high+size/10)
	}
	rough := l.high/4 - l.low/4
	unit := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, times := range []float64{1, 2, 2.5, 5, 10} {
		if l.step = unit * times; l.step >= rough {
			break
		}
	}
	cover(math.Floor(l.low/l.step)*l.step, math.Ceil(l.high/l.step)*l.step)
}

// tick writes a value of the axis briefly, with the places that tell it from its neighbours.
func (l *layout) tick(v float64) string {
	unit, suffix := 1.0, ""
	for i, size := range []float64{1e3, 1e6, 1e9, 1e12} {
		if l.step >= size/10 && max(-l.low, l.high) > size {
			unit, suffix = size, "kMBT"[i:i+1]
		}
	}
	if l.Percent {
		unit, suffix = 0.01, "%"
	}
	if math.Abs(v) < l.step/1e3 {
		return "0"
	}
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v/unit, 'g', 11, 64), 64)
	if size := math.Abs(short); size >= 1e9 || size < 1e-5 {
		return strconv.FormatFloat(v, 'g', 3, 64)
	}
	return strconv.FormatFloat(short, 'f', -1, 64) + suffix
}

func (l *layout) point(path *strings.Builder, verb string, i int, v float64) {
	path.WriteString(verb + strconv.FormatFloat(l.x(i), 'f', -1, 64) + " " + strconv.FormatFloat(l.y(v), 'f', -1, 64))
}

// runs visits each stretch of places that have a value.
func runs(n int, has func(int) bool, visit func(first, last int)) {
	for i := 0; i < n; i++ {
		if first := i; has(i) {
			for i+1 < n && has(i+1) {
				i++
			}
			visit(first, i)
		}
	}
}

func (l *layout) line(values []float64) string {
	var path strings.Builder
	runs(len(values), func(i int) bool { return finite(values[i]) }, func(first, last int) {
		// The stroke starts with a step of no length, so a lone value shows as a dot.
		l.point(&path, "M", first, values[first])
		for i := first; i <= last; i++ {
			l.point(&path, "L", i, values[i])
		}
	})
	return path.String()
}

func (l *layout) band() string {
	var path strings.Builder
	runs(len(l.Low), func(i int) bool { return finite(l.Low[i]) && finite(l.High[i]) }, func(first, last int) {
		l.point(&path, "M", first, l.Low[first])
		for i := first; i <= last; i++ {
			l.point(&path, "L", i, l.High[i])
		}
		for i := last; i >= first; i-- {
			l.point(&path, "L", i, l.Low[i])
		}
	})
	return path.String()
}

func (l *layout) bars(series int) (bars []Box) {
	slot := 100 / float64(len(l.Labels))
	width := min(slot*0.7/float64(len(l.Series)), 9)
	for i, v := range l.Series[series].Values {
		if finite(v) {
			x := l.x(i) + width*(float64(series)-float64(len(l.Series))/2)
			bars = append(bars, Box{Point{X: round(x), Y: l.y(max(v, 0)), Class: l.Series[series].Class}, round(width * 0.92), round(math.Abs(l.y(v) - l.y(0)))})
		}
	}
	return bars
}

// xAxis labels at most six places, ending with the last. A phone drops those of the class wide.
func (l *layout) xAxis() (ticks []Point) {
	labels := l.Short
	if labels == nil {
		labels = l.Labels
	}
	most := 6
	if l.Bars {
		most = 8
	}
	every := (len(labels) + most - 1) / most
	for i := len(labels) - 1; i >= 0; i -= every {
		tick := Point{X: l.x(i), Text: labels[i]}
		if runes := []rune(tick.Text); len(runes) > 14 {
			tick.Text = string(runes[:13]) + "…"
		}
		if len(ticks)%2 == 1 && len(labels) > 3 {
			tick.Class = "wide"
		}
		if tick.X == 100 {
			tick.Class += " last"
		}
		ticks = append(ticks, tick)
	}
	return ticks
}

func (l *layout) tip(i int) Box {
	text, width := l.Labels[i], 100/float64(len(l.Labels))
	for _, s := range l.Series {
		if finite(s.Values[i]) {
			text += "\n" + s.Name + ": " + l.Format(s.Values[i])
		}
	}
	if i < len(l.Low) && finite(l.Low[i]) {
		text += "\nUsual range: " + l.Format(l.Low[i]) + " to " + l.Format(l.High[i])
	}
	return Box{Point{X: round(l.x(i) - width/2), Text: text}, round(width), 100}
}

// mostTips keeps the strips wide enough to point at.
const mostTips = 200

// Draw lays a chart out.
func Draw(spec Spec) Plot {
	l, p := &layout{Spec: spec}, Plot{Title: spec.Title}
	l.scale()
	for n := max(math.Ceil(l.low/l.step-1e-3), math.Ceil(-math.MaxFloat64/l.step)); n <= l.high/l.step+1e-3 && finite(n*l.step) && len(p.YAxis) < 10; n++ {
		p.YAxis = append(p.YAxis, Point{Y: l.y(n * l.step), Text: l.tick(n * l.step)})
	}
	for i, s := range l.Series {
		if l.Bars {
			p.Bars, p.Legend = append(p.Bars, l.bars(i)...), append(p.Legend, s)
		} else if path := l.line(s.Values); path != "" {
			p.Lines, p.Legend = append(p.Lines, Line{s.Class, path}), append(p.Legend, s)
		}
	}
	if p.Band = l.band(); p.Band != "" {
		p.Legend = append(p.Legend, Series{Name: "Usual range", Class: "band"})
	}
	for _, rule := range l.Rules {
		p.Rules = append(p.Rules, Point{Y: l.y(rule.Value), Text: rule.Name + " " + l.Format(rule.Value)})
	}
	for _, i := range l.Marks {
		if values := l.Series[len(l.Series)-1].Values; i >= 0 && i < len(values) && finite(values[i]) {
			p.Dots = append(p.Dots, Point{X: l.x(i), Y: l.y(values[i])})
		}
	}
	for i := 0; i < len(l.Labels) && len(l.Labels) <= mostTips; i++ {
		p.Tips = append(p.Tips, l.tip(i))
	}
	p.XAxis = l.xAxis()
	return p
}
