package firstapp

import (
	"strings"
	"testing"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/warehouse"
)

func TestOnlyAmountsAreAddedUp(t *testing.T) {
	for columns, want := range map[string]string{
		"id customer_id order_year tax_rate latitude discount amount": "amount",
		"UnitPrice Quantity InvoiceId":                                "revenue quantity",
		"tax discount_amount total items line_number account_balance": "total tax discount_amount items",
		"list_price quantity discount":                                "revenue_before_discount quantity",
		"unit_price avg_cost speed_kmh salary zip_code":               "",
	} {
		var fact Table
		for name := range strings.FieldsSeq(columns) {
			fact.Columns = append(fact.Columns, Column{Name: name, Class: warehouse.ClassDecimal, IsKey: isIdentifier(name), IsPersonal: isPersonal("sales", name)})
		}
		var got []string
		for _, a := range (&Plan{Tables: []Table{fact}}).amounts() {
			got = append(got, a.name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %v", columns, got)
		}
	}
}

func TestAnAmountIsAddedOnlyInItsOwnCurrency(t *testing.T) {
	for columns, want := range map[string]string{
		"amount fee currency":                     "currency: amount fee",
		"amount fee fee_currency amount_currency": "amount_currency: amount",
		"amount fee tax fee_currency currency":    "currency: amount tax",
	} {
		var fact Table
		var counted []dimension
		for name := range strings.FieldsSeq(columns) {
			c := Column{Name: name, Class: warehouse.ClassDecimal}
			if strings.HasSuffix(name, "currency") {
				c.Class = warehouse.ClassText
				counted = append(counted, dimension{place: place{Column: c}, values: 2})
			}
			fact.Columns = append(fact.Columns, c)
		}
		p := &Plan{Tables: []Table{fact}}
		_, currency := p.chooseDimensions(counted)
		got := currency.Name + ":"
		for _, a := range p.amounts() {
			if p.isIn(a, currency.place) {
				got += " " + a.name
			}
		}
		if got != want {
			t.Errorf("%s gives %q", columns, got)
		}
	}
}

func TestPersonalColumns(t *testing.T) {
	for column, want := range map[string]bool{
		"customers.name": true, "orders.customer_name": true, "users.EmailAddress": true, "staff.firstname": true, "orders.ship_postal_code": true,
		"genres.name": false, "customers.country": false, "customers.segment_name": false, "orders.shipping_method": false,
	} {
		if table, name, _ := strings.Cut(column, "."); isPersonal(table, name) != want {
			t.Errorf("%s should give %t", column, want)
		}
	}
}

func TestTheFirstCheckIsOfTheLatestPeriodsThatTheDataFills(t *testing.T) {
	day := func(text string) time.Time {
		parsed, _ := time.Parse(time.DateOnly, text)
		return parsed
	}
	for _, c := range []struct {
		from, to     string
		every, count int
		want         string
	}{
		{"2025-01-01", "2026-07-01", 1, 9, ""},
		{"2025-01-01", "2025-12-11", 1, 9, " --periods 2025-11-24,2025-12-01"},
		{"2023-01-01", "2025-12-20", 4, 1, " --grain month --periods 2025-10-01,2025-11-01"},
		{"2025-01-01", "2025-12-24", 3, 9, " --periods 2025-12-08,2025-12-15"},
		{"2026-03-01", "2026-03-21", 1, 50, " --grain day --periods 2026-03-19,2026-03-20"},
	} {
		// A stray row, and one in the future, change nothing.
		counts := map[time.Time]int{day("1899-12-30"): 1, day("2099-01-01"): 1}
		for d := day(c.from); d.Before(day(c.to)); d = d.AddDate(0, 0, c.every) {
			counts[d] = c.count
		}
		if check, found := firstCheck(counts, calendar.Periods{}, day("2026-07-01")); !found || check.flags() != c.want {
			t.Errorf("%+v gives %q", c, check.flags())
		}
	}
}
