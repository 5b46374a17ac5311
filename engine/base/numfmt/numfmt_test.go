package numfmt

import "testing"

func TestHalvesRoundAwayFromZeroWithOrWithoutAFormat(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		format Format
		x      float64
		want   string
	}{
		{Format{}, 11.385, "11.39"}, {Format{}, -1234.5, "-1,235"}, {Format{}, 0.00012345, "0.0001235"}, {Format{}, 1e20, "100,000,000,000,000,000,000"},
		{Format{Style: Currency, Code: "USD", Places: 2}, 11.385, "$11.39"}, {Format{Style: Number, Places: 2}, 1.005, "1.01"},
		{Format{Style: Percent, Places: 1}, 0.1005, "10.1%"}, {Format{Style: Number, Places: 1}, -0.04, "0.0"},
	} {
		if got := c.format.Float(c.x); got != c.want {
			t.Errorf("%v as %+v is %s, want %s", c.x, c.format, got, c.want)
		}
	}
}

func TestAFormatGainsPlacesOnlyToTellNumbersApart(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		format Format
		x, y   float64
		want   string
	}{
		{Format{Style: Percent, Places: 1}, 0.94996, 0.95, "94.996%"}, {Format{Style: Percent, Places: 1}, 0.9, 0.95, "90.0%"},
		{Format{}, 4999.7, 5000, "4,999.7"}, {Format{Style: Number, Places: 1}, 0.1 + 1e-12, 0.1, "0.1"},
	} {
		if got := c.format.Telling(c.x, c.y).Float(c.x); got != c.want {
			t.Errorf("%v beside %v is %s, want %s", c.x, c.y, got, c.want)
		}
	}
}
