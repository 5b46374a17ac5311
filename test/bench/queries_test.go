package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/kater/kater/test/harness"
)

// shopScript makes orders with their lines and refunds, in SQL that DuckDB and PostgreSQL both take.
func shopScript(orders int) string {
	return fmt.Sprintf(`
CREATE TABLE customers AS SELECT i AS id, 'country ' || i %% 20 AS country FROM generate_series(1, %[2]d) AS s(i);
CREATE TABLE products AS SELECT i AS id, 'category ' || i %% 12 AS category FROM generate_series(1, 2000) AS s(i);
CREATE TABLE stores AS SELECT i AS id, 'region ' || i %% 6 AS region FROM generate_series(1, 100) AS s(i);
CREATE TABLE orders AS SELECT i AS id, CAST(1 + CAST(i AS BIGINT) * 7919 %% %[2]d AS INTEGER) AS customer_id, 1 + i %% 100 AS store_id, 'channel ' || i %% 4 AS channel,
	DATE '2024-01-01' + CAST(i %% 900 AS INTEGER) AS day, CAST(i %% 977 / 7.0 AS DECIMAL(12,2)) AS amount FROM generate_series(1, %[1]d) AS s(i);
CREATE TABLE lines AS SELECT i AS id, 1 + i %% %[1]d AS order_id, 1 + i %% 1999 AS product_id, 1 + i %% 5 AS units FROM generate_series(1, 3 * %[1]d) AS s(i);
CREATE TABLE refunds AS SELECT i AS id, 1 + i * 13 %% %[2]d * 10 AS order_id, 'reason ' || i %% 3 AS reason, CAST(i %% 31 AS DECIMAL(12,2)) AS amount FROM generate_series(1, 2 * %[2]d) AS s(i);
ANALYZE`, orders, orders/10)
}

const shopModel = `SELECT o.channel, o.day, c.country, s.region, p.category, r.reason,
	MEASURE('revenue', SUM(o.amount)), MEASURE('orders', COUNT(o.id)), MEASURE('units', SUM(l.units)), MEASURE('refunded', SUM(r.amount))
FROM kater_dataset.orders AS o
LEFT JOIN kater_dataset.customers AS c ON c.id = o.customer_id
LEFT JOIN kater_dataset.stores AS s ON s.id = o.store_id
LEFT JOIN kater_dataset.lines AS l ON l.order_id = o.id
LEFT JOIN kater_dataset.products AS p ON p.id = l.product_id
LEFT JOIN kater_dataset.refunds AS r ON r.order_id = o.id`

// shopQueries pairs each query with what a careful analyst would write.
var shopQueries = []struct{ name, kater, byHand string }{
	{"revenue by channel", "channel, revenue FROM workspace.w GROUP BY 1", "SELECT channel, SUM(amount) FROM orders GROUP BY 1"},
	{"orders by country and month", "country, KATER__MONTH(day), revenue, orders FROM workspace.w GROUP BY 1, 2",
		"SELECT c.country, date_trunc('month', o.day), SUM(o.amount), COUNT(o.id) FROM orders o LEFT JOIN customers c ON c.id = o.customer_id GROUP BY 1, 2"},
	{"units by category", "category, units FROM workspace.w GROUP BY 1",
		"SELECT p.category, SUM(l.units) FROM orders o LEFT JOIN lines l ON l.order_id = o.id LEFT JOIN products p ON p.id = l.product_id GROUP BY 1"},
	{"three grains by channel", "channel, revenue, units, refunded FROM workspace.w GROUP BY 1", `SELECT channel, a.x, b.x, c.x
		FROM (SELECT channel, SUM(amount) AS x FROM orders GROUP BY 1) a
		LEFT JOIN (SELECT channel, SUM(units) AS x FROM orders o JOIN lines l ON l.order_id = o.id GROUP BY 1) b USING (channel)
		LEFT JOIN (SELECT channel, SUM(r.amount) AS x FROM orders o JOIN refunds r ON r.order_id = o.id GROUP BY 1) c USING (channel)`},
	{"revenue of refunded orders", "region, revenue FROM workspace.w WHERE reason = 'reason 1' GROUP BY 1",
		"SELECT s.region, SUM(o.amount) FROM orders o LEFT JOIN stores s ON s.id = o.store_id WHERE EXISTS (SELECT 1 FROM refunds r WHERE r.order_id = o.id AND r.reason = 'reason 1') GROUP BY 1"},
	{"revenue by category", "category, revenue FROM workspace.w GROUP BY 1", `SELECT category, SUM(amount)
		FROM (SELECT DISTINCT p.category, o.id, o.amount FROM orders o LEFT JOIN lines l ON l.order_id = o.id LEFT JOIN products p ON p.id = l.product_id) AS once GROUP BY 1`},
}

// timeQueries times kater show, less its time for a query that reads nothing, against the same command on hand-written SQL.
func timeQueries(r *harness.Root, where string) {
	r.Run("sync")
	r.Model("modeling/shop.sql", "semantic", "", shopModel)
	r.Model("workspaces/w/workspace.sql", "workspace", "", "SELECT * FROM semantic.shop")
	warm(r)
	fixed := timed(r, 5, "show", "--sql", "SELECT 1 AS one")
	var ours, theirs time.Duration
	for _, q := range shopQueries {
		r.Model("workspaces/w/q.sql", "query", "", "SELECT "+q.kater)
		compiled, byHand := timed(r, 3, "show", "--select", "w/q")-fixed, timed(r, 3, "show", "--sql", q.byHand)-fixed
		report(where+": "+q.name, compiled, byHand)
		ours, theirs = ours+compiled, theirs+byHand
	}
	report(where+": all six", ours, theirs)
}

func BenchmarkQueries(b *testing.B) {
	timeQueries(harness.NewRoot(b, shopScript(2_000_000)), "DuckDB")
	postgres := harness.StartPostgres(b)
	postgres.SQL(shopScript(300_000))
	timeQueries(postgres.Root(), "PostgreSQL")
}
