package dbt

import (
	"fmt"
	"strings"
	"testing"
)

var referenceCases = map[string]string{
	`Dimension('order__status')`:                                      "{{[order status] } false}",
	`TimeDimension("metric_time", 'MONTH')`:                           "{{[metric_time] month} false}",
	`Dimension('order__placed').grain('week').descending(True)`:       "{{[order placed] week} true}",
	`Dimension(name='customer__country', entity_path=['order'])`:      "{{[order customer country] } false}",
	`TimeDimension('order__placed', time_granularity_name='quarter')`: "{{[order placed] quarter} false}",
	`metric_time__week`:                           "{{[metric_time] week} false}",
	`Dimension('order__month')`:                   "{{[order month] } false}",
	`Metric('orders', group_by=['customer'])`:     "no form",
	`Dimension('order__placed').date_part('dow')`: "no form",
	`TimeDimension('metric_time', 'fortnight')`:   "unit fortnight",
	`var('x')`: "no form",
}

func TestReferences(t *testing.T) {
	for text, want := range referenceCases {
		order, err := readReference(text, false)
		if got := fmt.Sprint(order); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %s and %v", text, got, err)
		}
	}
}

func FuzzFilter(f *testing.F) {
	for text := range referenceCases {
		f.Add("{{ " + text + " }} = 1")
	}
	f.Fuzz(func(t *testing.T, template string) {
		filters, _ := whereFilter{Template: template}.read()
		for _, filter := range filters {
			if len(filter.Text) != len(filter.Fields)+1 {
				t.Fatalf("%d fields stand between %d texts", len(filter.Fields), len(filter.Text))
			}
		}
	})
}
