-- table shop.sales.orders
ALTER TABLE shop.sales.orders DROP CONSTRAINT kater_de105182_e3ee4d1e RESTRICT;
-- table shop.sales.orders
ALTER TABLE shop.sales.orders DROP CONSTRAINT kater_de105182_feb7fb56 RESTRICT;
-- metric_view shop.sales.totals
DROP VIEW shop.sales.totals;
-- policy shop.sales.orders
DROP POLICY "kater: all rows" ON shop.sales.orders;
-- policy shop.sales.orders
DROP POLICY "kater: no rows without its filters" ON shop.sales.orders;
-- policy shop.sales.orders
DROP POLICY kater_own_region ON shop.sales.orders;
-- policy shop.sales.orders
ALTER TABLE shop.sales.orders DISABLE ROW LEVEL SECURITY, NO FORCE ROW LEVEL SECURITY;
-- function shop.sales.twice
DROP FUNCTION shop.sales.twice(n integer, m integer);
-- skipped table shop.sales.customers: PostgreSQL has no tags
